"""Save each scenario's figures as PNG and PDF, unless its results have not changed."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata
from itertools import chain
from pathlib import Path
from typing import Any

from ..api.results import Results
from ..contracts.errors import one_line
from ..contracts.logs import log
from ..contracts.streams import digest
from ..contracts.task import Task
from ..registry.discovery import Registry
from ..store.folder import RunFolder
from ..store.reading import read_scenario_result

FOLDER = "figures"
INDEX = "index.json"
Drawn = list[list[str]]  # each figure's file name, without its ending, and caption


def draw_all(
    results: Results, registry: Registry, jobs: int | None, redraw: bool
) -> dict[str, Drawn]:
    assert results.folder is not None
    store, folder = RunFolder(results.folder, dict(results.manifest)), results.folder / FOLDER
    folder.mkdir(exist_ok=True)
    index: dict[str, Any] = {}
    with suppress(OSError, ValueError):
        index = json.loads((folder / INDEX).read_text(encoding="utf-8"))
    by_size = sorted(results.scenarios.values(), key=lambda each: -len(each.methods))
    todo = {}
    for name, scenario in results.scenarios.items():
        labels = [label for each in by_size if each.task == scenario.task for label in each.methods]
        labels = list(dict.fromkeys(labels))
        task = registry.tasks.get(scenario.task)
        files = sorted(path.name for path in store.rows_of(name).glob("*.parquet"))
        key = digest([scenario.view, files, labels, bool(task), metadata.version("predbench")])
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
    return {name: index[name]["figures"] for name in results.scenarios}


def _map(work: list[Any], registry: Registry, jobs: int | None) -> Iterable[tuple[Drawn, str]]:
    from loky import ProcessPoolExecutor, cpu_count

    from ..running.slot import ONE_THREAD
    from ..running.worker import follow_parent

    size = min(jobs or cpu_count(), len(work) // 2)
    if size < 2 or any(
        origin.file for each in registry.tasks.entries.values() for _, origin in each
    ):
        return [_draw(*each) for each in work]
    with ProcessPoolExecutor(
        size, env=ONE_THREAD, initializer=follow_parent, initargs=(os.getpid(),)
    ) as pool:
        return list(pool.map(_draw, *zip(*work, strict=True)))


def _draw(store: RunFolder, name: str, task: Task | None, labels: list[str]) -> tuple[Drawn, str]:
    from ..contracts.style import Style
    from .figures import common_figures

    scenario, style, drawn = read_scenario_result(store, name), Style(labels), []
    with style.settings(), warnings.catch_warnings(action="ignore"):
        try:
            own = task.figures(scenario, style) if task else ()
            for kind, caption, figure in chain(common_figures(scenario, style), own):
                stem = Path(f"{name}-{kind}").name
                figure.savefig(store.path / FOLDER / f"{stem}.png", dpi=110)
                figure.set_layout_engine("none")  # laid out once
                figure.savefig(store.path / FOLDER / f"{stem}.pdf", metadata={"CreationDate": None})
                drawn.append([stem, caption])
        except OSError:
            raise
        except Exception as error:  # a plugin's figure must not cost the report
            return drawn, one_line(error)
    return drawn, ""
