"""Repeat one stored evaluation in this process."""

import math
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, update_wrapper
from pathlib import Path
from typing import Any
lazy import pdb

import numpy as np

from ..caching.present import Present
from ..caching.subjects import method_subject
from ..caching.versions import Versions
from ..cases.case import build_case
from ..contracts.errors import InputError, located, suggestion
from ..contracts.logs import log
from ..contracts.method import Method
from ..contracts.results import CaseResult
from ..contracts.statuses import SECONDS
from ..registry.discovery import Registry
from ..running.evaluation import Evaluator
from ..running.replicate import named_inputs
from ..store.folder import RunFolder
from ..store.manifest import CaseView
from ..store.reading import read_shown
from ..store.writing import write_asked_for

# Another machine's value agrees this closely: relatively, or for one that is 0 but for rounding.
SAME = 1e-5
TINY = 1e-12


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

    Args:
        folder: The run folder.
        method: Its label there, or the decorated function itself.
        scenario: Its name, if the run has several.
        case: Its place in the grid, from 1.
        replication: Its number, from 0.
        plugins: Plugin files, in place of those that the run names.
        save: An .npz file for the method's inputs, which is written before the call.
        debug: Whether to start the call under pdb.
    """
    store = RunFolder.for_reading(Path(folder))
    label = method.label if isinstance(method, Method) else method
    with located(folder):
        name, stored = _find(store, scenario, case, label, replication)
    record = store.manifest.scenarios[name]
    view = record.view
    described = record.methods.get(label)

    files = [*view.plugins, described.file if described else None]
    recorded = [store.absolute(each) for each in files if each]
    registry = Registry(plugins or [path for path in recorded if path.exists()])
    task = registry.tasks[view.task]
    entrant = None
    if described:
        if isinstance(method, Method):
            entrant = method
        else:
            found = registry.methods(task.name)[described.name]
            entrant = found.using(described.first_label or label, **described.options)
        versions = Versions(store, Present({}))
        if not versions.holds(described.version, method_subject(entrant, versions.present)):
            log.info("note: %s has changed since the run", label)
    data_folder = store.absolute(view.folder)
    built = build_case(stored.data, {}, task, view.seed, data_folder, registry, stored.model)
    if not set(built.files.values()) <= set(stored.context.data.values()):
        log.warning("warning: the data file has changed since the run")
    metrics = [registry.metric(task.name, x.name) for x in view.metrics if x.name != SECONDS]
    if debug and entrant:
        stepped = partial(pdb.runcall, entrant.function)
        entrant = replace(entrant, function=update_wrapper(stepped, entrant.function))

    evaluator = Evaluator(task, built.source, metrics, [entrant], stored.seed)
    replicate = evaluator.draw(replication)
    if save:
        inputs = named_inputs(task, replicate.inputs)
        arrays: dict[str, Any] = {key: _as_array(key, value) for key, value in inputs.items()}
        write_asked_for(Path(save), _is_npz, partial(np.savez, **arrays))
    row = evaluator.evaluate(0, replication, replicate)
    scores = {x.name: float(np.ravel(each)[0]) for x, each in zip(metrics, row.scores, strict=True)}
    _warn_of_differences(scores, read_shown(store, name).cases[case - 1], label, replication)
    return {**scores, SECONDS: row.seconds}


def _warn_of_differences(
    scores: dict[str, float], stored: CaseResult, label: str, replication: int
) -> None:
    row = stored.labels.index(label)
    for name, score in scores.items():
        values = stored.values[name][row]
        value = values[replication] if replication < len(values) else math.nan
        if not math.isnan(value) and not math.isclose(score, value, rel_tol=SAME, abs_tol=TINY):
            log.warning("warning: %s is %.7g now, but the run stored %.7g", name, score, value)


def _as_array(name: str, value: Any) -> np.ndarray:
    """A data frame's columns become fields, which NumPy reads back by name."""
    if hasattr(value, "columns"):
        columns = [np.asarray(value[each]) for each in value.columns]
        columns = [each.astype(str) if each.dtype == object else each for each in columns]
        return np.rec.fromarrays(columns, names=[str(each) for each in value.columns])
    array = np.asarray(value)
    if array.dtype == object:
        log.info("note: %s is no array, so loading it takes allow_pickle=True", name)
    return array


def _is_npz(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return all(name.endswith(".npy") for name in archive.namelist())


def _find(
    store: RunFolder, scenario: str | None, case: int, label: str, replication: int
) -> tuple[str, CaseView]:
    records = store.manifest.scenarios
    if scenario is None and len(records) == 1:
        (scenario,) = records
    if scenario is None or scenario not in records:
        raise InputError(f"name a scenario of this run; {suggestion(scenario or '', records)}")
    record = records[scenario]
    cases = record.view.cases
    if not 1 <= case <= len(cases):
        raise InputError(f"{scenario} has the cases 1 to {len(cases)}, not {case}")
    shown = cases[case - 1].shown
    if label not in shown:
        raise InputError(f"{scenario} has no method '{label}'; {suggestion(label, shown)}")
    count = max(record.blocks[each.block].replications for each in shown[label].layers)
    if not 0 <= replication < count:
        raise InputError(f"that case has the replications 0 to {count - 1}")
    return scenario, cases[case - 1]
