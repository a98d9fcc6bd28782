"""What failed in a run, and how to see it happen again."""

import shlex

from ..api.results import Results
from ..contracts.statuses import GIVEN_UP
from ..contracts.tables import Table


def failure_table(results: Results) -> Table | None:
    """A line for each scenario, method and status, and a command for each method."""
    lines: dict[tuple[str, str, str], list] = {}
    commands: dict[str, str] = {}
    for scenario, case, failure in results.failures():
        key = (scenario.name, failure.method, failure.status)
        lines.setdefault(key, [0, failure.message])[0] += failure.times
        if (
            results.folder
            and failure.status != "skipped"
            and not failure.message.startswith(GIVEN_UP)
        ):
            folder = str(results.folder)
            words = ["predbench", "replay", f"./{folder}" if folder[0] == "-" else folder]
            words += ["--scenario", scenario.name, "--case", str(case.number)]
            words += ["--method", failure.method, "--replication", str(failure.replication)]
            commands.setdefault(failure.method, shlex.join(words))
    rows = [[*key, f"{count:,}", message] for key, (count, message) in lines.items()]
    header = ["scenario", "method", "status", "count", "first message"]
    return Table("Failures", header, rows, list(commands.values()), left=5) if rows else None
