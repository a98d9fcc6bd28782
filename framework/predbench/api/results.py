"""Stored results in memory. They need none of the plugins that made them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

lazy import pandas as pd
lazy from matplotlib.figure import Figure

from ..contracts.results import CaseResult, Failure, ScenarioResult
from ..ranking.changes import changes
from ..ranking.standings import standings
from ..report import boards, records
from ..report.choosing import Names, choose, listed
from ..report.failures import all_failures, is_a_failure
from ..store.folder import RunFolder
from ..store.reading import read_all
lazy from ..report.curves import curves
lazy from ..report.export import frame


class Results:
    """A run's results.

    Attributes:
        folder: Where they are stored, if anywhere.
        scenarios: Each scenario's values as arrays, by its name.
    """

    def __init__(self, folder: Path | None, scenarios: dict[str, ScenarioResult]) -> None:
        self.folder = folder
        self.scenarios = scenarios

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each evaluation and metric, with the columns of `predbench export`."""
        return frame(list(self.scenarios.values()))

    def leaderboard(self, metric: Names = None, *, scenario: Names = None) -> pd.DataFrame:
        """A row for each case and method.

        Args:
            metric: What to rank by; several give a row for each. By default it is each scenario's
                ranking metric, and the others have columns of their own.
            scenario: The name of one or more. By default, all.
        """
        chosen = choose(self.scenarios, scenario, metric)
        return pd.DataFrame(records.leaderboard(chosen, listed(metric)))

    def standings(self, metric: str | None = None, *, scenario: Names = None) -> pd.DataFrame:
        """A row for each task, model and method: its score over the scenarios, with intervals.

        Args:
            metric: What to rank by. By default, each scenario's ranking metric.
            scenario: The name of one or more. By default, all.
        """
        return pd.DataFrame(standings(choose(self.scenarios, scenario, metric), metric))

    def plot(
        self,
        scenario: str,
        x: str,
        metric: str | None = None,
        *,
        methods: Sequence[str] | None = None,
    ) -> Figure:
        """A metric against a swept axis, with a line and an error band for each method.

        Args:
            scenario: Its name.
            x: A key of its grid, or an option that it sweeps. Its other axes get a panel each.
            metric: By default, its ranking metric.
            methods: Labels or names. By default, all.
        """
        (chosen,) = choose(self.scenarios, scenario, metric)
        return curves(chosen, x, chosen.metric(metric), listed(methods))

    def failures(self) -> Iterator[tuple[ScenarioResult, CaseResult, Failure]]:
        """What did not succeed: once for each case, method and status."""
        return all_failures(self.scenarios.values())

    @property
    def ok(self) -> bool:
        """Whether no evaluation failed. A method that declined a case did not fail."""
        return not any(is_a_failure(each) for _, _, each in self.failures())

    def __repr__(self) -> str:
        return boards.render(list(self.scenarios.values()))

    def _repr_html_(self) -> str:
        return boards.render(list(self.scenarios.values()), style="html")


def load(folder: str | Path) -> Results:
    """Reopen a run.

    Args:
        folder: The run folder.
    """
    return Results(Path(folder), read_all(RunFolder.for_reading(Path(folder))))


def compare(before: str | Path | Results, after: str | Path | Results) -> pd.DataFrame:
    """A row for each case, method and metric of two runs, with a `verdict`.

    The verdict is `same`, `better`, `worse` or `changed`; `removed` or `added` for what only one
    run has; or `untested`. Between runs that differ only by noise, the chance of any change is at
    most 5%.

    Args:
        before: A run folder, or results.
        after: Likewise.
    """
    runs = [each if isinstance(each, Results) else load(each) for each in (before, after)]
    return pd.DataFrame(changes(runs[0].scenarios.values(), runs[1].scenarios.values()))
