"""The Parquet files of one scenario. Later rows replace earlier ones.

A file's name holds its number and a checksum of all its bytes, since Parquet's own checksums leave
out the footer. Columns go to and from Arrow as raw buffers: its usual converters import pandas,
which would double the time of a short run.
"""

import re
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..contracts.errors import InputError, one_line
from ..contracts.statuses import STATUSES
from . import format_1
from .rows import Coded, Rows
from .writing import write_whole

FLUSH_SECONDS = 0.5  # the most work that a kill can cost
FLUSH_ROWS = 100_000
SMALL_BYTES = 1 << 20  # files below this size are merged...
MERGE_COUNT = 16  # ...when there are this many in a row
NAME = re.compile(r"(?P<number>\d{8})(?:-(?P<checksum>[0-9a-f]{8}))?\.parquet")
TEXT = pa.dictionary(pa.int32(), pa.string())
FIXED = {
    "block": TEXT,
    "replication": pa.int32(),
    "status": TEXT,
    "message": TEXT,
    "detail": TEXT,
    "seconds": pa.float64(),
    "dataset": pa.float64(),
    "fit": pa.float64(),
}
Columns = dict[str, Any]  # arrays of numbers, and `Coded` text


def files(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted(path for path in folder.glob("*.parquet") if NAME.fullmatch(path.name))


def _part(path: Path, part: str) -> str:
    match = NAME.fullmatch(path.name)
    assert match is not None
    return match[part]


def _checksum(content: bytes | pa.Buffer) -> str:
    return f"{zlib.crc32(content):08x}"


def _damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path}: damaged ({cause}); delete it and run again")


def _table(path: Path) -> pa.Table:
    content = path.read_bytes()
    if _part(path, "checksum") not in (None, _checksum(content)):
        raise _damaged(path, "its checksum does not match")
    try:
        file = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
        table = file.read(use_threads=False)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise _damaged(path, one_line(error)) from None
    if table.num_rows != file.metadata.num_rows:
        raise _damaged(path, "it lacks rows")
    return table


def read(folder: Path) -> Iterator[Columns]:
    """The columns of each piece of each file, oldest first."""
    seen: set[Path] = set()
    while paths := [path for path in files(folder) if path not in seen]:
        for path in paths:
            seen.add(path)
            try:
                table = _table(path)
            except FileNotFoundError:  # a running writer merged it into a later file
                continue
            for batch in table.to_batches():
                yield _columns(batch, path)


def _columns(batch: pa.RecordBatch, path: Path) -> Columns:
    try:
        columns = dict(zip(batch.schema.names, map(_from_arrow, batch.columns), strict=True))
        return columns if _part(path, "checksum") else format_1.upgraded(columns)
    except (pa.ArrowException, KeyError, TypeError, AttributeError, UnicodeError) as error:
        raise _damaged(path, one_line(error)) from None


def _from_arrow(array: pa.Array) -> np.ndarray | Coded:
    if array.type == TEXT:
        return Coded(np.from_dlpack(array.indices), array.dictionary.to_pylist())
    return np.from_dlpack(array)


def _numbers(values: np.ndarray, kind: pa.DataType) -> pa.Array:
    values = np.ascontiguousarray(values, np.int32 if kind == pa.int32() else np.float64)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(values)])


def _to_arrow(column: Any, kind: pa.DataType) -> pa.Array:
    if kind != TEXT:
        return _numbers(column, kind)
    if not isinstance(column, Coded):
        codes = {text: code for code, text in enumerate(dict.fromkeys(column))}
        column = Coded(np.fromiter(map(codes.__getitem__, column), np.int32), list(codes))
    encoded = [text.encode() for text in column.texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    dictionary = pa.Array.from_buffers(pa.string(), len(encoded), buffers)
    return pa.DictionaryArray.from_arrays(_numbers(column.codes, pa.int32()), dictionary)


class Writer:
    """Collects rows and writes them often, while keeping the number of files small.

    `before_flush` saves the manifest, which must never lag behind the rows.
    """

    def __init__(self, before_flush: Callable[[], None]) -> None:
        self.before_flush = before_flush
        self.tables: dict[Path, list[pa.Table]] = defaultdict(list)
        self.held = 0
        self.flushed = time.monotonic()

    def __enter__(self) -> Writer:
        return self

    def __exit__(self, *_: object) -> None:
        self.flush()

    def add(self, folder: Path, blocks: Sequence[str], metrics: Sequence[str], rows: Rows) -> None:
        """`blocks` has an id for each entrant, and `metrics` one for each column of scores."""
        columns = {
            "block": Coded(rows.entrant, blocks),
            "replication": rows.replication,
            "status": Coded(rows.status, STATUSES),
            "message": rows.message,
            "detail": rows.detail,
            "seconds": rows.seconds,
            "dataset": rows.dataset,
            "fit": rows.fit,
        }
        for place, metric in enumerate(metrics):
            columns[f"value:{metric}"] = rows.values[:, place]
            columns[f"error:{metric}"] = rows.errors[:, place]
        arrays = [_to_arrow(each, FIXED.get(name, pa.float64())) for name, each in columns.items()]
        self.tables[folder].append(pa.Table.from_arrays(arrays, list(columns)))
        self.held += len(rows.entrant)
        if self.held >= FLUSH_ROWS:
            self.flush()

    def flush_if_due(self) -> None:
        if time.monotonic() - self.flushed >= FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        self.before_flush()
        for folder in list(self.tables):
            _append(folder, self.tables[folder])
            del self.tables[folder]
        self.held = 0
        self.flushed = time.monotonic()


def _append(folder: Path, tables: list[pa.Table]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    present = files(folder)
    merged = _mergeable(present, tables[0].schema)
    table = pa.concat_tables([*reversed(merged.values()), *tables])
    stream = pa.BufferOutputStream()
    pq.write_table(
        table.unify_dictionaries().combine_chunks(),
        stream,
        compression="zstd",
        use_dictionary=[name for name, kind in FIXED.items() if kind == TEXT],
    )
    content = stream.getvalue()
    number = int(_part(present[-1], "number")) + 1 if present else 1
    write_whole(folder / f"{number:08}-{_checksum(content)}.parquet", lambda f: f.write(content))
    for path in merged:
        path.unlink()


def _mergeable(present: list[Path], schema: pa.Schema) -> dict[Path, pa.Table]:
    """Newest first. Only the latest files are merged, so that the order of rows holds."""
    latest = present[-MERGE_COUNT:]
    if len(latest) < MERGE_COUNT or any(path.stat().st_size >= SMALL_BYTES for path in latest):
        return {}
    tables = {}
    for path in reversed(latest):
        table = _table(path)
        if table.schema != schema:
            break
        tables[path] = table
    return tables
