import os
import subprocess
import sys
from pathlib import Path

import pytest

OUTER = """
from inner import step
from predbench_selectors.compiling import compiled

@compiled
def twice(x):
    return step(step(x))
"""
INNER = """
from predbench_selectors.compiling import compiled

@compiled
def step(x):
    return x + {}
"""
# Permissions do not stop root, so this refuses the calls that a read-only disk would.
READ_ONLY = """
import errno, os, sys

def refuse(event, arguments):
    if event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        raise OSError(errno.EROFS, "Read-only file system")

sys.addaudithook(refuse)
"""


def twice_from_zero(before=""):
    code = f"{before}\nimport outer\nprint(outer.twice(0))"
    env = os.environ | {"NUMBA_CACHE_DIR": "cache"}
    return int(subprocess.check_output([sys.executable, "-B", "-c", code], env=env))


@pytest.mark.slow
def test_an_edit_to_a_loop_in_another_file_is_noticed(write):
    write("outer.py", OUTER)
    for step in (1, 2):
        write("inner.py", INNER.format(step))
        assert twice_from_zero() == 2 * step
    assert list(Path("cache").rglob("outer.twice*.nbc"))


def test_loops_run_where_nothing_can_be_written(write):
    write("outer.py", OUTER)
    write("inner.py", INNER.format(1))
    assert twice_from_zero(READ_ONLY) == 2
    assert not Path("cache").exists()
