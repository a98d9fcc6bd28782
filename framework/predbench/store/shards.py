"""The Parquet files of one run. Each appears whole or not at all, and later rows replace earlier.

Columns go to and from Arrow as raw buffers: its usual converters import pandas, which would double
the time of a short run.
"""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..contracts.errors import InputError, one_line
from ..contracts.statuses import STATUSES
from .rows import Rows

FLUSH_SECONDS = 0.5
FLUSH_ROWS = 100_000
SMALL_BYTES = 1 << 20  # files below this size are merged...
MERGE_COUNT = 16  # ...when there are this many in a row
TEXT = pa.dictionary(pa.int32(), pa.string())
FIXED = [
    ("series", pa.int32()),
    ("case", pa.int32()),
    ("replication", pa.int32()),
    ("status", TEXT),
    ("message", TEXT),
    ("detail", TEXT),
    ("seconds", pa.float64()),
]


class Coded(NamedTuple):
    """A column of text."""

    codes: np.ndarray
    texts: Sequence[str]


def write_whole(path: Path, write: Callable[[BinaryIO], object]) -> None:
    """Write under a hidden name, then rename."""
    hidden = path.with_name(f".{path.name}.tmp")
    try:
        with hidden.open("wb") as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())
        hidden.replace(path)
    finally:
        hidden.unlink(missing_ok=True)


def _files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9]" * 8 + ".parquet"))


def _table(path: Path) -> pa.Table:
    try:
        with path.open("rb") as file:
            return pq.ParquetFile(file, page_checksum_verification=True).read(use_threads=False)
    except FileNotFoundError:
        raise
    except (pa.ArrowException, OSError) as error:
        cause = one_line(error)
        raise InputError(f"{path}: damaged ({cause}); delete it and run again") from None


def read(folder: Path) -> Iterator[dict[str, Any]]:
    """The columns of each piece of each file, oldest first."""
    seen: set[Path] = set()
    while paths := [path for path in _files(folder) if path not in seen]:
        for path in paths:
            seen.add(path)
            try:
                table = _table(path)
            except FileNotFoundError:  # a running writer merged it into a later file
                continue
            for batch in table.to_batches():
                yield dict(zip(batch.schema.names, map(_from_arrow, batch.columns), strict=True))


def _from_arrow(array: pa.Array) -> np.ndarray | Coded:
    if array.type == TEXT:
        return Coded(np.from_dlpack(array.indices), array.dictionary.to_pylist())
    return np.from_dlpack(array)


def _numbers(values: np.ndarray, kind: Any) -> pa.Array:
    values = np.ascontiguousarray(values, np.int32 if kind == pa.int32() else np.float64)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(values)])


def _to_arrow(column: Any, kind: Any) -> pa.Array:
    if kind != TEXT:
        return _numbers(column, kind)
    if not isinstance(column, Coded):
        texts = {text: code for code, text in enumerate(dict.fromkeys(column))}
        column = Coded(np.fromiter(map(texts.__getitem__, column), np.int32), list(texts))
    encoded = [text.encode() for text in column.texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    dictionary = pa.Array.from_buffers(pa.string(), len(encoded), buffers)
    return pa.DictionaryArray.from_arrays(_numbers(column.codes, pa.int32()), dictionary)


class Writer:
    """Collects rows and writes them often, while keeping the number of files small."""

    def __init__(self, folder_of: Callable[[str], Path]) -> None:
        self.folder_of = folder_of
        self.tables: dict[str, list[pa.Table]] = defaultdict(list)
        self.held, self.flushed = 0, time.monotonic()

    def __enter__(self) -> Writer:
        return self

    def __exit__(self, *_: object) -> None:
        self.flush()

    def add(
        self, scenario: str, metrics: list[str], series: np.ndarray, case: int, rows: Rows
    ) -> None:
        scores = [f"{kind}:{name}" for kind in ("value", "error") for name in metrics]
        schema = pa.schema([*FIXED, *((name, pa.float64()) for name in scores)])
        columns = [
            series[rows.entrant],
            np.full(len(rows.entrant), case),
            rows.replication,
            Coded(rows.status, STATUSES),
            rows.message,
            rows.detail,
            rows.seconds,
            *rows.values.T,
            *rows.errors.T,
        ]
        arrays = list(map(_to_arrow, columns, schema.types))
        self.tables[scenario].append(pa.Table.from_arrays(arrays, schema=schema))
        self.held += len(rows.entrant)
        if self.held >= FLUSH_ROWS:
            self.flush()

    def flush_if_due(self) -> None:
        if time.monotonic() - self.flushed >= FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        for scenario in list(self.tables):
            _append(self.folder_of(scenario), pa.concat_tables(self.tables[scenario]))
            del self.tables[scenario]
        self.held, self.flushed = 0, time.monotonic()


def _append(folder: Path, table: pa.Table) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    files = _files(folder)
    merged = files[-MERGE_COUNT:]
    earlier = []
    if len(merged) == MERGE_COUNT and all(path.stat().st_size < SMALL_BYTES for path in merged):
        for path in reversed(merged):  # only the latest files, so that the order of rows holds
            if (old := _table(path)).schema != table.schema:
                break
            earlier.append(old)
    table = pa.concat_tables([*reversed(earlier), table]).unify_dictionaries().combine_chunks()
    texts = [name for name, kind in FIXED if kind == TEXT]
    number = int(files[-1].stem) + 1 if files else 1
    write_whole(
        folder / f"{number:08}.parquet",
        lambda file: pq.write_table(
            table, file, compression="zstd", use_dictionary=texts, write_page_checksum=True
        ),
    )
    for path in merged[len(merged) - len(earlier) :]:
        path.unlink()
