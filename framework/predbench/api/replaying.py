"""Repeat one stored evaluation in this process."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, update_wrapper
from pathlib import Path

import numpy as np

from ..caching.sources import Sources
from ..cases.case import build_case
from ..contracts.errors import InputError, located, suggestion
from ..contracts.logs import log
from ..contracts.method import Method
from ..contracts.statuses import SECONDS
from ..registry.discovery import Registry
from ..running.evaluation import Evaluator
from ..running.plan import method_parts
from ..store.folder import RunFolder


def replay(
    folder: str | Path,
    method: str | Method,
    *,
    scenario: str | None = None,
    case: int = 1,
    replication: int = 0,
    plugins: Sequence[str | Path] = (),
    save: str | Path | None = None,
    debug: bool = False,
) -> dict[str, float]:
    """The metrics of one evaluation, on the same data and stream. What the method raises is raised.

    Cases count from 1, in the leaderboard's order. `save` names an .npz file for the method's
    inputs, which is written before the call. `debug` starts the call under pdb.
    """
    store = RunFolder.for_reading(Path(folder))
    records = store.manifest["scenarios"]
    with located(folder):
        if scenario is None and len(records) == 1:
            (scenario,) = records
        if scenario not in records:
            raise InputError(f"name a scenario of this run; {suggestion(scenario or '', records)}")
        view = records[scenario]["view"]
        entries = {each["label"]: each for each in view["methods"]}
        label = method.label if isinstance(method, Method) else method
        is_reference = bool(view["reference"]) and label == view["reference"]["label"]
        if label not in entries and not is_reference:
            raise InputError(f"{scenario} has no method '{label}'; {suggestion(label, entries)}")
        if not 1 <= case <= len(view["cases"]):
            raise InputError(f"{scenario} has the cases 1 to {len(view['cases'])}, not {case}")
        stored = view["cases"][case - 1]
        if not 0 <= replication < stored["replications"]:
            raise InputError(f"that case has the replications 0 to {stored['replications'] - 1}")

    files = [*view["plugins"], entries.get(label, {}).get("file")]
    recorded = [store.path / each for each in files if each]
    registry = Registry(plugins or [path for path in recorded if path.exists()])
    task = registry.tasks[view["task"]]
    entrant = None
    if not is_reference:
        entry = entries[label]
        entrant = method if isinstance(method, Method) else None
        entrant = entrant or registry.methods(task.name)[entry["name"]].using(
            label, **entry["options"]
        )
        parts = records[scenario]["series"][entry["id"]]["parts"]
        if not method_parts(entrant, Sources()).items() <= parts.items():
            log.info("note: %s has changed since the run", label)
    built = build_case(
        stored["data"],
        {},
        task,
        view["seed"],
        store.path / view["folder"],
        registry,
        stored.get("model"),
    )
    if not set(built.files.values()) <= set(
        records[scenario]["cases"][stored["id"]]["parts"].values()
    ):
        log.warning("warning: the data file has changed since the run")
    metrics = [
        registry.metric(task.name, m["name"]) for m in view["metrics"] if m["name"] != SECONDS
    ]
    if debug and entrant:
        import pdb

        stepped = partial(pdb.runcall, entrant.function)
        entrant = replace(entrant, function=update_wrapper(stepped, entrant.function))
    evaluator = Evaluator(task, built.source, metrics, [entrant], stored["seed"])
    replicate = evaluator.draw(replication)
    if save:
        names = task.input_names or [f"input_{i}" for i in range(len(replicate.inputs))]
        with Path(save).open("wb") as file:
            np.savez(file, **dict(zip(names, replicate.inputs, strict=True)))
    row = evaluator.evaluate(0, replication, replicate)
    scores = {m.name: float(np.ravel(s)[0]) for m, s in zip(metrics, row.scores, strict=True)}
    return {**scores, SECONDS: row.seconds}
