"""Save each scenario's figures as PNG and PDF, unless its results have not changed."""

import gc
import os
import re
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import metadata
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgspec
lazy from loky import ProcessPoolExecutor, cpu_count
lazy from matplotlib import rc_context

from ..contracts.errors import one_line
from ..contracts.logs import log
from ..contracts.results import ScenarioResult
from ..contracts.streams import digest
from ..contracts.task import Task
from ..ranking.cases import BoardOf, overall_order, remembered_boards
from ..registry.discovery import Registry
from ..store import shards
from ..store.folder import RunFolder
from ..store.reading import read_shown
lazy from ..contracts.style import Style
lazy from ..running.processes import ONE_THREAD
lazy from .figures import common_figures
lazy from .saving import fonts, save

FOLDER = "figures"
INDEX = "index.json"
ENDINGS = ("png", "pdf")
FOR_A_WORKER = 2  # scenarios, to repay its start


class Drawn(msgspec.Struct, array_like=True):
    stem: str  # of its files' names
    caption: str
    kind: str = ""


class _Indexed(msgspec.Struct):
    key: str  # the digest of all that the figures show
    figures: list[Drawn]


class _Order(NamedTuple):
    store: RunFolder
    name: str
    task: Task | None
    labels: list[str]  # all of that task's, which fixes each one's look


def draw_all(
    store: RunFolder,
    scenarios: Sequence[ScenarioResult],
    registry: Registry,
    jobs: int | None,
    redraw: bool,
    board_of: BoardOf,
) -> dict[str, list[Drawn]]:
    folder = store.path / FOLDER
    folder.mkdir(exist_ok=True)
    earlier: dict[str, _Indexed] = {}
    with suppress(OSError, msgspec.DecodeError):
        earlier = msgspec.json.decode((folder / INDEX).read_bytes(), type=dict[str, _Indexed])
    by_size = sorted(scenarios, key=lambda each: -len(each.methods))
    index = {}
    orders = []
    for scenario in scenarios:
        labels = [label for each in by_size if each.task == scenario.task for label in each.methods]
        task = registry.tasks.get(scenario.task)
        order = _Order(store, scenario.name, task, list(dict.fromkeys(labels)))
        index[scenario.name] = _Indexed(_key(order), [])
        old = earlier.get(scenario.name)
        is_current = old and old.key == index[scenario.name].key and not redraw
        if old and is_current and all(path.exists() for path in _files(folder, old)):
            index[scenario.name] = earlier.pop(scenario.name)
        else:
            orders.append(order)
    for path in (path for old in earlier.values() for path in _files(folder, old)):
        path.unlink(missing_ok=True)
    if _is_for_workers(orders, registry, jobs):
        outcomes = _draw_in_workers(orders, jobs)
    else:
        by_name = {each.name: each for each in scenarios}
        outcomes = [_draw(each, by_name[each.name], board_of) for each in orders]
    for order, (figures, problem) in zip(orders, outcomes, strict=True):
        index[order.name].figures = figures
        if problem:
            log.warning("warning: %s: a figure could not be drawn: %s", order.name, problem)
    (folder / INDEX).write_bytes(msgspec.json.encode(index))
    return {name: each.figures for name, each in index.items()}


def _key(order: _Order) -> str:
    record = order.store.manifest.scenarios[order.name]
    files = [path.name for path in shards.files(order.store.rows_of(record))]
    view = msgspec.to_builtins(record.view)
    return digest([view, files, order.labels, bool(order.task), metadata.version("predbench")])


def _files(folder: Path, indexed: _Indexed) -> list[Path]:
    return [folder / f"{_safe(each.stem)}.{end}" for each in indexed.figures for end in ENDINGS]


def _safe(stem: str) -> str:
    return re.sub(r'[/\\:*?"<>|]', "-", stem)


def _is_for_workers(orders: list[_Order], registry: Registry, jobs: int | None) -> bool:
    from_file = any(origin.file for each in registry.tasks.entries.values() for _, origin in each)
    return len(orders) >= 2 * FOR_A_WORKER and jobs != 1 and not from_file


def _draw_in_workers(orders: list[_Order], jobs: int | None) -> list[tuple[list[Drawn], str]]:
    size = min(jobs or cpu_count(), len(orders) // FOR_A_WORKER)
    with ProcessPoolExecutor(size, env=ONE_THREAD, initializer=_start_worker) as pool:
        return list(pool.map(_read_and_draw, orders))


def _start_worker() -> None:
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _collecting_by_hand() -> Iterator[None]:
    """A figure makes many objects, none of which is garbage until it is saved."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def in_rank_order(scenario: ScenarioResult, board_of: BoardOf) -> ScenarioResult:
    order = overall_order([board_of(scenario, case, scenario.metric()) for case in scenario.cases])
    return replace(scenario, entrants={label: scenario.entrants[label] for label in order})


def _read_and_draw(order: _Order) -> tuple[list[Drawn], str]:
    return _draw(order, read_shown(order.store, order.name), remembered_boards())


def _draw(order: _Order, scenario: ScenarioResult, board_of: BoardOf) -> tuple[list[Drawn], str]:
    """The figures that were drawn, and what stopped the rest, if anything did."""
    scenario = in_rank_order(scenario, board_of)
    style = Style(order.labels)
    drawn = []
    with (
        _collecting_by_hand(),
        style.settings(),
        rc_context({"font.family": fonts()}),
        warnings.catch_warnings(action="ignore"),
    ):
        try:
            own = order.task.figures(scenario, style) if order.task else ()
            for kind, caption, figure in chain(common_figures(scenario, style, board_of), own):
                stem = _safe(f"{order.name}-{kind}")
                save(figure, order.store.path / FOLDER, stem)
                drawn.append(Drawn(stem, caption, kind))
                del figure
                gc.collect(0)
        except OSError:
            raise
        except Exception as error:  # a plugin's figure must not cost the report
            return drawn, one_line(error)
    return drawn, ""
