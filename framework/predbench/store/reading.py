"""Gather a folder's rows into results."""

import json
from collections.abc import Sequence

import numpy as np

from ..contracts.axes import axis_text
from ..contracts.results import CaseResult, ScenarioResult
from ..contracts.statuses import MISSING, SECONDS, STATUSES
from . import shards
from .folder import RunFolder


def read_scenario_result(
    store: RunFolder, name: str, only: Sequence[str] | None = None
) -> ScenarioResult:
    """Gather the rows of a scenario's current view."""
    record = store.manifest["scenarios"][name]
    view = record["view"]
    methods = [each for each in view["methods"] if only is None or each["label"] in only]
    entrants = methods + ([view["reference"]] if view["reference"] else [])
    labels = [each["label"] for each in entrants]
    counts = np.array([case["replications"] for case in view["cases"]])
    starts = np.concatenate([[0], np.cumsum(counts)])
    # The last place of each look-up answers for what a running writer has added since.
    row_of, case_of = np.full(len(record["series"]) + 1, -1), np.full(len(record["cases"]) + 1, -1)
    row_of[[each["id"] for each in entrants]] = range(len(entrants))
    case_of[[each["id"] for each in view["cases"]]] = range(len(counts))

    shape = (len(entrants), starts[-1])
    names = [each["name"] for each in view["metrics"] if each["name"] != SECONDS]
    columns = [
        SECONDS,
        *(f"{k}:{n}" for k in ("value", "error")[: 1 + view["exact"]] for n in names),
    ]
    numbers = {column: np.full(shape, np.nan) for column in columns}
    status, message = np.full(shape, MISSING, np.int8), np.zeros(shape, np.int32)
    texts, details = {"": 0}, {}
    for piece in shards.read(store.rows_of(name)):
        row, case = (
            row_of.take(piece["series"], mode="clip"),
            case_of.take(piece["case"], mode="clip"),
        )
        keep = np.flatnonzero((row >= 0) & (case >= 0) & (piece["replication"] < counts[case]))
        if not len(keep):
            continue
        place = row[keep] * shape[1] + starts[case[keep]] + piece["replication"][keep]
        codes, words = piece["status"]
        status.put(place, np.take([STATUSES.index(word) for word in words], codes[keep]))
        codes, words = piece["message"]
        message.put(place, np.take([texts.setdefault(w, len(texts)) for w in words], codes[keep]))
        for column in numbers.keys() & piece.keys():
            numbers[column].put(place, piece[column][keep])
        codes, words = piece["detail"]
        for i in keep[np.take([bool(word) for word in words], codes[keep])]:
            details[case[i], row[i]] = words[codes[i]]

    cases, listed = [], list(texts)
    for i, entry in enumerate(view["cases"]):
        span = np.s_[:, starts[i] : starts[i + 1]]
        known = record["cases"][entry["id"]]
        cases.append(
            CaseResult(
                number=i + 1,
                axes=entry["axes"],
                data=entry["data"],
                seed=entry["seed"],
                key=known["name"],
                files=[v for k, v in known["parts"].items() if k.startswith("data file")],
                labels=labels,
                model=axis_text(entry.get("model") or ""),
                status=status[span],
                message=message[span],
                texts=listed,
                values={n: numbers[f"value:{n}"][span] for n in names}
                | {SECONDS: numbers[SECONDS][span]},
                errors={n: numbers[f"error:{n}"][span] for n in names if view["exact"]},
                details={
                    x: json.loads(details[i, j]) for j, x in enumerate(labels) if (i, j) in details
                },
            )
        )
    return ScenarioResult(name, view, labels[: len(methods)], cases)
