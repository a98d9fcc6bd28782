"""Compare commits and build the history site, with asv.

asv exits with 1 for a regression and for a failed set-up alike, so the verdict is read from its
result files instead.
"""

from __future__ import annotations

import itertools
import json
import math
import os
import re
import site
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from ..contracts.errors import InputError
from ..contracts.logs import log
from ..contracts.rounding import duration
from ..contracts.tables import Table

CONFIG = Path("asv.conf.json")
REGRESSION = 1
FAILED = 3
CONFIRMATIONS = 2
Measures = dict[str, float | None]  # None: the benchmark failed; NaN: it declined


def compare_commits(
    base: str, head: str, bench: str | None, factor: float, everything: bool = False
) -> tuple[str, int]:
    """The verdict and its exit code. Unless `everything`, only what can differ is measured."""
    config = _config()
    commits = [
        _git("rev-parse", "--verify", "--end-of-options", f"{x}^{{commit}}") for x in (base, head)
    ]
    if not everything and not bench:
        bench = _affected(config, commits)
    measured = []
    for name, commit in zip((base, head), commits, strict=True):
        values = _measure(config, commit, bench)
        if not any(map(_is_measured, values.values())):
            return (
                f"Set-up failed: {name} could not be built or measured. See asv's output.",
                FAILED,
            )
        measured.append(values)
    before, after = measured
    _confirm(config, commits, measured, factor)

    slower = _suspects(before, after, factor)
    count = len(after.keys() & before.keys())
    title = f"{len(slower)} regressions beyond {factor:g}× in {count} benchmarks"
    rows = [
        [key, _shown(key, a), _shown(key, b), f"{b / a:.2f}×"] for key, (a, b) in slower.items()
    ]
    lines = [Table(title, ["regression", base, head, "ratio"], rows).render() if rows else title]
    for key, value in after.items():
        if value is None:
            lines.append(f"Failed to run at {head}: {key}")
        elif math.isnan(value) and _is_measured(before.get(key)):
            lines.append(f"No longer measured at {head}: {key}")
    if slower:
        return "\n".join(lines), REGRESSION
    return "\n".join(lines), FAILED if len(lines) > 1 else 0


def _affected(config: dict[str, Any], commits: list[str]) -> str | None:
    """A pattern for the benchmarks to measure. None for all."""
    from .affected import unaffected

    def holding(pattern: str) -> list[str]:
        command = ["git", "grep", "--full-name", "-lE", pattern, *commits, "--", ":/*.py"]
        found = subprocess.run(command, capture_output=True, text=True).stdout
        return [line.partition(":")[2] for line in found.splitlines()]

    changed = _git("diff", "--name-only", "--no-renames", *commits).splitlines()
    folder = os.path.relpath(config["benchmark_dir"], _git("rev-parse", "--show-toplevel"))
    spared = unaffected(changed, folder, holding) if changed else []
    if not spared:
        return None
    log.info("leaving out %d methods and models that the change cannot affect", len(spared))
    return rf"^(?!.*\.({'|'.join(spared)})\.)"


def _confirm(
    config: dict[str, Any], commits: list[str], measured: list[Measures], factor: float
) -> None:
    """A suspect is measured again, and keeps its best value at each commit."""
    sides = [1, 0]  # start with the commit that is installed
    for _ in range(CONFIRMATIONS):
        keys = _suspects(measured[0], measured[1], factor)
        if not keys:
            return
        log.info("measuring again: %s", ", ".join(keys))
        pattern = "|".join(f"^{re.escape(key)}$" for key in keys)
        for side in sides:
            for key, value in _measure(config, commits[side], pattern).items():
                if value and _is_measured(value):
                    measured[side][key] = min(value, measured[side].get(key) or math.inf)
        sides.reverse()


def _suspects(before: Measures, after: Measures, factor: float) -> dict[str, tuple[float, float]]:
    pairs = {key: (before.get(key) or math.nan, after[key] or math.nan) for key in after}
    return {key: (old, new) for key, (old, new) in pairs.items() if new > factor * old}


def _is_measured(value: float | None) -> bool:
    return value is not None and not math.isnan(value)


def build_history(commits: str, bench: str | None) -> tuple[str, int]:
    config = _config()
    _git("rev-list", "--end-of-options", commits, "--")
    measured = _asv(CONFIG, "run", "--skip-existing-successful", *_only(bench), commits)
    if _asv(CONFIG, "publish"):
        return "Set-up failed: the site could not be built. See asv's output.", FAILED
    text = f"Wrote {config['html_dir']}. To view it: asv preview"
    return (f"Some benchmarks failed. {text}", FAILED) if measured else (text, 0)


def lend_packages(environment: Path) -> None:
    """predbench is on no index, so a plugin's benchmarks borrow the copy that runs this."""
    places = {"base": str(environment), "platbase": str(environment)}
    folder = Path(sysconfig.get_path("purelib", "venv", places))
    lines = [f"import site; site.addsitedir({each!r})" for each in site.getsitepackages()]
    (folder / "zz_predbench_lent.pth").write_text("\n".join(lines) + "\n", encoding="utf-8")


def _config() -> dict[str, Any]:
    from asv.util import UserError, load_json

    if not CONFIG.is_file():
        raise InputError(f"there is no {CONFIG} in this folder")
    try:
        config = load_json(str(CONFIG), js_comments=True)
    except UserError as error:
        raise InputError(f"{CONFIG}: {error}") from None
    defaults = {"benchmark_dir": "benchmarks", "env_dir": "env", "html_dir": "html", "repo": "."}
    _asv(CONFIG, "machine", "--yes", quiet=True)
    return config | {key: str(Path(config.get(key, d)).resolve()) for key, d in defaults.items()}


def _git(*words: str) -> str:
    found = subprocess.run(["git", *words], capture_output=True, text=True)
    if found.returncode:
        raise InputError(f"git {words[0]} {words[-1]}: {found.stderr.strip().splitlines()[0]}")
    return found.stdout.strip()


def _only(bench: str | None) -> list[str]:
    return [f"--bench={bench}"] if bench else []


def _asv(config: Path, command: str, *words: str, quiet: bool = False) -> int:
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    return subprocess.run(
        [sys.executable, "-m", "asv", command, f"--config={config}", *words],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL if quiet else sys.__stderr__,
        env=os.environ | {"PATH": path},
    ).returncode


def _measure(config: dict[str, Any], commit: str, bench: str | None) -> Measures:
    """One commit's values, by asv's names. Nothing stored earlier is used."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "commits").write_text(commit)
        (folder / CONFIG).write_text(json.dumps(config | {"results_dir": str(folder / "out")}))
        _asv(folder / CONFIG, "run", "--show-stderr", *_only(bench), f"HASHFILE:{folder}/commits")
        files = folder.glob(f"out/*/{commit[:8]}-*.json")
        return {key: value for file in files for key, value in _values(file).items()}


def _values(file: Path) -> Measures:
    """Of one of asv's result files."""
    content = json.loads(file.read_text())
    values: Measures = {}
    for benchmark, row in content["results"].items():
        columns = dict(zip(content["result_columns"], row, strict=False))
        points = itertools.product(*columns.get("params") or [])
        results = columns.get("result") or itertools.repeat(None)
        for point, value in zip(points, results, strict=False):
            parameters = f"({', '.join(point)})" if point else ""
            values[benchmark + parameters] = value
    return values


def _shown(key: str, value: float) -> str:
    return f"{value / 2**20:.0f} MiB" if ".peakmem_" in key else duration(value)
