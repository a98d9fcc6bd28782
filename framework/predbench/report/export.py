"""Every stored value as one long table."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
lazy import pandas as pd
lazy from pyarrow import csv, parquet

from ..contracts.axes import axis_text
from ..contracts.escaping import spreadsheet_text
from ..contracts.results import CaseResult, ScenarioResult
from ..contracts.statuses import COLUMNS, MISSING, STATUSES
from ..store.writing import write_asked_for
from .choosing import warn_if_out_of_date

CHUNK = 50_000  # replications at a time
PARQUET_START = b"PAR1"
Scenarios = Sequence[ScenarioResult]
Escape = Callable[[str], str]


def _axes(scenarios: Scenarios) -> dict[str, pa.DataType]:
    """Each grid axis with the narrowest type that holds all its values."""
    kinds: dict[str, set[type]] = {}
    for case in (case for scenario in scenarios for case in scenario.cases):
        for key, value in case.axes.items():
            is_huge = isinstance(value, int) and abs(value) >= 2**63
            kinds.setdefault(key, set()).add(str if is_huge else type(value))
    types = {key: pa.string() for key in kinds}
    for key, seen in kinds.items():
        if seen <= {int, float}:
            types[key] = pa.float64() if float in seen else pa.int64()
    return types


def _schema(scenarios: Scenarios) -> pa.Schema:
    text = pa.string()
    return pa.schema(
        {"scenario": text, "method": text, **_axes(scenarios), "replication": pa.int64()}
        | {"status": text, "message": text, "metric": text, "value": pa.float64()}
    )


def _pieces(scenarios: Scenarios, schema: pa.Schema, escape: Escape = str) -> Iterator[pa.Table]:
    warn_if_out_of_date(scenarios)
    for scenario in scenarios:
        for case in scenario.cases:
            for start in range(0, case.status.shape[1], CHUNK):
                yield _piece(scenario, case, start, schema, escape)


def _piece(
    scenario: ScenarioResult, case: CaseResult, start: int, schema: pa.Schema, escape: Escape
) -> pa.Table:
    def words(texts: Sequence[str], codes: np.ndarray) -> pa.Array:
        return pa.array([escape(text) for text in texts], pa.string()).take(codes)

    def stacked(arrays: list[np.ndarray]) -> np.ndarray:
        """Methods × replications × metrics."""
        return np.stack([x[: len(scenario.methods), start : start + CHUNK] for x in arrays], axis=2)

    names = list(scenario.metrics)
    status = stacked([case.outcomes(name).status for name in names])
    stored = status != MISSING
    method, replication, metric = np.nonzero(stored)
    messages = stacked([case.outcomes(name).message for name in names])[stored]
    used, message = np.unique(messages, return_inverse=True)
    columns = {
        "scenario": words([scenario.name], np.zeros_like(method)),
        "method": words(scenario.methods, method),
        "replication": pa.array(replication + start, pa.int64()),
        "status": words(STATUSES, status[stored]),
        "message": words([case.texts[code] for code in used], message),
        "metric": words(names, metric),
        "value": pa.array(stacked([case.values[x] for x in names])[stored], from_pandas=True),
    }
    for field in (each for each in schema if each.name not in COLUMNS):
        value = case.axes.get(field.name)
        if value is not None and field.type == pa.string():
            value = escape(axis_text(value))
        columns[field.name] = pa.repeat(pa.scalar(value, field.type), len(method))
    return pa.Table.from_arrays([columns[name] for name in schema.names], schema=schema)


def frame(scenarios: Scenarios) -> pd.DataFrame:
    schema = _schema(scenarios)
    return pa.concat_tables([schema.empty_table(), *_pieces(scenarios, schema)]).to_pandas()


def write_csv(scenarios: Scenarios, file: BinaryIO) -> None:
    schema = _schema(scenarios)
    file.write(",".join(schema.names).encode() + b"\n")
    with csv.CSVWriter(file, schema, write_options=csv.WriteOptions(include_header=False)) as out:
        for piece in _pieces(scenarios, schema, spreadsheet_text):
            out.write(piece)


def write_parquet(scenarios: Scenarios, path: Path) -> None:
    def write(file: BinaryIO) -> None:
        schema = _schema(scenarios)
        with parquet.ParquetWriter(file, schema, compression="zstd") as out:
            for piece in _pieces(scenarios, schema):
                out.write(piece)

    write_asked_for(path, _is_parquet, write)


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(PARQUET_START)) == PARQUET_START
