"""The rows of `make peers` whose peer is the first release, which the Makefile installs.

The whole run and `speed compare` are long, so each is timed once.
"""

import shutil
import subprocess
from functools import partial
from pathlib import Path

import predbench
from timing import SCRIPTS, command, in_turns

ROOT = Path(__file__).parents[2]
COMMIT = "a4f4741"
OURS = SCRIPTS / "predbench"
RELEASED = SCRIPTS.parent / "released" / "bin" / "predbench"
PEER = "Release 0.1.0"
METHOD_FILE = "plugins/predbench_selectors/methods/gcv.py"


def compile_loops():
    for program in (OURS, RELEASED):
        command(program, "run", "--replications", 2, "--no-report", "--out", "first-use")
        shutil.rmtree("first-use")


def whole_run():
    compile_loops()
    own = command(OURS, "run", "--out", "ours", "--jobs", 1)
    peer = command(RELEASED, "run", "--out", "released", "--jobs", 1)
    yield "`predbench run`, each with all its scenarios and its report", PEER, own, peer, 0.5


def gpc_seconds(program):
    """The method's own time, over all the cases, in a third of the scenario's replications."""
    shutil.rmtree("out", ignore_errors=True)
    words = ["--method", "gpc", "--replications", 333, "--no-report", "--jobs", 1]
    command(program, "run", "cps1988", "--out", "out", *words)
    cases = predbench.load("out").scenarios["cps1988"].cases
    return sum(case.of("gpc", "seconds").sum() for case in cases)


def gpc():
    own, peer = in_turns(partial(gpc_seconds, OURS), partial(gpc_seconds, RELEASED))
    yield "`gpc` on `cps1988`, 333 replications", PEER, own, peer, 4


def report():
    if not Path("released").exists():  # `whole_run` leaves it
        command(RELEASED, "run", "--out", "released", "--no-report")
    shutil.copytree("released", "its-copy")  # since each keeps its own index of figures
    reports = (
        partial(command, OURS, "report", "its-copy", "--jobs", 1),
        partial(command, RELEASED, "report", "released", "--jobs", 1),
    )
    yield "`predbench report` on the release's run", PEER, *in_turns(*reports), 5


def one_changed_method(program, commit, folder):
    """asv's environment is made beforehand, as it is after any first use."""

    def git(*words):
        author = ["-c", "user.name=predbench", "-c", "user.email=predbench@localhost"]
        subprocess.run(["git", *author, *words], cwd=folder, check=True, capture_output=True)

    folder.mkdir()
    git("clone", ROOT, ".")
    git("checkout", commit)
    command(program, "speed", "compare", "HEAD", "--bench", "selector_mle.time", folder=folder)
    with (folder / METHOD_FILE).open("a") as file:
        file.write("\nUNUSED = 1\n")
    git("commit", "--all", "--message", "Change one method")
    verdicts = (0, 1) if program == RELEASED else (0,)  # noise can give the release a false alarm
    return command(program, "speed", "compare", "HEAD~1", folder=folder, exit_codes=verdicts)


def speed_compare():
    own = one_changed_method(OURS, "HEAD", Path("our-clone"))
    peer = one_changed_method(RELEASED, COMMIT, Path("released-clone"))
    yield "`speed compare`, after a change to one method", PEER, own, peer, 3
