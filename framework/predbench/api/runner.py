"""Run scenarios into a folder: the main job."""

import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Ge, Gt, Le

from ..caching.assignments import users_modules
from ..caching.packages import installed_packages
from ..caching.present import Present
from ..cases.scenario import Scenario, find_scenarios, read_scenario
from ..contracts.errors import InputError, Skip, suggestion
from ..contracts.limits import DEFAULT_CAP, DEFAULT_TIMEOUT, MAX_EVALUATIONS, MAX_REPLICATIONS
from ..contracts.logs import log
from ..contracts.method import Method
from ..contracts.validation import keywords, validated
from ..registry.discovery import Registry
from ..running.completion import Completion, Settings
from ..running.plan import Plan, methods_of
from ..running.precision import Precision
from ..store.folder import RunFolder
from .results import Results
lazy from ..report.page import write_report

Count = Annotated[int, Ge(1), Le(MAX_REPLICATIONS)]
Positive = Annotated[float, Gt(0)]
GIB = 2**30


def _numbers(
    jobs: Annotated[int, Ge(1), Le(4096)] | None = None,
    replications: Count | None = None,
    timeout: Positive = DEFAULT_TIMEOUT,
    memory: Positive | None = None,
    target_se: Positive | None = None,
    max_replications: Count = DEFAULT_CAP,
) -> None:
    """The numeric arguments of `run`."""


def run(
    *scenarios: str | Path | Iterable[str | Path],
    methods: Sequence[str | Method] | None = None,
    model: object = None,
    out: str | Path | None = None,
    plugins: Sequence[str | Path] = (),
    jobs: int | None = None,
    replications: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    memory: float | None = None,
    target_se: float | None = None,
    max_replications: int = DEFAULT_CAP,
    retry_failed: bool = False,
    scheduler: str | None = None,
    report: bool = True,
) -> Results:
    """Evaluate methods on scenarios. Failed evaluations are rows of the results, not exceptions.

    Args:
        *scenarios: Bundled names, files or folders. None means every bundled one.
        methods: Names and decorated functions. By default, every method.
        model: Takes the place of the scenarios' own: a name, a decorated function, or a table with
            one of those as `kind`.
        out: The run folder. Only what it lacks is computed. Without one, nothing stays on disk.
        plugins: Plugin files to load beside the installed plugins.
        jobs: Worker processes. By default, one a core.
        replications: Takes the place of the scenarios' own number.
        timeout: Seconds for each evaluation.
        memory: The most GiB that one worker may hold.
        target_se: Add replications until paired standard errors are at most this.
        max_replications: The cap on that.
        retry_failed: Whether to evaluate stored failures again.
        scheduler: The address of a dask.distributed scheduler to run on.
        report: Whether to write `report.html` into `out`.
    """
    arguments = locals()
    numbers = {
        x.name: arguments[x.name] for x in keywords(_numbers) if arguments[x.name] is not x.default
    }
    validated(_numbers, keywords(_numbers), numbers, lambda key: key.replace("_", "-"))
    earlier_modules = users_modules(installed_packages())
    registry = Registry(_listed(plugins))
    names = [name for each in scenarios for name in _listed(each)]
    asked = None if methods is None else _listed(methods)
    entries = _entries(names, asked, model, replications, registry)
    present = Present(earlier_modules)
    plans = [Plan(scenario, entered, present) for scenario, entered in entries]
    settings = Settings(
        jobs=jobs,
        scheduler=scheduler,
        timeout=timeout,
        memory=memory * GIB if memory else None,
        retry_failed=retry_failed,
        precision=Precision(target_se, max_replications) if target_se else None,
    )
    with ExitStack() as stack:
        path = Path(out or stack.enter_context(tempfile.TemporaryDirectory()))
        folder = stack.enter_context(RunFolder.for_writing(path))
        found = Completion(folder, plans, registry, present, settings).complete()
        if report and out:
            write_report(folder, registry, jobs)
    return Results(path if out else None, found)


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | Path) or callable(value) else list(value)


def _entries(
    names: list[str | Path],
    asked: list[str | Method] | None,
    model: object,
    replications: int | None,
    registry: Registry,
) -> list[tuple[Scenario, list[Method]]]:
    """Each scenario that has something to run, with its methods."""
    for each in asked or ():
        if not isinstance(each, str | Method):
            raise InputError(f"{each!r} is not a method: put its task's decorator on it")
    is_wanted = None if asked is None else partial(_may_enter, asked, registry)
    if model is not None and not names:
        raise InputError("name the scenarios to run under that model")
    entries = []
    skipped = False
    for path in find_scenarios(names, registry):
        try:
            scenario = read_scenario(path, registry, is_wanted, model)
        except Skip as reason:
            log.warning("%s is skipped: %s", path.stem, reason)
            skipped = True
            continue
        methods = _methods(scenario, asked, bool(names), registry) if scenario else []
        if scenario and methods:
            scenario = replace(scenario, replications=replications or scenario.replications)
            _check_size(scenario, len(methods))
            entries.append((scenario, methods))
        elif names:
            log.warning("%s is skipped: none of the methods fits its task and model", path.stem)
    _check_all_used(asked or [], entries, skipped, registry)
    if not entries and not skipped:
        raise InputError("there is nothing to run")
    return entries


def _may_enter(asked: list[str | Method], registry: Registry, task: str) -> bool:
    """Whether this task's scenarios need to be built. An unknown name may be their own label."""
    names = [each for each in asked if isinstance(each, str)]
    return (
        any(name in registry.methods(task) for name in names)
        or any(registry.entrant(task, each) for each in asked if isinstance(each, Method))
        or not _installed_names(registry).issuperset(names)
    )


def _installed_names(registry: Registry) -> set[str]:
    return {name for task in registry.tasks for name in registry.methods(task)}


def _methods(
    scenario: Scenario, asked: list[str | Method] | None, is_named: bool, registry: Registry
) -> list[Method]:
    methods = methods_of(scenario, asked, registry)
    own = {each.label for each in scenario.methods or ()}
    if own and not is_named:  # a study of its own takes other methods only when it is named
        return [each for each in methods if each.label in own]
    if own and asked is None and (left_out := _left_out(scenario, registry)):
        log.info("%s names its own methods; to enter %s, add --method", scenario.name, left_out)
    return methods


def _left_out(scenario: Scenario, registry: Registry) -> str:
    """The plugin files' methods that are of the scenario's task, but not in its list."""
    entries = registry.methods(scenario.task.name).entries
    from_files = {name for name in entries if any(origin.file for _, origin in entries[name])}
    return ", ".join(sorted(from_files - {each.name for each in scenario.methods or ()}))


def _check_size(scenario: Scenario, methods: int) -> None:
    evaluations = methods * sum(map(scenario.replications_of, scenario.cases))
    if evaluations > MAX_EVALUATIONS:
        raise InputError(
            f"{scenario.path}: replications: cases × methods × replications is {evaluations:,},"
            f" and the limit is {MAX_EVALUATIONS:,}"
        )


def _check_all_used(
    asked: list[str | Method],
    entries: list[tuple[Scenario, list[Method]]],
    skipped: bool,
    registry: Registry,
) -> None:
    entered = [method for _, methods in entries for method in methods]
    used = {text for method in entered for text in (method.name, method.label)}
    for each in asked:
        if isinstance(each, Method):
            adopted = (registry.entrant(scenario.task.name, each) for scenario, _ in entries)
            labels = {each.label, *(entrant.label for entrant in adopted if entrant)}
        elif each in used or each in _installed_names(registry):
            labels = {each}
        else:
            known = used | _installed_names(registry)
            raise InputError(f"unknown method '{each}'; {suggestion(each, known)}")
        if not labels & used and not skipped:
            label = getattr(each, "label", each)
            raise InputError(f"'{label}' fits none of these scenarios' tasks and models")
