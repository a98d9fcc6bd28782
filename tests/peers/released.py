"""The rows of `make peers` whose peer is the first release, which the Makefile installs.

These jobs are long, so each is timed once.
"""

import shutil
import subprocess
from pathlib import Path

import predbench
from timing import SCRIPTS, command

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


def gpc_seconds(folder):
    """The method's own time, over all the cases and replications."""
    cases = predbench.load(folder).scenarios["cps1988"].cases
    return sum(case.of("gpc", "seconds").sum() for case in cases)


def whole_run():
    compile_loops()
    own = command(OURS, "run", "--out", "ours", "--jobs", 1)
    peer = command(RELEASED, "run", "--out", "released", "--jobs", 1)
    yield "`predbench run`, each with all its scenarios and its report", PEER, own, peer, 0.5
    yield "`gpc` on `cps1988`, in that run", PEER, gpc_seconds("ours"), gpc_seconds("released"), 4
    peer = command(RELEASED, "report", "released", "--jobs", 1)
    own = command(OURS, "report", "released", "--jobs", 1)
    yield "`predbench report` on the release's run", PEER, own, peer, 5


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
    return command(program, "speed", "compare", "HEAD~1", folder=folder)


def speed_compare():
    own = one_changed_method(OURS, "HEAD", Path("our-clone"))
    peer = one_changed_method(RELEASED, COMMIT, Path("released-clone"))
    yield "`speed compare`, after a change to one method", PEER, own, peer, 3
