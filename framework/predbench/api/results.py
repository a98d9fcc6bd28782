"""Stored results in memory. They need none of the plugins that made them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..contracts.errors import InputError, suggestion
from ..contracts.results import CaseResult, Failure, ScenarioResult
from ..contracts.statuses import GIVEN_UP, SECONDS
from ..store.folder import MANIFEST, RunFolder
from ..store.reading import read_scenario_result

if TYPE_CHECKING:
    import pandas as pd


class Results:
    """A run's results: `table` has every row, and `leaderboard()` ranks the methods."""

    def __init__(
        self, folder: Path | None, manifest: Mapping[str, Any], scenarios: dict[str, ScenarioResult]
    ) -> None:
        self.folder, self.manifest, self.scenarios = folder, manifest, scenarios

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each evaluation and metric, with the columns of `predbench export`."""
        from ..report.export import frame

        return frame(self)

    def leaderboard(self, metric: str | None = None) -> pd.DataFrame:
        """A row for each case and method, on `metric` or else each scenario's ranking metric."""
        import pandas as pd

        from ..report.boards import records

        return pd.DataFrame(records(self, metric))

    def standings(self, metric: str | None = None) -> pd.DataFrame:
        """A row for each task and method: its score over all scenarios."""
        import pandas as pd

        from ..ranking.standings import standings

        return pd.DataFrame(standings(self, metric))

    def having(self, metric: str | None) -> list[ScenarioResult]:
        """The scenarios that recorded a metric."""
        every = list(self.scenarios.values())
        found = [each for each in every if metric in (None, SECONDS, *each.metrics)]
        if metric and not found:
            known = {SECONDS, *(name for each in every for name in each.metrics)}
            raise InputError(
                f"no scenario recorded the metric '{metric}'; {suggestion(metric, known)}"
            )
        return found

    def failures(self) -> Iterator[tuple[ScenarioResult, CaseResult, Failure]]:
        for scenario in self.scenarios.values():
            for case in scenario.cases:
                yield from ((scenario, case, failure) for failure in case.failures())

    @property
    def ok(self) -> bool:
        """Whether no evaluation failed. A method that declined a case did not fail."""
        return all(
            each.status == "skipped" and not each.message.startswith(GIVEN_UP)
            for _, _, each in self.failures()
        )

    def __repr__(self) -> str:
        from ..report.boards import render

        return render(self)

    def _repr_html_(self) -> str:
        from ..report.boards import render

        return render(self, style="html")


def load(folder: str | Path) -> Results:
    """Reopen a run."""
    store = RunFolder.for_reading(Path(folder))
    try:
        found = {name: read_scenario_result(store, name) for name in store.manifest["scenarios"]}
    except (KeyError, IndexError, TypeError) as error:
        raise InputError(f"{store.path / MANIFEST}: damaged: it lacks {error}") from None
    return Results(store.path, store.manifest, found)
