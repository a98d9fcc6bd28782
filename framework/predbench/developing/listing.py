"""What the plugins provide, as tables."""

import inspect
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..contracts.statuses import SECONDS
from ..contracts.tables import Table
from ..contracts.validation import keywords, plain
from ..registry.discovery import Catalog, Registry


def listing(registry: Registry, kind: str | None = None) -> Iterator[Table]:
    def table(title: str, header: list[str], rows: Iterable[list[str]]) -> Table:
        return Table(title, header, list(rows), left=len(header))

    for task in registry.tasks:
        if kind in (None, "methods"):
            rows = (
                [x.name, origin, _keys(x.parameters, x.options), x.summary, x.citation]
                for x, origin in _all(registry.methods(task))
            )
            yield table(
                f"Methods: {task}", ["name", "package", "options", "summary", "citation"], rows
            )
        if kind in (None, "processes"):
            rows = (
                [x.name, origin, _keys(keywords(x.build), {})]
                for x, origin in _all(registry.processes(task))
            )
            yield table(f"Processes: {task}", ["name", "package", "keys"], rows)
        if kind in (None, "metrics"):
            metrics = [
                [
                    x.name + "[NAME]" * x.indexed,
                    origin,
                    x.direction if x.target is None else f"closest to {x.target:g}",
                    (inspect.getdoc(x.score) or "").partition("\n")[0],
                ]
                for x, origin in _all(registry.metrics(task))
            ]
            metrics.append([SECONDS, "", "lower", "The method's own time."])
            yield table(f"Metrics: {task}", ["name", "package", "best", "meaning"], metrics)
    if kind in (None, "scenarios"):
        rows = ([path.stem, origin, *_about(path)] for path, origin in _all(registry.scenarios))
        yield table("Scenarios", ["name", "package", "task", "description"], rows)
    if registry.failures:
        yield table(
            "Plugins that failed to load",
            ["plugin", "reason"],
            map(list, registry.failures.items()),
        )


def clashes(registry: Registry) -> None:
    """Raise the error for a method's name that two plugins claim."""
    for task in registry.tasks:
        registry.methods(task).values()


def _all(catalog: Catalog[Any]) -> list[tuple[Any, str]]:
    return [(item, str(origin)) for name in catalog for item, origin in catalog.entries[name]]


def _keys(parameters: list[inspect.Parameter], given: Any) -> str:
    defaults = {each.name: given.get(each.name, each.default) for each in parameters}
    return ", ".join(
        name if value is inspect.Parameter.empty else f"{name}={plain(value)!r}"
        for name, value in defaults.items()
    )


def _about(path: Path) -> list[str]:
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        return ["", f"cannot be read: {error}"]
    return [str(content.get(key, "")) for key in ("task", "description")]
