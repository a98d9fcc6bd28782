"""Start a worker process, and make sure that nothing outlives it."""

from __future__ import annotations

import multiprocessing
import os
import subprocess
from contextlib import suppress
from multiprocessing.reduction import ForkingPickler
from typing import Any

import psutil
from loky.backend import get_context

from .start import start_worker

ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "1",
}
# Otherwise glibc hands each mid-sized array back to the system, and faults it in again.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(1 << 25), "MALLOC_TRIM_THRESHOLD_": str(1 << 27)}


class _Inherited:
    """Shared memory reaches a starting process only through multiprocessing's own pickler."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __reduce__(self) -> tuple[Any, ...]:
        return bytes, (bytes(ForkingPickler.dumps(self.array)),)


def guard(pid: int) -> subprocess.Popen[bytes] | None:
    """Kills a process and its group once our end of a pipe closes, as it does however we die."""
    if os.name != "posix":
        return None
    return subprocess.Popen(
        ["/bin/sh", "-c", f"read line; kill -9 -{pid} {pid}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


class WorkerProcess:
    """`pulse` is memory in which the worker says what it is doing: see `clock`."""

    def __init__(self) -> None:
        self.pulse = multiprocessing.get_context("spawn").RawArray("d", 4)
        self.orders, its_orders = multiprocessing.Pipe()
        self.reports, its_reports = multiprocessing.Pipe(duplex=False)
        self.process = get_context("loky").Process(
            target=start_worker,
            args=(its_orders, its_reports, _Inherited(self.pulse)),
            env={**ONE_THREAD, **KEEP_MEMORY, "PYTHONHASHSEED": "0"},
        )
        self.process.start()
        self.guard = guard(self.process.pid)
        its_orders.close()
        its_reports.close()

    def memory(self) -> int:
        """In bytes."""
        try:
            return psutil.Process(self.process.pid).memory_info().rss
        except psutil.Error:
            return 0

    def kill(self) -> None:
        family = []
        with suppress(psutil.Error):
            if self.process.is_alive():
                itself = psutil.Process(self.process.pid)
                family = [itself, *itself.children(recursive=True)]  # some may have left its group
        for each in family:
            with suppress(psutil.Error):
                each.kill()
        if self.guard:
            self.guard.communicate()
        self.process.join()
        self.orders.close()
        self.reports.close()
