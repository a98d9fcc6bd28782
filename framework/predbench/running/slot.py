"""One worker process under supervision: a hang or a crash is traced to its evaluation."""

from __future__ import annotations

import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from multiprocessing.reduction import ForkingPickler
from typing import Any, NamedTuple

import psutil
from loky import BrokenProcessPool, ProcessPoolExecutor

from ..caching.snapshot import Source
from ..contracts.clock import DRAWING, SINCE
from ..contracts.statuses import CRASH, TIMEOUT
from . import worker
from .worker import Done, Payload, Unit

POLL_SECONDS = 0.05
IDLE_SECONDS = 60  # a worker with nothing to do for this long leaves
DRAWING_SECONDS = 300  # loading plugins and making data get this long, however short the timeout
ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "NUMBA_NUM_THREADS",
    ),
    "1",
)

# Otherwise glibc hands each mid-sized array back to the system, and faults it in again.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(1 << 25), "MALLOC_TRIM_THRESHOLD_": str(1 << 27)}

_FROM_OUTSIDE = ", perhaps by the system for lack of memory"


class Terms(NamedTuple):
    """What every worker of a run is given."""

    sources: Mapping[str, Source]
    timeout: float
    memory: float  # bytes


class Fault(NamedTuple):
    entrant: int
    replication: int
    batch: int
    status: int
    message: str


class _Inherited(NamedTuple):
    """Shared memory reaches a starting process only through multiprocessing's own pickler."""

    array: Any

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (bytes(ForkingPickler.dumps(self.array)),)


class Slot:
    """Runs units one at a time, and replaces its process whenever that is lost."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.pulse = multiprocessing.get_context("spawn").RawArray("d", 4)
        self.pool: ProcessPoolExecutor | None = None
        self.token = ""
        self.closing = threading.Event()

    def run(self, payload: Payload, unit: Unit) -> Done | Fault:
        outcome = self._attempt(payload.token, unit) if payload.token == self.token else None
        outcome = outcome or self._attempt(payload, unit)
        if isinstance(outcome, Fault) and outcome.message.endswith(_FROM_OUTSIDE):
            outcome = self._attempt(payload, unit)  # blame the evaluation only if it happens again
        assert outcome is not None
        self.token = payload.token
        return outcome

    def _attempt(self, payload: Payload | str, unit: Unit) -> Done | Fault | None:
        if self.pool is None:
            self.pool = ProcessPoolExecutor(
                max_workers=1,
                timeout=IDLE_SECONDS,
                initializer=worker.start,
                initargs=(os.getpid(), _Inherited(self.pulse), self.terms.sources),
                env={**ONE_THREAD, **KEEP_MEMORY, "PYTHONHASHSEED": "0"},
            )
        self.pulse[:] = [DRAWING, unit.replications[0], 1, time.monotonic()]
        processes = []
        try:
            future = self.pool.submit(worker.work, payload, unit)
            processes = list(self.pool._processes.values())
            while not wait([future], POLL_SECONDS).done:
                if self.closing.is_set():
                    raise InterruptedError
                if fault := self._overrun(processes):
                    self.stop()
                    return fault
            return future.result()
        except BrokenProcessPool:
            self.stop()
            return self._fault(self.pulse[:], CRASH, _cause_of_death(processes))

    def _overrun(self, processes: list[Any]) -> Fault | None:
        pulse = self.pulse[:]
        limit = max(self.terms.timeout, DRAWING_SECONDS if pulse[0] == DRAWING else 0)
        if time.monotonic() - pulse[SINCE] > limit:
            return self._fault(pulse, TIMEOUT, f"no result within {limit:g} s")
        with suppress(psutil.Error):
            if any(psutil.Process(p.pid).memory_info().rss > self.terms.memory for p in processes):
                message = f"out of memory: over {self.terms.memory / 2**30:.3g} GiB"
                return self._fault(pulse, CRASH, message)
        return None

    @staticmethod
    def _fault(pulse: list[float], status: int, message: str) -> Fault:
        entrant, replication, batch = map(int, pulse[:SINCE])
        prefix = "drawing the data: " if entrant == DRAWING else ""
        return Fault(entrant, replication, batch, status, prefix + message)

    def stop(self) -> None:
        if self.pool is not None:
            pool, self.pool = self.pool, None
            pool.shutdown(wait=True, kill_workers=True)


def _cause_of_death(processes: list[Any]) -> str:
    code = next((p.exitcode for p in processes if p.exitcode is not None), None)
    if code is None or code >= 0:
        return "the process exited" + ("" if code is None else f" with code {code}")
    hint = _FROM_OUTSIDE if -code in (9, 15) else ""
    return f"the process was killed by signal {-code} ({signal.strsignal(-code)}){hint}"


class LocalPool:
    """`size` slots on this machine, each with the thread that supervises it."""

    def __init__(
        self, size: int, sources: Mapping[str, Source], timeout: float, memory: float | None
    ):
        self.size = size
        self.terms = Terms(sources, timeout, memory or default_memory(size))
        self.threads = ThreadPoolExecutor(size)
        self.slots: dict[int, Slot] = {}

    def submit(self, payload: Payload, unit: Unit) -> Future[Done | Fault]:
        return self.threads.submit(self._run, payload, unit)

    def _run(self, payload: Payload, unit: Unit) -> Done | Fault:
        thread = threading.get_ident()
        if thread not in self.slots:
            self.slots[thread] = Slot(self.terms)
        return self.slots[thread].run(payload, unit)

    def finished(self, futures: set[Any], seconds: float) -> set[Any]:
        return wait(futures, seconds, "FIRST_COMPLETED").done

    def close(self) -> None:
        for slot in list(self.slots.values()):
            slot.closing.set()
            slot.stop()
        self.threads.shutdown(cancel_futures=True)
        for slot in self.slots.values():  # one that was only just starting
            slot.stop()


def default_memory(workers: int) -> float:
    """Most of the machine for one worker; with more of them, no two may take it all."""
    return 0.8 * psutil.virtual_memory().total / min(workers, 2)
