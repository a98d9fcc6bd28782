"""Every stored value as one long table."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import pyarrow as pa

from ..contracts.axes import axis_text
from ..contracts.statuses import MISSING, STATUSES
from ..contracts.tables import spreadsheet_text
from ..store.shards import write_whole

if TYPE_CHECKING:
    import pandas as pd

    from ..api.results import Results

CHUNK = 50_000  # replications at a time


def _axes(results: Results) -> dict[str, pa.DataType]:
    """Each grid axis with the narrowest type that holds all its values."""
    seen: dict[str, list[Any]] = {}
    for scenario in results.scenarios.values():
        for case in scenario.cases:
            for key, value in case.axes.items():
                seen.setdefault(key, []).append(value)
    kinds = {key: set(map(type, values)) for key, values in seen.items()}
    return {
        key: pa.int64() if each == {int} else pa.float64() if each <= {int, float} else pa.string()
        for key, each in kinds.items()
    }


def _schema(results: Results) -> pa.Schema:
    text = pa.string()
    return pa.schema(
        {"scenario": text, "method": text, **_axes(results), "replication": pa.int64()}
        | {"status": text, "message": text, "metric": text, "value": pa.float64()}
    )


def _pieces(results: Results, schema: pa.Schema, escape: Any = str) -> Iterator[pa.Table]:
    def words(texts: Any, codes: np.ndarray) -> pa.Array:
        return pa.array([escape(text) for text in texts], pa.string()).take(codes)

    for scenario in results.scenarios.values():
        names = list(scenario.metrics)
        for case in scenario.cases:
            for start in range(0, case.status.shape[1], CHUNK):
                span = np.s_[: len(scenario.methods), start : start + CHUNK]
                rows, columns = np.nonzero(case.status[span] != MISSING)
                values = np.stack(
                    [case.values[name][span][rows, columns] for name in names], axis=1
                )
                rows, columns = rows.repeat(len(names)), columns.repeat(len(names))
                used, message = np.unique(case.message[span][rows, columns], return_inverse=True)
                constants = []
                for field in (schema.field(0), *list(schema)[2:-5]):
                    value = scenario.name if field.name == "scenario" else case.axes.get(field.name)
                    if value is not None and field.type == pa.string():
                        value = escape(axis_text(value))
                    constants.append(pa.repeat(pa.scalar(value, field.type), len(rows)))
                arrays = [
                    constants[0],
                    words(scenario.methods, rows),
                    *constants[1:],
                    pa.array(columns + start, pa.int64()),
                    words(STATUSES, case.status[span][rows, columns]),
                    words([case.texts[code] for code in used], message),
                    words(names, np.arange(len(rows)) % len(names)),
                    pa.array(values.ravel(), from_pandas=True),
                ]
                yield pa.Table.from_arrays(arrays, schema=schema)


def frame(results: Results) -> pd.DataFrame:
    schema = _schema(results)
    return pa.concat_tables([schema.empty_table(), *_pieces(results, schema)]).to_pandas()


def write_csv(results: Results, file: BinaryIO) -> None:
    from pyarrow import csv

    schema = _schema(results)
    file.write(",".join(schema.names).encode() + b"\n")
    with csv.CSVWriter(file, schema, write_options=csv.WriteOptions(include_header=False)) as out:
        for piece in _pieces(results, schema, spreadsheet_text):
            out.write(piece)


def write_parquet(results: Results, path: Path) -> None:
    from pyarrow import parquet

    def write(file: BinaryIO) -> None:
        schema = _schema(results)
        with parquet.ParquetWriter(file, schema, compression="zstd") as out:
            for piece in _pieces(results, schema):
                out.write(piece)

    write_whole(path, write)
