"""Compare commits and build the history site, with asv.

One core of a shared machine can run at half its speed for minutes on end, while another does not.
So only values from one core at about one time are compared: first both commits at once, and then
each suspect by turns.
"""

import math
import os
import re
import site
import subprocess
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..contracts.errors import InputError
from ..contracts.logs import log
from ..contracts.rounding import duration
from ..contracts.tables import Table
from .asv_runs import CONFIG, Measures, Side, asv, measure, only, read_config
lazy from .affected import unaffected

REGRESSION = 1
FAILED = 3
# Of `Suspect.evidence`. At the usual factor, a doubling gives it in three rounds, and noise that
# keeps adding half needs six.
ENOUGH_EVIDENCE = 1.0
LEAST_EVIDENCE = -0.4  # which two rounds without any change fall below
MOST_ROUNDS = 9  # for a change that is close to the factor


@dataclass
class Suspect:
    """A benchmark that may be worse by more than `factor`, with its best value at each commit."""

    before: float
    after: float
    factor: float
    evidence: float = 0.0  # the sum of log(ratio/factor) over the further rounds
    rounds: int = 0

    def add_round(self, before: float, after: float) -> None:
        self.before = min(self.before, before)
        self.after = min(self.after, after)
        self.evidence += math.log(after / before / self.factor)
        self.rounds += 1

    @property
    def ratio(self) -> float:
        return self.after / self.before

    @property
    def is_settled(self) -> bool:
        if not self.rounds:
            return False
        return self.ratio <= self.factor or not LEAST_EVIDENCE < self.evidence < ENOUGH_EVIDENCE

    @property
    def is_regression(self) -> bool:
        """One lucky time can spoil the ratio, and one unlucky time the evidence, so both count."""
        return self.ratio > self.factor and self.evidence >= 0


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

    suspects = {
        key: Suspect(old, new, factor)
        for key, (old, new) in _pairs(before, after).items()
        if new > math.sqrt(factor) * old  # not the whole factor, since noise can hide some of it
    }
    _measure_again(suspects, *sides)
    slower = {key: each for key, each in suspects.items() if each.is_regression}
    count = len(after.keys() & before.keys())
    title = f"{len(slower)} regressions beyond {factor:g}× in {count} benchmarks"
    rows = [
        [key, _shown(key, each.before), _shown(key, each.after), f"{each.ratio:.2f}×"]
        for key, each in slower.items()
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


def _measure_again(suspects: dict[str, Suspect], base: Side, head: Side) -> None:
    """In rounds, until each is settled."""
    for number in range(MOST_ROUNDS):
        keys = [key for key, each in suspects.items() if not each.is_settled]
        if not keys:
            return
        log.info("measuring again: %s", ", ".join(keys))
        pattern = "|".join(f"^{re.escape(key)}$" for key in keys)
        if number % 2:  # they take turns to go first, so that a drift favours neither
            after = measure(head, pattern)
            before = measure(base, pattern)
        else:
            before = measure(base, pattern)
            after = measure(head, pattern)
        pairs = _pairs(before, after)
        for key in pairs.keys() & keys:
            suspects[key].add_round(*pairs[key])


def _pairs(before: Measures, after: Measures) -> dict[str, tuple[float, float]]:
    """Of the benchmarks that have a positive value at both commits."""
    pairs = {key: (before.get(key) or math.nan, after[key] or math.nan) for key in after}
    return {key: (old, new) for key, (old, new) in pairs.items() if old > 0 and new > 0}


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
