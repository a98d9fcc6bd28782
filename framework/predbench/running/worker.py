"""The inside of a worker process."""

from __future__ import annotations

import ctypes
import gc
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..caching import snapshot
from ..contracts.clock import DRAWING, clock
from ..contracts.errors import one_line
from ..contracts.statuses import ERROR
from ..store.rows import Rows
from .evaluation import Evaluator, Row


class Payload(NamedTuple):
    """A case and its entrants, pickled apart so that one that fails to load costs only itself."""

    token: str
    seed: str
    case: bytes  # task, source and metrics
    entrants: list[bytes]
    metrics: int


class Unit(NamedTuple):
    """A piece of work on one case."""

    replications: np.ndarray
    wanted: np.ndarray  # entrants × replications
    batches: bool = True


class Done(NamedTuple):
    rows: Rows
    seconds: float


_loaded: dict[str, tuple[Evaluator | None, dict[int, str], int]] = {}


def start(parent: int, pulse: Any, sources: Mapping[str, snapshot.Source]) -> None:
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    follow_parent(parent)
    os.dup2(2, 1)  # what methods print must not land in a table on standard output
    clock.pulse = memoryview(pulse).cast("B").cast("d")  # type: ignore[assignment]
    snapshot.install(sources)


def follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and die with it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(
            1, signal.SIGKILL
        )  # PR_SET_PDEATHSIG: works even if the GIL is held
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")  # out of memory: take us first
    threading.Thread(target=_watch, args=(parent,), daemon=True).start()


def _watch(parent: int) -> None:
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)


def work(payload: Payload | str, unit: Unit) -> Done | None:
    """Evaluate a unit. Given only the token of a case that is not loaded, return None."""
    clock.begin(DRAWING, int(unit.replications[0]))
    if isinstance(payload, Payload):
        _loaded.clear()
        _loaded[payload.token] = (*_load(payload), payload.metrics)
    elif payload not in _loaded:
        return None
    ((evaluator, broken, metrics),) = _loaded.values()
    wanted = unit.wanted.copy()
    rows = []
    for entrant, message in broken.items():
        rows += [Row(entrant, i, ERROR, message) for i in unit.replications[wanted[entrant]]]
        wanted[entrant] = False
    start = clock.now()
    if evaluator:
        rows += evaluator.run(unit.replications.tolist(), wanted, unit.batches)
    clock.begin(DRAWING, int(unit.replications[-1]))
    sys.stdout.flush()
    return Done(Rows.of(rows, metrics), clock.now() - start)


def _load(payload: Payload) -> tuple[Evaluator | None, dict[int, str]]:
    try:
        task, source, metrics = pickle.loads(payload.case)
    except (Exception, SystemExit) as error:
        message = f"loading the case in a worker: {one_line(error)}"
        return None, dict.fromkeys(range(len(payload.entrants)), message)
    entrants, broken = [], {}
    for entrant, pickled in enumerate(payload.entrants):
        try:
            entrants.append(pickle.loads(pickled))
        except (Exception, SystemExit) as error:
            entrants.append(None)
            broken[entrant] = f"loading the method in a worker: {one_line(error)}"
    return Evaluator(task, source, metrics, entrants, payload.seed), broken
