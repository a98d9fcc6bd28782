"""What the plugins provide, as tables."""

import inspect
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..contracts.method import summary_of
from ..contracts.statuses import SECONDS
from ..contracts.tables import Table
from ..contracts.validation import keywords, plain
from ..registry.catalog import Catalog
from ..registry.discovery import Registry


def listing(registry: Registry, kind: str | None = None) -> Iterator[Table]:
    """One kind of thing, or every kind; and the plugins that failed to load."""
    of_a_task = {
        "methods": _methods,
        "models": _models,
        "processes": _processes,
        "metrics": _metrics,
    }
    for task in registry.tasks:
        for name, table_of in of_a_task.items():
            if kind in (None, name) and (table := table_of(registry, task)).rows:
                yield table
    if kind in (None, "scenarios"):
        rows = [[path.stem, origin, *_about(path)] for path, origin in _all(registry.scenarios)]
        yield _table("Scenarios", ["name", "package", "task", "description"], rows)
    if registry.failures:
        failures = list(registry.failures.items())
        yield _table("Plugins that failed to load", ["plugin", "reason"], failures)


def clashes(registry: Registry) -> None:
    """Raise the error for a method's or a model's name that two plugins claim."""
    for task in registry.tasks:
        registry.methods(task).values()
        registry.models(task).values()


def _methods(registry: Registry, task: str) -> Table:
    rows = [
        [
            method.name,
            origin,
            _keys(method.parameters, method.options),
            method.summary,
            method.citation,
        ]
        for method, origin in _all(registry.methods(task))
    ]
    return _table(f"Methods: {task}", ["name", "package", "options", "summary", "citation"], rows)


def _models(registry: Registry, task: str) -> Table:
    rows = [
        [model.name, origin, _keys(keywords(model.build), {}), summary_of(model.build)]
        for model, origin in _all(registry.models(task))
    ]
    return _table(f"Models: {task}", ["name", "package", "keys", "summary"], rows)


def _processes(registry: Registry, task: str) -> Table:
    rows = [
        [process.name, origin, _keys(keywords(process.build), {})]
        for process, origin in _all(registry.processes(task))
    ]
    return _table(f"Processes: {task}", ["name", "package", "keys"], rows)


def _metrics(registry: Registry, task: str) -> Table:
    rows = []
    for metric, origin in _all(registry.metrics(task)):
        name = f"{metric.name}[NAME]" if metric.indexed else metric.name
        best = metric.direction if metric.target is None else f"closest to {metric.target:g}"
        rows.append([name, origin, best, summary_of(metric.score)])
    rows.append([SECONDS, "", "lower", "The method's own time."])
    return _table(f"Metrics: {task}", ["name", "package", "best", "meaning"], rows)


def _table(title: str, header: list[str], rows: Sequence[Sequence[str]]) -> Table:
    return Table(title, header, rows, left=len(header))


def _all[T](catalog: Catalog[T]) -> list[tuple[T, str]]:
    return [(item, str(origin)) for name in catalog for item, origin in catalog.entries[name]]


def _keys(parameters: list[inspect.Parameter], given: Mapping[str, object]) -> str:
    texts = []
    for each in parameters:
        value = given.get(each.name, each.default)
        texts.append(each.name if value is each.empty else f"{each.name}={plain(value)!r}")
    return ", ".join(texts)


def _about(path: Path) -> list[str]:
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        return ["", f"cannot be read: {error}"]
    return [str(content.get(key, "")) for key in ("task", "description")]
