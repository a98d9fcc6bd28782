"""How `make peers` measures CPU time. It needs Linux, to count every descendant of a command."""

import contextlib
import ctypes
import os
import resource
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

SCRIPTS = Path(sys.executable).parent
PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans():
    """Processes that outlive a command are then handed to this one, and can be counted."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)


def command(program, *words, folder=None, exit_codes=(0,)):
    """Of a program in this environment, or at an absolute path."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([SCRIPTS / program, *map(str, words)], cwd=folder, capture_output=True)
    if done.returncode not in exit_codes:
        sys.exit(f"{done.args} ended with {done.returncode}:\n{done.stderr.decode()}")
    with contextlib.suppress(ChildProcessError):
        while os.wait():
            pass
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def median(measure):
    return statistics.median(measure() for _ in range(3))


def inline(*works):
    """The mean over some calls."""
    start = time.process_time()
    for work in works:
        work()
    return (time.process_time() - start) / len(works)


def in_turns(*measures, rounds=3):
    """The median of each. They alternate, since a machine's speed drifts from minute to minute."""
    found = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*found, strict=True)]


def warmed(works):
    """What measures that mean, after a call to warm up."""
    works[0]()
    return partial(inline, *works)
