"""Run scenarios into a folder: the main job."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Ge, Gt, Le

from ..api.results import Results
from ..caching.sources import Sources
from ..cases.scenario import find_scenarios, read_scenario
from ..contracts.errors import InputError, Skip, suggestion
from ..contracts.limits import DEFAULT_CAP, DEFAULT_TIMEOUT, MAX_EVALUATIONS, MAX_REPLICATIONS
from ..contracts.logs import log
from ..contracts.method import Method
from ..contracts.validation import keywords, validated
from ..registry.discovery import Registry
from ..running.completion import Completion
from ..running.plan import Plan, entrants_of
from ..store.folder import RunFolder

Count = Annotated[int, Ge(1), Le(MAX_REPLICATIONS)]
Positive = Annotated[float, Gt(0)]


def _settings(
    jobs: Annotated[int, Ge(1), Le(4096)] | None,
    replications: Count | None,
    timeout: Positive,
    memory: Positive | None,
    target_se: Positive | None,
    max_replications: Count,
) -> None:
    """The numeric arguments of `run`."""


def run(
    *scenarios: str | Path | Iterable[str | Path],
    methods: Sequence[str | Method] | None = None,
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
    """Evaluate methods on scenarios: bundled names, files or folders; none means all bundled ones.

    Only what `out` lacks is computed. Without `out`, nothing stays on disk. `methods` holds names
    and decorated functions, and defaults to every method. The other arguments are the options of
    `predbench run`. Failed evaluations are rows of the results, not exceptions.
    """
    numbers = locals()
    given = {each.name: numbers[each.name] for each in keywords(_settings)}
    validated(_settings, keywords(_settings), given, lambda key: key.replace("_", "-"))
    names = [name for each in scenarios for name in _listed(each)]
    registry = Registry(_listed(plugins))
    plans = _plans(names, None if methods is None else _listed(methods), replications, registry)
    with ExitStack() as stack:
        path = Path(out or stack.enter_context(tempfile.TemporaryDirectory()))
        folder = stack.enter_context(RunFolder.for_writing(path))
        completion = Completion(folder, plans, timeout, retry_failed)
        for plan in plans:
            plan.enter(folder.record(plan.scenario.name), registry, path)
        folder.note_run({k: v for plan in plans for k, v in _libraries(plan).items()})

        @cache
        def pool() -> Any:
            made = _pool(plans, jobs, scheduler, timeout, memory and memory * 2**30)
            stack.callback(made.close)
            return made

        found = completion.complete(pool)
        while target_se and completion.extend(found, target_se, max_replications):
            found = completion.complete(pool)
        if pool.cache_info().currsize:
            pool().close()
        if report and out:
            from ..report.page import write_report

            write_report(path, registry, jobs)
    return Results(Path(out) if out else None, folder.manifest, found)


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | Path) or callable(value) else list(value)


def _plans(
    names: list[Any], asked: list[Any] | None, replications: int | None, registry: Registry
) -> list[Plan]:
    for each in asked or []:
        if not isinstance(each, str | Method):
            raise InputError(f"{each!r} is not a method: put its task's decorator on it")
    installed = {task: registry.methods(task) for task in registry.tasks}
    wanted = None
    if asked is not None and all(
        isinstance(each, Method) or any(each in names for names in installed.values())
        for each in asked
    ):  # no scenario's label is meant, so other tasks' scenarios need not be built
        tasks = {each.task for each in asked if isinstance(each, Method)}
        wanted = tasks | {task for task, have in installed.items() if any(m in have for m in asked)}
    sources, plans, skipped = Sources(), [], []
    for path in find_scenarios(names, registry):
        try:
            scenario = read_scenario(path, registry, wanted)
        except Skip as reason:
            log.warning("%s is skipped: %s", path.stem, reason)
            skipped.append(path)
            continue
        methods = entrants_of(scenario, asked, registry) if scenario else []
        own = {each.label for each in scenario.methods or ()} if scenario else set()
        if own and not names:  # a study of its own takes other methods only when it is named
            methods = [each for each in methods if each.label in own]
        elif own and registry.files and asked is None:
            log.info("%s names its own methods; to enter a plugin's, add --method", path.stem)
        if scenario and methods:
            if replications and not scenario.task.exact:
                scenario = replace(scenario, replications=replications)
            _check_size(scenario.path, len(scenario.cases) * len(methods) * scenario.replications)
            plans.append(Plan(scenario, methods, sources))
        elif names:
            log.warning("%s is skipped: none of the methods belongs to its task", path.stem)
    used = {text for plan in plans for each in plan.methods for text in (each.name, each.label)}
    known = used.union(*installed.values())
    for each in asked or []:
        if isinstance(each, str) and each not in known:
            raise InputError(f"unknown method '{each}'; {suggestion(each, known)}")
        if getattr(each, "label", each) not in used and not skipped:
            raise InputError(
                f"'{getattr(each, 'label', each)}' fits none of these scenarios' tasks"
            )
    if not plans and not skipped:
        raise InputError("there is nothing to run")
    return plans


def _check_size(path: Path, evaluations: int) -> None:
    if evaluations > MAX_EVALUATIONS:
        raise InputError(
            f"{path}: replications: cases × methods × replications is {evaluations:,},"
            f" and the limit is {MAX_EVALUATIONS:,}"
        )


def _libraries(plan: Plan) -> dict[str, str]:
    every = (*plan.series.values(), *plan.cases.values())
    return {k: v for parts in every for k, v in parts.items() if k.startswith("library ")}


def _pool(
    plans: list[Plan], jobs: int | None, scheduler: str | None, timeout: float, memory: float | None
) -> Any:
    sources = plans[0].sources
    if scheduler:
        from ..running.cluster import ClusterPool

        needed = {k: v for plan in plans for m in plan.series.values() for k, v in m.items()}
        libraries = {k: v for k, v in needed.items() if k.startswith("library ")}
        return ClusterPool(scheduler, sources.snapshot, sources.core() | libraries, timeout, memory)
    from loky import cpu_count

    from ..running.slot import LocalPool

    return LocalPool(jobs or cpu_count(), sources.snapshot, timeout, memory)
