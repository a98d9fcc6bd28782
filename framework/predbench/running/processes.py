"""Start a worker process, and make sure that nothing outlives it."""

import mmap
import multiprocessing
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any

import psutil

from ..contracts.clock import idle_pulse, pulse_in
from .units import LEAVING_SECONDS

START = Path(__file__).with_name("start.py")
STANDARD_ERROR = 2  # the last of the standard streams
ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "1",
}
# Otherwise glibc hands each mid-sized array back to the system, and faults it in again.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(1 << 25), "MALLOC_TRIM_THRESHOLD_": str(1 << 27)}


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


def _fill_closed_streams() -> None:
    """Or else a pipe could get the number of a standard stream, and be replaced in the worker."""
    while (number := os.open(os.devnull, os.O_RDWR)) <= STANDARD_ERROR:
        pass
    os.close(number)


def _handing_over(handles: list[int]) -> dict[str, Any]:
    """The options with which a new process inherits these, and no others."""
    if sys.platform == "win32":
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        return {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles})}
    return {"pass_fds": handles}


class WorkerProcess:
    """`pulse` is memory in which the worker says what it is doing: see `clock`.

    It is a plain subprocess, since multiprocessing would run the user's script again in it, and
    loky takes longer to start than a small run does. Like their processes, it may use the script's
    managers, and the shared memory that it opens or leaves is in the script's care.
    """

    def __init__(self) -> None:
        _fill_closed_streams()
        tracker = resource_tracker.getfd() if os.name == "posix" else None
        self.orders, its_orders = multiprocessing.Pipe()
        self.reports, its_reports = multiprocessing.Pipe(duplex=False)
        handles = [its_orders.fileno(), its_reports.fileno()]
        printed = STANDARD_ERROR if sys.__stderr__ else subprocess.DEVNULL
        with its_orders, its_reports, tempfile.TemporaryFile(buffering=0) as file:
            file.write(idle_pulse())
            self.pulse = pulse_in(mmap.mmap(file.fileno(), 0))
            self.process = subprocess.Popen(
                [sys.executable, "-P", START, *map(str, handles)],
                stdin=file,
                stdout=printed,  # what methods print must not land in a table on standard output
                stderr=printed,
                env={**os.environ, **ONE_THREAD, **KEEP_MEMORY, "PYTHONHASHSEED": "0"},
                **_handing_over([*handles, tracker] if tracker else handles),
            )
        self.guard = guard(self.process.pid)
        path = [each or os.getcwd() for each in sys.path]
        key = bytes(multiprocessing.current_process().authkey)
        with suppress(ConnectionError):  # it is dead, as its supervision will show
            self.orders.send((path, sys.argv, key, tracker))

    def is_alive(self) -> bool:
        return self.process.poll() is None

    def memory(self) -> int:
        """In bytes."""
        try:
            return psutil.Process(self.process.pid).memory_info().rss
        except psutil.Error:
            return 0

    def end(self, is_idle: bool) -> None:
        """One that is idle is first asked to leave, so that methods' pools can tidy up."""
        family = []
        with suppress(psutil.Error):
            if self.is_alive():
                itself = psutil.Process(self.process.pid)
                family = [itself, *itself.children(recursive=True)]  # some may have left its group
        if is_idle:
            with suppress(ConnectionError, subprocess.TimeoutExpired):
                self.orders.send(None)
                self.process.wait(LEAVING_SECONDS)
        for each in family:
            with suppress(psutil.Error):
                each.kill()
        if self.guard:
            self.guard.communicate()
        self.process.wait()
        self.orders.close()
        self.reports.close()
