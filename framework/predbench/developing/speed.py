"""Compare commits and build the history site, with asv.

A shared machine can run at half its speed for minutes on end. So only values that were measured at
about the same time are compared: first both commits at once, and then each suspect by turns.
"""

from __future__ import annotations

import math
import os
import re
import site
import subprocess
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median_low
from typing import Any, NamedTuple

from ..contracts.errors import InputError
from ..contracts.logs import log
from ..contracts.rounding import duration
from ..contracts.tables import Table
from .asv_runs import CONFIG, Measures, Side, asv, measure, only, read_config

REGRESSION = 1
FAILED = 3
LEAD = 3  # in rounds, that settles a suspect: if 1 round in 20 misleads, 1 verdict in 7000 does
MOST_ROUNDS = 9  # for a change close to the factor, which the median round then decides


class Change(NamedTuple):
    """One benchmark in one round. Changes sort by their ratios."""

    ratio: float
    before: float
    after: float


def compare_commits(
    base: str, head: str, bench: str | None, factor: float, everything: bool = False
) -> tuple[str, int]:
    """The verdict and its exit code. Unless `everything`, only what can differ is measured."""
    config = read_config()
    # Each commit has an environment of its own, and so stays installed between its turns.
    own_environment = {"env_dir": os.path.join(config["env_dir"], "base")}
    sides = [Side(base, _commit(base), config | own_environment), Side(head, _commit(head), config)]
    if not everything and not bench:
        bench = _affected(config, [side.commit for side in sides])
    with ThreadPoolExecutor(len(sides)) as threads:
        before, after = threads.map(lambda side: measure(side, bench), sides)
    for name, values in ((base, before), (head, after)):
        if not any(map(_is_measured, values.values())):
            return (
                f"Set-up failed: {name} could not be built or measured. See asv's output.",
                FAILED,
            )

    suspects = {key: x for key, x in _changes(before, after).items() if x.ratio > factor}
    slower = _confirmed(suspects, sides, factor)
    count = len(after.keys() & before.keys())
    title = f"{len(slower)} regressions beyond {factor:g}× in {count} benchmarks"
    rows = [
        [key, _shown(key, change.before), _shown(key, change.after), f"{change.ratio:.2f}×"]
        for key, change in slower.items()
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


def _confirmed(suspects: dict[str, Change], sides: list[Side], factor: float) -> dict[str, Change]:
    """The suspects that are worse in most further rounds, each with its median round."""
    rounds: dict[str, list[Change]] = {key: [] for key in suspects}
    base, head = sides
    for number in range(MOST_ROUNDS):
        keys = [key for key, changes in rounds.items() if not _is_settled(changes, factor)]
        if not keys:
            break
        log.info("measuring again: %s", ", ".join(keys))
        pattern = "|".join(f"^{re.escape(key)}$" for key in keys)
        if number % 2:  # they take turns to go first, so that a drift favours neither
            after = measure(head, pattern)
            before = measure(base, pattern)
        else:
            before = measure(base, pattern)
            after = measure(head, pattern)
        changes = _changes(before, after)
        for key in keys:
            rounds[key].append(changes.get(key, suspects[key]))  # a failure clears no suspect
    medians = {key: median_low(changes) for key, changes in rounds.items()}
    return {key: change for key, change in medians.items() if change.ratio > factor}


def _is_settled(changes: list[Change], factor: float) -> bool:
    worse = sum(each.ratio > factor for each in changes)
    others = len(changes) - worse
    return abs(worse - others) >= LEAD


def _changes(before: Measures, after: Measures) -> dict[str, Change]:
    """Of the benchmarks that have a positive value at both commits."""
    changes = {}
    for key, new in after.items():
        old = before.get(key)
        if old is not None and new is not None and old > 0 and new > 0:
            changes[key] = Change(new / old, old, new)
    return changes


def _is_measured(value: float | None) -> bool:
    return value is not None and not math.isnan(value)


def build_history(commits: str, bench: str | None) -> tuple[str, int]:
    config = read_config()
    _git("rev-list", "--end-of-options", commits, "--")
    measured = asv(CONFIG, "run", "--skip-existing-successful", *only(bench), commits)
    if asv(CONFIG, "publish"):
        return "Set-up failed: the site could not be built. See asv's output.", FAILED
    text = f"Wrote {config['html_dir']}. To view it: asv preview"
    return (f"Some benchmarks failed. {text}", FAILED) if measured else (text, 0)


def lend_packages(environment: Path) -> None:
    """predbench is on no index, so a plugin's benchmarks borrow the copy that runs this."""
    places = {"base": str(environment), "platbase": str(environment)}
    folder = Path(sysconfig.get_path("purelib", "venv", places))
    lines = [f"import site; site.addsitedir({each!r})" for each in site.getsitepackages()]
    (folder / "zz_predbench_lent.pth").write_text("\n".join(lines) + "\n", encoding="utf-8")


def _commit(name: str) -> str:
    return _git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")


def _git(*words: str) -> str:
    found = subprocess.run(["git", *words], capture_output=True, text=True)
    if found.returncode:
        raise InputError(f"git {words[0]} {words[-1]}: {found.stderr.strip().splitlines()[0]}")
    return found.stdout.strip()


def _shown(key: str, value: float) -> str:
    return f"{value / 2**20:.0f} MiB" if ".peakmem_" in key else duration(value)
