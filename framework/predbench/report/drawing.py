"""Save each scenario's figures as PNG and PDF, unless its results have not changed."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from ..contracts.errors import one_line
from ..contracts.logs import log
from ..contracts.results import ScenarioResult
from ..contracts.streams import digest
from ..contracts.task import Task
from ..registry.discovery import Registry
from ..store.folder import RunFolder
from ..store.reading import read_shown

FOLDER = "figures"
INDEX = "index.json"
Drawn = list[list[str]]  # each figure's file name, without its ending, and caption


def draw_all(
    store: RunFolder,
    scenarios: list[ScenarioResult],
    registry: Registry,
    jobs: int | None,
    redraw: bool,
) -> dict[str, Drawn]:
    folder = store.path / FOLDER
    folder.mkdir(exist_ok=True)
    index: dict[str, Any] = {}
    with suppress(OSError, ValueError):
        index = json.loads((folder / INDEX).read_text(encoding="utf-8"))
    by_size = sorted(scenarios, key=lambda each: -len(each.methods))
    todo = {}
    for scenario in scenarios:
        name = scenario.name
        record = store.manifest.scenarios[name]
        labels = [label for each in by_size if each.task == scenario.task for label in each.methods]
        labels = list(dict.fromkeys(labels))
        task = registry.tasks.get(scenario.task)
        files = sorted(path.name for path in store.rows_of(record).glob("*.parquet"))
        key = digest(
            [
                msgspec.to_builtins(record.view),
                files,
                labels,
                bool(task),
                metadata.version("predbench"),
            ]
        )
        old = index.get(name, {"key": "", "figures": []})
        paths = [
            folder / f"{Path(stem).name}.{end}"
            for stem, _ in old["figures"]
            for end in ("png", "pdf")
        ]
        if redraw or old["key"] != key or not all(path.exists() for path in paths):
            for path in paths:
                path.unlink(missing_ok=True)
            index[name], todo[name] = {"key": key}, (store, name, task, labels)
    for name, (figures, problem) in zip(
        todo, _map(list(todo.values()), registry, jobs), strict=True
    ):
        index[name]["figures"] = figures
        if problem:
            log.warning("warning: %s: a figure could not be drawn: %s", name, problem)
    (folder / INDEX).write_text(json.dumps(index), encoding="utf-8")
    return {name: index[name]["figures"] for name in (each.name for each in scenarios)}


def _map(work: list[Any], registry: Registry, jobs: int | None) -> Iterable[tuple[Drawn, str]]:
    from loky import ProcessPoolExecutor, cpu_count

    from ..running.processes import ONE_THREAD

    size = min(jobs or cpu_count(), len(work) // 2)
    if size < 2 or any(
        origin.file for each in registry.tasks.entries.values() for _, origin in each
    ):
        return [_draw(*each) for each in work]
    with ProcessPoolExecutor(size, env=ONE_THREAD) as pool:
        return list(pool.map(_draw, *zip(*work, strict=True)))


def _draw(store: RunFolder, name: str, task: Task | None, labels: list[str]) -> tuple[Drawn, str]:
    from ..contracts.style import Style
    from .figures import common_figures

    scenario, style, drawn = read_shown(store, name), Style(labels), []
    with style.settings(), warnings.catch_warnings(action="ignore"):
        try:
            own = task.figures(scenario, style) if task else ()
            for kind, caption, figure in chain(common_figures(scenario, style), own):
                stem = f"{name}-{kind}".replace("/", "-")
                figure.savefig(store.path / FOLDER / f"{stem}.png", dpi=110)
                figure.set_layout_engine("none")  # laid out once
                figure.savefig(store.path / FOLDER / f"{stem}.pdf", metadata={"CreationDate": None})
                drawn.append([stem, caption])
        except OSError:
            raise
        except Exception as error:  # a plugin's figure must not cost the report
            return drawn, one_line(error)
    return drawn, ""
