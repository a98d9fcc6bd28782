"""What failed in a run, and how to see it happen again."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..contracts.results import CaseResult, Failure, ScenarioResult
from ..contracts.statuses import GIVEN_UP
from ..contracts.tables import Table

FOLDERS = re.compile(r"""(?<![\w.:/<])/(?:[^/\s'"]+/)+""")  # of an absolute path


def all_failures(
    scenarios: Iterable[ScenarioResult],
) -> Iterator[tuple[ScenarioResult, CaseResult, Failure]]:
    for scenario in scenarios:
        for case in scenario.cases:
            yield from ((scenario, case, failure) for failure in case.failures())


def is_a_failure(failure: Failure) -> bool:
    """To decline a case is none."""
    return failure.status != "skipped" or failure.message.startswith(GIVEN_UP)


def failure_table(scenarios: Iterable[ScenarioResult], folder: Path | None) -> Table | None:
    """A line for each scenario, culprit and status, and a command for each culprit.

    Without a `folder` it is fit to publish: it has no commands, and no path has its folders.
    """
    counts: Counter[tuple[str, str, str]] = Counter()
    messages: dict[tuple[str, str, str], str] = {}
    commands: dict[str, str] = {}
    for scenario, case, failure in all_failures(scenarios):
        culprit = f"metric {failure.metric}" if failure.metric else failure.method
        key = (scenario.name, culprit, failure.status)
        counts[key] += failure.times
        messages.setdefault(key, failure.message if folder else FOLDERS.sub("…/", failure.message))
        if folder and failure.status != "skipped":
            words = ["predbench", "replay", as_argument(folder), "--scenario", scenario.name]
            words += ["--case", str(case.number), "--method", failure.method]
            words += ["--replication", str(failure.replication)]
            commands.setdefault(culprit, shlex.join(words))
    rows = [[*key, f"{count:,}", messages[key]] for key, count in counts.items()]
    header = ["scenario", "of", "status", "count", "first message"]
    return Table("Failures", header, rows, list(commands.values()), left=5) if rows else None


def as_argument(folder: Path) -> str:
    """So that a command does not take it for an option."""
    return f"./{folder}" if str(folder).startswith("-") else str(folder)
