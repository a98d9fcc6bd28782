"""Workers on this machine."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait

lazy from loky import cpu_count

from .slot import Slot, Terms
from .units import Answer, Payload, Unit


def _cores() -> int:
    """Those that a container or a scheduler leaves to this process."""
    return int(cpu_count())


class LocalPool:
    """`size` slots, by default one a core, and a thread to supervise each."""

    def __init__(self, size: int | None, terms: Terms) -> None:
        self.size: int = size or _cores()
        self.slots = [Slot(terms, self.size) for _ in range(self.size)]
        self.free = list(self.slots)  # the last one used is used next, so that few are started
        self.lock = threading.Lock()
        self.threads = ThreadPoolExecutor(self.size)

    def submit(self, payload: Payload, unit: Unit) -> Future[Answer]:
        return self.threads.submit(self._run, payload, unit)

    def _run(self, payload: Payload, unit: Unit) -> Answer:
        with self.lock:
            slot = self.free.pop()
        try:
            return slot.run(payload, unit)
        finally:
            with self.lock:
                self.free.append(slot)

    def finished(self, futures: set[Future[Answer]], seconds: float) -> set[Future[Answer]]:
        return wait(futures, seconds, "FIRST_COMPLETED").done

    def close(self) -> None:
        for slot in self.slots:
            slot.close()
        self.threads.shutdown(cancel_futures=True)
