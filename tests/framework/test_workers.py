"""What a worker process shares with the script that started it, and what it leaves behind."""

import os
import subprocess
import sys
import textwrap

import pytest

import predbench
from commands import COMMAND, plugin

pytestmark = pytest.mark.slow

START = """
import multiprocessing, os, tempfile, threading, time
from multiprocessing.shared_memory import SharedMemory
import joblib, numpy as np, predbench
from predbench_selectors import selector

def statuses(*methods):
    table = predbench.run("study.toml", methods=methods, jobs=1).table
    return dict(zip(table.method, table.status))
"""


def printed_by(script, **variables):
    words = [sys.executable, "-c", START + textwrap.dedent(script)]
    env = os.environ | variables
    return subprocess.run(words, env=env, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_a_crash_spares_the_scripts_shared_memory(study):
    study(["alpha"], 3, [20])
    script = """
        memory = SharedMemory(create=True, size=8)
        name = memory.name

        @selector("reads")
        def reads(X, y):
            SharedMemory(name).close()
            return 1.0

        @selector("dies")
        def dies(X, y):
            time.sleep(0.2)
            os._exit(1)

        print(statuses(reads, dies)["reads"])
        memory.unlink()
    """
    assert printed_by(script) == "ok\n"


def test_a_method_may_use_the_scripts_manager(study):
    study(["alpha"], 3, [20])
    script = """
        seen = multiprocessing.Manager().list()

        @selector("reports")
        def reports(X, y):
            seen.append(len(y))
            return 1.0

        print(statuses(reports)["reports"], seen[0])
    """
    assert printed_by(script) == "ok 20\n"


@pytest.mark.parametrize(
    "work",
    [
        "joblib.Parallel(2)(joblib.delayed(np.sum)(np.ones(500_000)) for _ in range(2))",
        "KEPT.append(tempfile.TemporaryDirectory())",
    ],
    ids=["joblib", "a folder"],
)
def test_temporary_files_go_with_the_worker(study, tmp_path, work):
    study(["alpha"], 1, [20])
    folder = tmp_path / "temporary"
    folder.mkdir()
    script = f"""
        KEPT = []

        @selector("untidy")
        def untidy(X, y):
            {work}
            assert os.listdir({str(folder)!r})
            return 1.0

        print(statuses(untidy)["untidy"])
    """
    assert printed_by(script, TMPDIR=str(folder), JOBLIB_TEMP_FOLDER=str(folder)) == "ok\n"
    assert not [each for each in folder.iterdir() if "joblib" in each.name or "tmp" in each.name]


def test_a_thread_that_never_ends_does_not_hold_up_the_run(study):
    study(["alpha"], 1, [20])
    script = """
        @selector("lingers")
        def lingers(X, y):
            threading.Thread(target=time.sleep, args=[10_000]).start()
            return 1.0

        print(statuses(lingers)["lingers"])
    """
    assert printed_by(script) == "ok\n"


@pytest.mark.parametrize("closing", [">&-", "2>&-", "<&- >&- 2>&-"])
@pytest.mark.parametrize("how", ["command", "script"])
def test_standard_streams_may_be_closed(study, how, closing):
    scenario = study(["alpha"], 2, [20])
    file = plugin("""
        @selector("talks")
        def talks(X, y):
            print("hello")
            return 1.0
    """)
    if how == "command":
        words = [*COMMAND, "run", scenario, "--plugin", file, "--method", "talks", "--no-report"]
    else:
        call = f"run({str(scenario)!r}, plugins={str(file)!r}, methods=['talks'], out='results')"
        words = [sys.executable, "-c", f"import predbench; predbench.{call}"]
    subprocess.run(["sh", "-c", f'"$@" {closing}', "sh", *map(str, words)], check=True)
    assert set(predbench.load("results").table.status) == {"ok"}
