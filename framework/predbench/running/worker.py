"""The inside of a worker process."""

import os
import pickle
import signal
import sys
import threading
from contextlib import suppress
from mmap import mmap
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from ..caching.observer import Observer
from ..caching.snapshot import Snapshot
from ..contracts.clock import DRAWING, clock, pulse_in
from ..contracts.errors import one_line
from ..contracts.method import Method
from ..contracts.statuses import ERROR
from ..registry.plugin_files import is_plugin_file
from ..store.rows import Row, Rows
from .evaluation import Evaluator
from .programs import listen_to_programs
from .units import LEAVING_SECONDS, Done, Parcel, Payload, Unit

IDLE_SECONDS = 120  # with nothing to do for this long it leaves: on a cluster, the run may be gone


def serve(orders: Connection, reports: Connection, pulse: mmap) -> None:
    """Get a snapshot, and then evaluate units. A unit without a payload is of the last one."""
    _settle_in()
    clock.pulse = pulse_in(pulse)
    with suppress(EOFError, ConnectionError):
        snapshot: Snapshot = orders.recv()
        observer = Observer(snapshot, reports.send)
        observer.install()
        while orders.poll(IDLE_SECONDS) and (order := orders.recv()):
            payload, unit = order
            clock.begin(DRAWING, int(unit.replications[0]))
            if payload is not None:
                case = _LoadedCase(payload, observer)
            try:
                answer: Done | OSError = case.work(unit)
            except OSError as error:  # the disk is full
                answer = error
            orders.send(answer)
    last_resort = threading.Timer(LEAVING_SECONDS, os._exit, [0])  # a method may have left threads
    last_resort.daemon = True
    last_resort.start()


def _settle_in() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        os.setsid()  # all that methods start is then in one group, which ends with us
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")  # out of memory: take us first
    listen_to_programs()


class _LoadedCase:
    def __init__(self, payload: Payload, observer: Observer) -> None:
        self.observer = observer
        self.metrics = payload.metrics
        self.broken: dict[int, str] = {}  # why an entrant could not be loaded
        self.evaluator: Evaluator | None = None
        try:
            task, source, metrics = self._open(payload.case)
        except (Exception, SystemExit) as error:
            message = f"loading the case in a worker: {one_line(error)}"
            self.broken = dict.fromkeys(range(len(payload.entrants)), message)
            return
        entrants = [self._entrant(*each) for each in enumerate(payload.entrants)]
        self.evaluator = Evaluator(task, source, metrics, entrants, payload.seed)

    def _entrant(self, place: int, parcel: Parcel) -> Method | None:
        try:
            return self._open(parcel)
        except (Exception, SystemExit) as error:
            self.broken[place] = f"loading the method in a worker: {one_line(error)}"
            return None

    def _open(self, parcel: Parcel) -> Any:
        for watch in parcel.watches:
            self.observer.watch(*watch)
            for module in filter(is_plugin_file, watch.modules):
                self.observer.importer.load_plugin_file(module)
        return pickle.loads(parcel.pickled)

    def work(self, unit: Unit) -> Done:
        wanted = unit.wanted.copy()
        rows = []
        for entrant, message in self.broken.items():
            rows += [Row(entrant, i, ERROR, message) for i in unit.replications[wanted[entrant]]]
            wanted[entrant] = False
        start = clock.now()
        if self.evaluator:
            rows += self.evaluator.run(unit.replications.tolist(), wanted, unit.batches)
        clock.begin(DRAWING, int(unit.replications[-1]))
        self.observer.named.settle()
        sys.stdout.flush()
        return Done(Rows.of(rows, self.metrics), clock.now() - start)
