"""One worker under supervision: a hang or a crash is traced to its evaluation."""

import signal
import subprocess
import threading
import time
from array import array
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import wait
from typing import NamedTuple

import psutil

from ..caching.snapshot import Snapshot
from ..caching.uses import Report
from ..contracts.clock import BATCH, DRAWING, ENTRANT, REPLICATION, SINCE
from ..contracts.statuses import CRASH, TIMEOUT
from .processes import WorkerProcess
from .units import OUT_OF_MEMORY, OWN_DOING, Answer, Done, Fault, Payload, Unit
from .worker import IDLE_SECONDS

POLL_SECONDS = 0.05
DRAWING_SECONDS = 300  # loading plugins and making data get this long, however short the timeout
MEMORY_SHARE = 0.8  # of the machine's, for the workers by default
FROM_OUTSIDE = (9, 15)  # SIGKILL and SIGTERM


class Terms(NamedTuple):
    """What every worker of a run is given."""

    snapshot: Snapshot
    timeout: float
    memory: float | None  # bytes; by default most of the machine's


class Slot:
    """Runs units one at a time, and replaces its process whenever that is lost.

    `sharing` is the number of workers on this machine, no two of which may take all its memory.
    """

    def __init__(self, terms: Terms, sharing: int) -> None:
        self.terms = terms
        self.memory = terms.memory or MEMORY_SHARE * psutil.virtual_memory().total / min(sharing, 2)
        self.worker: WorkerProcess | None = None
        self.token = ""  # of the payload that the worker holds
        self.last_used = 0.0
        self.is_idle = True
        self.closing = threading.Event()
        self.lock = threading.Lock()

    def run(self, payload: Payload, unit: Unit) -> Answer:
        with self.lock:
            reports: list[Report] = []
            if unit.doubt or time.monotonic() - self.last_used > IDLE_SECONDS / 2:
                self._stop()
            outcome = self._supervise(self._send(payload, unit), reports)
            self.is_idle = isinstance(outcome, Done)
            if not self.is_idle:
                self._stop()
            self.last_used = time.monotonic()
            return Answer(outcome, reports)

    def _send(self, payload: Payload, unit: Unit) -> WorkerProcess:
        if self.closing.is_set():
            raise InterruptedError
        self.is_idle = False
        is_new = self.worker is None
        worker = self.worker = self.worker or WorkerProcess()
        worker.pulse[:] = array("d", [DRAWING, unit.replications[0], 1, time.monotonic()])
        with suppress(ConnectionError):  # it is dead, as its supervision will show
            if is_new:
                worker.orders.send(self.terms.snapshot)
            worker.orders.send((payload if is_new or payload.token != self.token else None, unit))
        self.token = payload.token
        return worker

    def _supervise(self, worker: WorkerProcess, reports: list[Report]) -> Done | Fault:
        while not self.closing.is_set():
            ready = wait([worker.orders, worker.reports], POLL_SECONDS)
            try:
                while worker.reports.poll():
                    reports.append(worker.reports.recv())
                if worker.orders in ready:
                    answer = worker.orders.recv()
                    break
            except EOFError, OSError:
                with suppress(subprocess.TimeoutExpired):
                    worker.process.wait(POLL_SECONDS)
            if not worker.is_alive():
                return _death(worker)
            if fault := self._overrun(worker):
                return fault
        else:
            raise InterruptedError
        if isinstance(answer, OSError):
            raise answer
        return answer

    def _overrun(self, worker: WorkerProcess) -> Fault | None:
        pulse = list(worker.pulse)
        limit = self.terms.timeout
        if pulse[ENTRANT] == DRAWING:
            limit = max(limit, DRAWING_SECONDS)
        if time.monotonic() - pulse[SINCE] > limit:
            return _fault(pulse, TIMEOUT, f"no result within {limit:g} s")._replace(seconds=limit)
        if worker.memory() > self.memory:
            message = f"out of memory: over {self.memory / 2**30:.3g} GiB"
            return _fault(pulse, CRASH, message, OUT_OF_MEMORY)
        return None

    def _stop(self) -> None:
        if self.worker is not None:
            self.worker.end(self.is_idle)
            self.worker = None

    def close(self) -> None:
        """From any thread. A unit that is running is given up."""
        self.closing.set()
        with self.lock:
            self._stop()


def _death(worker: WorkerProcess) -> Fault:
    code = worker.process.returncode
    if code >= 0:
        return _fault(worker.pulse, CRASH, f"the process exited with code {code}")
    message = f"the process was killed by signal {-code} ({signal.strsignal(-code)})"
    if -code not in FROM_OUTSIDE:
        return _fault(worker.pulse, CRASH, message)
    message += ", perhaps by the system for lack of memory"
    return _fault(worker.pulse, CRASH, message, OUT_OF_MEMORY)


def _fault(pulse: Sequence[float], status: int, message: str, cause: str = OWN_DOING) -> Fault:
    entrant = int(pulse[ENTRANT])
    if entrant == DRAWING:
        message = f"drawing the data: {message}"
    return Fault(entrant, int(pulse[REPLICATION]), int(pulse[BATCH]), status, message, cause)
