"""Call asv, and read what it measured.

asv exits with 1 for a regression and for a failed set-up alike, so its result files are read
instead of its exit code.
"""

import itertools
import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import threading
from pathlib import Path
from typing import Any, NamedTuple

lazy from asv.util import UserError, load_json

from ..contracts.errors import InputError

CONFIG = Path("asv.conf.json")
FOLDERS = {"benchmark_dir": "benchmarks", "env_dir": "env", "html_dir": "html", "repo": "."}
Measures = dict[str, float | None]  # None: the benchmark failed; NaN: it declined
# Before it prints anything, asv rewrites its file about the machine, which no other may then read.
_STARTING = threading.Lock()


class Side(NamedTuple):
    """One of the two commits that are compared."""

    name: str  # as the user gave it
    commit: str
    config: dict[str, Any]


def read_config() -> dict[str, Any]:
    """With whole paths, so that a copy can be used from anywhere."""
    if not CONFIG.is_file():
        raise InputError(f"there is no {CONFIG} in this folder")
    try:
        config = load_json(str(CONFIG), js_comments=True)
    except UserError as error:
        raise InputError(f"{CONFIG}: {error}") from None
    asv(CONFIG, "machine", "--yes", quiet=True)
    for key, default in FOLDERS.items():
        config[key] = str(Path(config.get(key, default)).resolve())
    return config


def only(bench: str | None) -> list[str]:
    return [f"--bench={bench}"] if bench else []


def asv(config: Path, command: str, *words: str, label: str = "", quiet: bool = False) -> int:
    """Its exit code. What it prints goes to standard error, each line after the `label`."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    with _STARTING:
        process = subprocess.Popen(
            [sys.executable, "-m", "asv", command, f"--config={config}", *words],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            env=os.environ | {"PATH": path},
            errors="replace",
        )
        assert process.stdout is not None
        first_line = process.stdout.readline()
    with process:
        for line in itertools.chain([first_line], process.stdout):
            if line and not quiet:
                print(label + line, end="", file=sys.stderr, flush=True)
    return process.returncode


def measure(side: Side, bench: str | None) -> Measures:
    """One commit's values, by asv's names. Nothing stored earlier is used."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "commits").write_text(side.commit)
        (folder / CONFIG).write_text(json.dumps(side.config | {"results_dir": str(folder / "out")}))
        words = ["--show-stderr", "--record-samples", *only(bench), f"HASHFILE:{folder}/commits"]
        asv(folder / CONFIG, "run", *_on_one_core(), *words, label=f"{side.name}: ")
        files = folder.glob(f"out/*/{side.commit[:8]}-*.json")
        return {key: value for file in files for key, value in _values(file).items()}


def _on_one_core() -> list[str]:
    """The same one each time, where the system allows it."""
    if not hasattr(os, "sched_getaffinity"):
        return []
    return [f"--cpu-affinity={max(os.sched_getaffinity(0))}"]


def _values(file: Path) -> Measures:
    """Of one of asv's result files. A time is the least of its samples, since noise only adds."""
    content = json.loads(file.read_text())
    values: Measures = {}
    for benchmark, row in content["results"].items():
        columns = dict(zip(content["result_columns"], row, strict=False))
        points = itertools.product(*columns.get("params") or [])
        results = columns.get("result") or itertools.repeat(None)
        samples = columns.get("samples") or itertools.repeat(None)
        for point, result, times in zip(points, results, samples, strict=False):
            parameters = f"({', '.join(point)})" if point else ""
            values[benchmark + parameters] = min(times) if times else result
    return values
