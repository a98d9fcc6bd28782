"""Bring a folder up to its plans: find what is missing, compute it, and add to it on demand."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from ..contracts.limits import MAX_EVALUATIONS
from ..contracts.logs import log
from ..contracts.results import ScenarioResult
from ..contracts.statuses import MISSING, OK, SKIPPED, TIMEOUT
from ..store.folder import RunFolder
from ..store.reading import read_scenario_result
from .plan import Plan


class Completion:
    """Brings a folder up to its plans."""

    def __init__(self, folder: RunFolder, plans: list[Plan], timeout: float, retry: bool) -> None:
        self.folder, self.plans, self.timeout, self.retry = folder, plans, timeout, retry
        self.first = True
        self.capped: set[tuple[str, str]] = set()

    def _read(self) -> dict[str, ScenarioResult]:
        return {
            plan.scenario.name: read_scenario_result(
                self.folder, plan.scenario.name, [each.label for each in plan.methods]
            )
            for plan in self.plans
        }

    def complete(self, pool: Any) -> dict[str, ScenarioResult]:
        """Evaluate what is missing, and return what is then stored."""
        found = self._read()
        statuses = self._statuses(found)
        total = sum(s.size for each in statuses.values() for s in each)
        left = sum(int((s == MISSING).sum()) for each in statuses.values() for s in each)
        log.info("%s evaluations to do, %s already stored", f"{left:,}", f"{total - left:,}")
        if not left:
            return found
        del found
        from .dispatch import dispatch

        with self.folder.writer() as writer:
            jobs = [
                job
                for plan in self.plans
                for job in self._jobs(plan, statuses[plan.scenario.name], writer)
            ]
            dispatch(jobs, left, pool(), writer)
        return self._read()

    def _statuses(self, found: dict[str, ScenarioResult]) -> dict[str, list[np.ndarray]]:
        """The stored statuses, without the failures that are due another try."""
        statuses = {
            name: [case.status.copy() for case in each.cases] for name, each in found.items()
        }
        if not self.first:
            return statuses
        self.first = False
        for plan in self.plans:
            for one, status in zip(plan.scenario.cases, statuses[plan.scenario.name], strict=True):
                for row, method in enumerate(plan.methods):
                    if not plan.scenario.task.applies(method, one.source):
                        status[row] = OK
        pairs = [
            (case, status)
            for name, each in found.items()
            for case, status in zip(each.cases, statuses[name], strict=True)
        ]
        hurried = set()  # methods that timed out under a shorter limit than this run's
        limit = float(f"{self.timeout:g}")
        for case, _ in pairs:
            for failure in case.failures():
                if failure.status == "timeout" and float(failure.message.split()[-2]) < limit:
                    hurried.add(failure.method)
        for case, status in pairs:
            for row, label in enumerate(case.labels):
                if self.retry:
                    status[row, status[row] != OK] = MISSING
                elif label in hurried:
                    status[row, np.isin(status[row], (TIMEOUT, SKIPPED))] = MISSING
        return statuses

    def _jobs(self, plan: Plan, statuses: list[np.ndarray], writer: Any) -> Iterator[Any]:
        from .schedule import Job

        scenario = plan.scenario
        view = self.folder.record(scenario.name)["view"]
        ids = {each["label"]: each["id"] for each in [*view["methods"], view["reference"]] if each}
        series = np.array([ids[label] for label in plan.series])
        metrics = [metric.name for metric in scenario.metrics]
        count = len(statuses)
        # From both ends of the grid, so that a method is not given up on over one corner of it.
        for place in sorted(range(count), key=lambda i: min(i, count - 1 - i)):
            yield Job(
                names=[f"{scenario.task.name} {label}" for label in plan.series],
                status=statuses[place],
                payload=partial(plan.payload, place),
                store=partial(
                    writer.add, scenario.name, metrics, series, view["cases"][place]["id"]
                ),
                metrics=len(metrics),
                batched=any(method.batched for method in plan.methods),
            )

    def extend(self, found: dict[str, ScenarioResult], target: float, cap: int) -> bool:
        """Raise the replications of the cases that miss the target. False if none can gain."""
        from ..ranking.cases import largest_paired_se

        extended = False
        for plan in self.plans:
            result = found[plan.scenario.name]
            view = self.folder.record(result.name)["view"]
            limit = min(cap, MAX_EVALUATIONS // (len(result.cases) * len(plan.methods)))
            for case, entry in zip(result.cases, view["cases"], strict=True):
                se, have = largest_paired_se(result, case), entry["replications"]
                if se > target and have < limit:
                    need = 1.1 * have * (se / target) ** 2
                    entry["replications"] = math.ceil(min(need, 10 * have, limit))
                    view["methods"] = [m for m in view["methods"] if m["label"] in plan.series]
                    extended = True
                elif se > target and (result.name, case.title) not in self.capped:
                    self.capped.add((result.name, case.title))
                    log.warning(
                        "warning: %s, %s: the standard error is %.2g at the cap of %d replications",
                        *(result.name, case.title, se, have),
                    )
        self.folder.save()
        return extended
