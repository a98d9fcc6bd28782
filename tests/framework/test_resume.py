import random
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

import predbench
from commands import COMMAND, only, plugin, values

pytestmark = pytest.mark.slow

SLOW = """
@selector("slow")
def slow(X, y, rng):
    time.sleep(0.01)
    return rng.random()
"""


def start(*words, **options):
    return subprocess.Popen(
        [*COMMAND, *map(str, words)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background jobs ignore Ctrl-C, and would hand that down.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def job(study):
    """The words of a run, and its values when nothing interrupts it."""

    def job(replications):
        file = study(replications=replications)
        quick = plugin(SLOW.replace("0.01", "0"), "quick.py")
        expected = values(predbench.run(file, plugins=quick, methods=["slow", "mle"]))
        return [
            "run",
            file,
            "--plugin",
            plugin(SLOW),
            *only("slow", "mle"),
            "--jobs",
            2,
            "--no-report",
        ], expected

    return job


def test_twenty_kills(cli, job):
    """A slow machine kills every run at its start, so one is also killed at its first rows."""
    (words, expected), rng = job(1100), random.Random(0)
    process = start(*words)
    wait_until(lambda: any(Path("results").glob("rows/*/*.parquet")))
    process.kill()
    process.communicate()
    kept = values(predbench.load("results"))
    assert kept and kept.items() < expected.items()
    for _ in range(19):
        process = start(*words)
        time.sleep(rng.uniform(0.1, 2.0))
        process.kill()
        process.communicate()
    stored = re.search(r"([\d,]+) already stored", cli(*words).stderr)[1]
    assert int(stored.replace(",", "")) >= len(kept) // 2  # each evaluation has two metrics
    assert values(predbench.load("results")) == expected


def test_ctrl_c_keeps_what_was_finished(cli, job):
    words, expected = job(300)
    process = start(*words)
    wait_until(lambda: any(Path("results").glob("rows/*/*.parquet")))
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    partial = values(predbench.load("results"))
    assert partial.items() < expected.items()
    assert "Unfinished" in cli("leaderboard", "results").stdout
    assert f"{len(partial) // 2:,} already stored" in cli(*words).stderr
    assert values(predbench.load("results")) == expected


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM], ids=lambda each: each.name)
def test_nothing_outlives_a_run(study, ending):
    file = plugin("""
        import subprocess

        @selector("stuck")
        def stuck(X, y):
            subprocess.Popen(["sleep", "1000"])
            open("started", "w").close()
            return sum(range(10**15))  # never lets go of the interpreter's lock
    """)
    process = start("run", study(), "--plugin", file, *only("stuck"))
    wait_until(Path("started").exists)
    children = psutil.Process(process.pid).children(recursive=True)
    assert "sleep" in [each.name() for each in children]
    process.send_signal(ending)
    process.communicate()
    wait_until(lambda: all(map(gone, children)))


def test_a_full_disk(cli, study):
    """A limit on the size of files stands in for it."""
    words = ["run", study(replications=20_000, n=[5]), *only("mle"), "--no-report"]

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    assert "the same command does the rest" in cli(*words, code=1, preexec_fn=limit).stderr
    assert not list(Path("results").rglob("*.tmp"))
    cli(*words)
    cli(*words, "--out", "clean")
    assert cli("export", "results").stdout == cli("export", "clean").stdout


def test_two_runs_on_one_folder(job):
    words, expected = job(100)
    processes = [start(*words), start(*words)]
    notes = [each.communicate()[1] for each in processes]
    assert [each.returncode for each in processes] == [0, 0]
    assert sum("\n0 evaluations to do" in f"\n{each}" for each in notes) == 1
    assert values(predbench.load("results")) == expected
