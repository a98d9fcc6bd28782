"""Run units on dask.distributed. Each Dask thread supervises a slot, as a local thread does."""

from __future__ import annotations

import multiprocessing
import threading
import time
import uuid
from collections.abc import Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from ..caching.snapshot import Source
from ..contracts.errors import InputError, one_line
from ..contracts.logs import log
from .slot import Fault, Slot, Terms, default_memory
from .worker import Done, Payload, Unit

_slots: dict[tuple[str, int], Slot] = {}  # on a Dask worker: by run and thread


class ClusterPool:
    def __init__(
        self,
        address: str,
        sources: Mapping[str, Source],
        libraries: Mapping[str, str],
        timeout: float,
        memory: float | None,
    ) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs the `dask` extra: pip install '.[dask]'") from None
        try:
            self.client = Client(address, set_as_default=False, timeout=10)
        except (OSError, ValueError) as error:
            raise InputError(f"--scheduler {address}: {one_line(error)}") from None
        self.run = uuid.uuid4().hex
        self.shared = (dict(sources), dict(libraries), timeout, memory)
        self.threads, self.counted = 0, 0.0
        if not sum(self.client.nthreads().values()):
            log.info("waiting for workers to join %s", address)

    @property
    def size(self) -> int:
        """Follows the cluster as its workers come and go."""
        if time.monotonic() - self.counted > 1:
            self.threads, self.counted = sum(self.client.nthreads().values()), time.monotonic()
        return max(self.threads, 1)

    def submit(self, payload: Payload, unit: Unit) -> Any:
        return self.client.submit(_Job(self.run, self.shared, payload, unit), pure=False)

    def finished(self, futures: set[Any], seconds: float) -> set[Any]:
        from distributed import wait

        # A lost future says so when its result is read.
        with self.client.as_current(), suppress(TimeoutError, CancelledError):
            wait(futures, seconds, "FIRST_COMPLETED")
        return {each for each in futures if each.done()}

    def close(self) -> None:
        with suppress(Exception):  # the scheduler may be gone; idle slots then leave by themselves
            self.client.run(_close, self.run, on_error="ignore")
        self.client.close()


class _Job:
    """Opaque to Dask, which would otherwise search the arguments for task keys."""

    def __init__(self, run: str, shared: tuple[Any, ...], payload: Payload, unit: Unit) -> None:
        self.run, self.shared, self.payload, self.unit = run, shared, payload, unit

    def __call__(self) -> Done | Fault:
        key = (self.run, threading.get_ident())
        if key not in _slots:
            sources, libraries, timeout, memory = self.shared
            _require(libraries)
            # Dask's nanny forbids children lest they be orphaned; ours die with their parent.
            multiprocessing.current_process().daemon = False
            _slots[key] = Slot(Terms(sources, timeout, memory or default_memory(2)))
        return _slots[key].run(self.payload, self.unit)


def _require(libraries: Mapping[str, str]) -> None:
    """Refuse to compute under other versions than the stored rows will be credited to."""
    from ..caching.sources import Sources, library_version

    core = Sources().core()
    for part, wanted in libraries.items():
        found = core.get(part) or library_version(part.removeprefix("library "))
        if found != wanted:
            raise InputError(f"--scheduler: {part} is {wanted} here and {found} on a worker")


def _close(run: str) -> None:
    for key in [key for key in _slots if key[0] == run]:
        slot = _slots.pop(key)
        slot.closing.set()
        slot.stop()
