"""Run units on dask.distributed. Each Dask thread supervises a slot, as a local thread does."""

import threading
import time
import uuid
from collections.abc import Mapping
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import NamedTuple, cast

lazy from distributed import wait

from ..caching.packages import LIBRARY, library_version
from ..caching.present import EVALUATION, evaluation_digest
from ..caching.uses import Report
from ..contracts.errors import InputError, one_line
from ..contracts.logs import log
from .slot import Slot, Terms
from .units import Answer, Payload, Unit

CONNECT_SECONDS = 10
RECOUNT_SECONDS = 1  # how often the cluster is asked for its size
_slots: dict[tuple[str, int], Slot] = {}  # on a Dask worker: by run and thread


class _Run(NamedTuple):
    id: str
    terms: Terms
    evaluation: str  # the digest of predbench's evaluation code


class ClusterPool:
    def __init__(self, address: str, terms: Terms, libraries: Mapping[str, str]) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs the `dask` extra: pip install '.[dask]'") from None
        try:
            self.client = Client(address, set_as_default=False, timeout=CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise InputError(f"--scheduler {address}: {one_line(error)}") from None
        self.run = _Run(uuid.uuid4().hex, terms, evaluation_digest())
        self.libraries = dict(libraries)
        self.threads = sum(self.client.nthreads().values())
        self.counted = time.monotonic()
        if not self.threads:
            log.info("waiting for workers to join %s", address)

    @property
    def size(self) -> int:
        """Follows the cluster as its workers come and go."""
        if time.monotonic() - self.counted > RECOUNT_SECONDS:
            self.threads = sum(self.client.nthreads().values())
            self.counted = time.monotonic()
        return max(self.threads, 1)

    def submit(self, payload: Payload, unit: Unit) -> Future[Answer]:
        job = _Job(self.run, self.libraries, payload, unit)
        return cast(Future[Answer], self.client.submit(job, pure=False))  # alike in use

    def finished(self, futures: set[Future[Answer]], seconds: float) -> set[Future[Answer]]:
        # A lost future says so when its result is read.
        with self.client.as_current(), suppress(TimeoutError, CancelledError):
            wait(futures, seconds, "FIRST_COMPLETED")
        return {each for each in futures if each.done()}

    def close(self) -> None:
        with suppress(Exception):  # the scheduler may be gone; idle slots then leave by themselves
            self.client.run(_close, self.run.id, on_error="ignore")
        self.client.close()


class _Job:
    """Opaque to Dask, which would otherwise search the arguments for task keys."""

    def __init__(self, run: _Run, libraries: dict[str, str], payload: Payload, unit: Unit) -> None:
        self.run = run
        self.libraries = libraries
        self.payload = payload
        self.unit = unit

    def __call__(self) -> Answer:
        key = (self.run.id, threading.get_ident())
        if key not in _slots:
            _require(EVALUATION, self.run.evaluation, evaluation_digest())
            for name, release in self.libraries.items():
                _require(f"library {name}", release, library_version(name))
            _slots[key] = Slot(self.run.terms, sharing=2)
        answer = _slots[key].run(self.payload, self.unit)
        return answer._replace(reports=[_with_release(each) for each in answer.reports])


def _with_release(report: Report) -> Report:
    """A library that only a worker imports is checked when the report arrives."""
    if report.use.kind != LIBRARY:
        return report
    return report._replace(use=report.use._replace(digest=library_version(report.use.name)))


def _require(title: str, wanted: str, found: str) -> None:
    """Refuse to compute under other versions than the stored rows will be credited to."""
    if found != wanted:
        raise InputError(f"--scheduler: {title} is {wanted} here and {found} on a worker")


def _close(run: str) -> None:
    for key in [key for key in _slots if key[0] == run]:
        _slots.pop(key).close()
