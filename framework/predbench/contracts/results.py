"""A scenario's results in memory, as tasks' tables, figures and claims get them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from .axes import case_title
from .statuses import OK, SECONDS, STATUSES

Direction = Literal["lower", "higher", "target", "descriptive"]


class MetricInfo(NamedTuple):
    name: str
    direction: str = "lower"
    target: float | None = None
    ends: tuple[float, float] | None = None


class Failure(NamedTuple):
    """All of one method's evaluations in one case that ended with one status."""

    method: str
    status: str
    times: int
    replication: int  # the first, and
    message: str  # its message


@dataclass
class CaseResult:
    """One case. Arrays have a row for each label and a column for each replication."""

    number: int  # from 1
    axes: dict[str, Any]
    data: dict[str, Any]
    seed: str
    key: str
    files: list[str]  # the digests of its data files
    labels: list[str]  # the methods and then the reference line, if there is one
    status: np.ndarray
    message: np.ndarray  # positions in `texts`
    texts: list[str]
    values: dict[str, np.ndarray]  # NaN where an evaluation failed
    errors: dict[str, np.ndarray]  # of exact tasks only
    details: dict[str, Any] = field(default_factory=dict)
    model: str = ""  # its title, if the task has models

    @property
    def title(self) -> str:
        return case_title(self.axes)

    def of(self, label: str, metric: str) -> np.ndarray:
        """One method's values of one metric, from its successful evaluations."""
        row = self.labels.index(label)
        return self.values[metric][row, self.status[row] == OK]

    def failures(self) -> Iterator[Failure]:
        for row in np.flatnonzero((self.status > OK).any(axis=1)):
            for code in range(OK + 1, len(STATUSES)):
                if len(where := np.flatnonzero(self.status[row] == code)):
                    text = self.texts[self.message[row, where[0]]]
                    yield Failure(self.labels[row], STATUSES[code], len(where), int(where[0]), text)


@dataclass
class ScenarioResult:
    name: str
    view: Mapping[str, Any]  # its entry in the manifest
    methods: list[str]
    cases: list[CaseResult]

    @property
    def task(self) -> str:
        return self.view["task"]

    @property
    def exact(self) -> bool:
        return self.view["exact"]

    @property
    def reference(self) -> str | None:
        return self.view["reference"] and self.view["reference"]["label"]

    @cached_property
    def metrics(self) -> dict[str, MetricInfo]:
        """The scenario's metrics, the ranking one first."""
        return {
            m["name"]: MetricInfo(**m | {"ends": m["ends"] and tuple(map(float, m["ends"]))})
            for m in self.view["metrics"]
        }

    def options(self, label: str) -> Mapping[str, Any]:
        """The options that the method with this label was given."""
        return next(each["options"] for each in self.view["methods"] if each["label"] == label)

    def metric(self, name: str | None = None) -> MetricInfo:
        return self.metrics.get(name or next(iter(self.metrics))) or MetricInfo(SECONDS)

    def series(self, axis: str) -> list[tuple[str, list[CaseResult]]]:
        """The cases in groups that differ only in `axis`, each titled and in that axis's order."""
        groups: dict[str, list[CaseResult]] = {}
        for case in self.cases:
            others = {key: value for key, value in case.axes.items() if key != axis}
            groups.setdefault(case_title(others), []).append(case)
        return [(k, sorted(v, key=lambda case: case.data.get(axis, 0))) for k, v in groups.items()]
