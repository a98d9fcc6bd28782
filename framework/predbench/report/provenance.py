"""Tables that say what each method and metric is, and where the results came from."""

from collections.abc import Collection, Mapping, Sequence

from ..contracts.axes import case_title
from ..contracts.results import ScenarioResult
from ..contracts.tables import Table
from ..store.manifest import Run
from . import cells


def glossary(scenarios: Sequence[ScenarioResult]) -> list[Table]:
    tables = []
    for task in dict.fromkeys(each.task for each in scenarios):
        own = [each for each in scenarios if each.task == task]
        methods = {
            (label, x.summary, _call(label, x.name, x.options), x.citation, x.origin): None
            for scenario in own
            for label, x in scenario.entrants.items()
        }
        metrics = {
            (x.name, x.summary, cells.aim(x)): None for each in own for x in each.metrics.values()
        }
        tables += [
            _words(
                f"Methods: {task}", ["method", "what it is", "options", "citation", "from"], methods
            ),
            _words(f"Metrics: {task}", ["metric", "what it is", "ranking"], metrics),
        ]
    return tables


def _call(label: str, name: str, options: Mapping[str, object]) -> str:
    return ": ".join(filter(None, [name if name != label else "", case_title(options)]))


def runs_table(runs: Sequence[Run]) -> Table:
    rows = []
    for run in runs:
        libraries = ", ".join(f"{name} {release}" for name, release in run.libraries.items())
        facts = (run.started, run.predbench, run.python, run.platform, run.git_commit or "")
        rows.append((run.merged_from, *facts, libraries))
    header = [
        "merged from",
        "started",
        "predbench",
        "Python",
        "platform",
        "git commit",
        "libraries",
    ]
    return _words("Runs", header, rows)


def _words(title: str, header: list[str], rows: Collection[Sequence[str]]) -> Table:
    """Without the columns that are empty."""
    used = [place for place in range(len(header)) if any(row[place] for row in rows)]
    kept = [[row[place] for place in used] for row in rows]
    return Table(title, [header[place] for place in used], kept, left=len(used))
