import subprocess
import sys

import pytest

from commands import COMMAND

pytestmark = pytest.mark.slow


def imported_by(*words):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *words],
        capture_output=True,
        text=True,
        check=True,
    )
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_quick_commands_import_nothing_heavy(study):
    modules = imported_by("--help")
    assert "click" in modules
    assert not modules & {"numpy", "pydantic"}
    words = ("run", study(), "--method", "bcv", "--no-report")
    imported_by(*words)
    assert not imported_by(*words) & {
        "pandas",
        "numba",
        "matplotlib",
        "loky",
        "predbench_prdes.task",
    }
