"""Leaderboards as records, for data frames, CSV and JSON."""

import math
from collections.abc import Sequence
from typing import Any

from ..contracts.axes import axis_text
from ..contracts.results import CaseResult, MetricInfo, ScenarioResult
from ..ranking.cases import rank, reference_entry
from ..ranking.summaries import Entry, summarise
from .choosing import metrics_of, other_metrics, warn_if_out_of_date

Record = dict[str, Any]


def leaderboard(scenarios: Sequence[ScenarioResult], metrics: Sequence[str]) -> list[Record]:
    """One for each case, method and metric. Without `metrics`, the others get further columns."""
    warn_if_out_of_date(scenarios)
    axes = list(dict.fromkeys(key for x in scenarios for case in x.cases for key in case.axes))
    found = []
    for scenario in scenarios:
        for metric in metrics_of(scenario, metrics):
            others = [] if metrics else other_metrics(scenario, metric)
            for case in scenario.cases:
                found += _case_records(scenario, case, metric, others, axes)
    return found


def _case_records(
    scenario: ScenarioResult,
    case: CaseResult,
    metric: MetricInfo,
    others: list[MetricInfo],
    axes: list[str],
) -> list[Record]:
    entries = rank(scenario, case, metric)
    labels = [each.method for each in entries]
    further = {each.name: summarise(case, each, labels) for each in others}
    reference = reference_entry(scenario, case, metric)
    place = {k: axis_text(v) if isinstance(v, dict | list) else v for k, v in case.axes.items()}
    found = []
    for row, entry in enumerate(entries):
        numbers = {key: value for key, value in vars(entry).items() if key != "spread"}
        if metric.ends:
            numbers |= entry.spread._asdict()
        numbers["reference"] = reference.method if reference else None
        numbers["reference_value"] = reference.mean if reference else math.nan
        numbers["out_of_date"] = bool(scenario.superseded)
        for other in others:
            summary = further[other.name][row]
            numbers |= summary_columns(summary, other, f"{other.name}.")
            numbers[f"{other.name}.undefined"] = summary.undefined
        # An axis may share its name with one of the leaderboard's own columns.
        grid = {f"grid.{key}" if key in numbers else key: place.get(key) for key in axes}
        head = {"scenario": scenario.name, **grid, "method": entry.method, "metric": metric.name}
        found.append(head | numbers)
    return found


def summary_columns(entry: Entry, metric: MetricInfo, prefix: str) -> Record:
    numbers = entry.spread._asdict() if metric.ends else {"mean": entry.mean, "se": entry.se}
    return {prefix + key: value for key, value in numbers.items()}
