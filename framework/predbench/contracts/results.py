"""A scenario's results in memory, as tasks' tables, figures and claims get them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from .axes import case_title
from .statuses import ERROR, MISSING, OK, SECONDS, STATUSES

Direction = Literal["lower", "higher", "target", "descriptive"]


class MetricInfo(NamedTuple):
    """What is stored of a `Metric`."""

    name: str
    direction: str = "lower"
    target: float | None = None
    ends: tuple[float, float] | None = None
    summary: str = ""

    @property
    def ranks(self) -> bool:
        """Whether methods can be ranked by it."""
        return self.direction != "descriptive" and not self.ends


TIME = MetricInfo(SECONDS, summary="The method's own time.")


class MethodInfo(NamedTuple):
    """What is stored of a `Method`."""

    name: str
    options: Mapping[str, Any] = {}
    summary: str = ""
    citation: str = ""
    origin: str = ""
    edition: str = ""  # added to its label where scenarios hold different methods under that one
    merge_mark: str = ""  # what a merge added to its label, to tell it from another version


class Failure(NamedTuple):
    """All of one method's evaluations in one case that ended with one status."""

    method: str
    status: str
    times: int
    replication: int  # the first, and
    message: str  # its message
    metric: str = ""  # if it was this metric that failed, and not the method


class Outcomes(NamedTuple):
    """Each evaluation's status, and the position of its message in `CaseResult.texts`."""

    status: np.ndarray
    message: np.ndarray


@dataclass
class CaseResult:
    """One case. Arrays have a row for each label and a column for each replication."""

    number: int  # from 1
    axes: dict[str, Any]
    data: dict[str, Any]
    seed: str
    key: str
    labels: list[str]  # the scenario's methods and then its reference line, if there is one
    status: np.ndarray
    message: np.ndarray  # positions in `texts`
    texts: list[str]
    values: dict[str, np.ndarray]  # NaN where there is none
    errors: dict[str, np.ndarray] = field(default_factory=dict)  # of exact tasks only
    details: dict[str, Any] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)  # the digests of its data files
    model: str = ""  # its title, if the task has models
    note: str = ""
    left_off: list[str] = field(default_factory=list)  # methods that do not apply to it
    unfinished: int = 0  # evaluations that a run asked for and did not get to
    datasets: np.ndarray = field(default_factory=lambda: np.empty(0))  # the first signatures
    # For a metric that raised, or was not recorded, where the evaluation itself succeeded.
    metric_outcomes: dict[str, Outcomes] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return case_title(self.axes)

    def outcomes(self, metric: str) -> Outcomes:
        """How each evaluation ended, as far as this metric goes."""
        return self.metric_outcomes.get(metric) or Outcomes(self.status, self.message)

    def of(self, label: str, metric: str) -> np.ndarray:
        """The values of `metric` from the successful evaluations of the method with `label`."""
        row = self.labels.index(label)
        return self.values[metric][row, self.outcomes(metric).status[row] == OK]

    def failures(self) -> Iterator[Failure]:
        """One for each method and each status, other than `ok`, that it has in this case."""
        for row in np.flatnonzero((self.status > OK).any(axis=1)).tolist():
            for code in range(OK + 1, len(STATUSES)):
                yield from self._failure(row, code, self.status[row] == code, self.message)
        for metric, own in self.metric_outcomes.items():
            raised = (own.status == ERROR) & (self.status == OK)
            for row in np.flatnonzero(raised.any(axis=1)).tolist():
                yield from self._failure(row, ERROR, raised[row], own.message, metric)

    def _failure(
        self, row: int, code: int, marked: np.ndarray, message: np.ndarray, metric: str = ""
    ) -> Iterator[Failure]:
        if marked.any():
            first = int(marked.argmax())
            text = self.texts[message[row, first]]
            yield Failure(self.labels[row], STATUSES[code], int(marked.sum()), first, text, metric)

    def has(self, label: str) -> bool:
        """Whether the method with this label was evaluated here at all."""
        return bool((self.status[self.labels.index(label)] != MISSING).any())


@dataclass
class ScenarioResult:
    name: str
    task: str
    metrics: dict[str, MetricInfo]  # the ranking one first
    entrants: dict[str, MethodInfo]  # by label
    cases: list[CaseResult]
    exact: bool = False
    reference: str | None = None  # the label of the line that does not compete
    open: bool = True  # to every method of the task, as it names none of its own
    description: str = ""
    figure: str = ""  # the kind that the report shows first
    text: str = ""  # of its file
    seed: int = 0
    superseded: Sequence[str] = ()  # metrics and processes that have been edited since its run

    @property
    def methods(self) -> list[str]:
        """The labels of the methods."""
        return list(self.entrants)

    def options(self, label: str) -> Mapping[str, Any]:
        """The options that the method with this label was given."""
        return self.entrants[label].options

    def metric(self, name: str | None = None) -> MetricInfo:
        """The metric of that name; by default, the ranking one."""
        return self.metrics.get(name or next(iter(self.metrics)), TIME)

    def series(self, axis: str) -> list[tuple[str, list[CaseResult]]]:
        """The cases in groups that differ only in `axis`, each titled and in that axis's order."""

        def position(case: CaseResult) -> float:
            value = case.axes.get(axis)
            return value if isinstance(value, int | float) else 0

        groups: dict[str, list[CaseResult]] = {}
        for case in self.cases:
            others = {key: value for key, value in case.axes.items() if key != axis}
            groups.setdefault(case_title(others), []).append(case)
        return [(title, sorted(cases, key=position)) for title, cases in groups.items()]
