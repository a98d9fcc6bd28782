"""Leaderboards as records and as tables."""

from __future__ import annotations

import math
from typing import Any

from ..api.results import Results
from ..contracts.axes import axis_text
from ..contracts.results import CaseResult, MetricInfo, ScenarioResult
from ..contracts.statuses import MISSING, SECONDS
from ..contracts.tables import RECORD_FORMATS, Table, duration, rounded, with_error
from ..ranking.cases import Entry, rank, summarise
from ..ranking.standings import standings, standings_tables

LEGEND = (
    "± is one Monte Carlo standard error. Intervals are 95% for all of a case's pairs at once;"
    " exact values tie within their error bounds. = marks a rank that a tie leaves open."
)
EXACT_DIGITS = 6


def reference_entry(scenario: ScenarioResult, case: CaseResult, metric: MetricInfo) -> Entry | None:
    """The line that does not compete, if it has a value of this metric."""
    if scenario.reference is None or metric.ends:
        return None
    (entry,) = summarise(scenario, case, metric, [scenario.reference])
    return None if math.isnan(entry.mean) else entry


def records(results: Results, metric: str | None = None) -> list[dict[str, Any]]:
    scenarios = results.having(metric)
    axes = dict.fromkeys(key for each in scenarios for case in each.cases for key in case.axes)
    found = []
    for scenario in scenarios:
        info = scenario.metric(metric)
        for case in scenario.cases:
            place = {
                k: axis_text(v) if isinstance(v, dict | list) else v for k, v in case.axes.items()
            }
            reference = reference_entry(scenario, case, info)
            for entry in rank(scenario, case, info):
                numbers = {k: v for k, v in vars(entry).items() if k not in ("spread", "score")}
                if info.ends:
                    numbers |= entry.spread._asdict()
                line = {
                    "reference": reference and reference.method,
                    "reference_value": reference.mean if reference else math.nan,
                }
                # An axis may share its name with one of the leaderboard's own columns.
                grid = {f"grid.{k}" if k in numbers | line else k: place.get(k) for k in axes}
                head = {
                    "scenario": scenario.name,
                    **grid,
                    "method": entry.method,
                    "metric": info.name,
                }
                found.append(head | numbers | line)
    return found


def _value(entry: Entry, metric: MetricInfo, exact: bool) -> str:
    if metric.ends:
        low, high, q25, median, q75 = entry.spread
        shares = [
            (share, end) for share, end in zip((low, high), metric.ends, strict=True) if share > 0
        ]
        parts = [f"{median:.3g} [{q25:.2g}, {q75:.2g}]"] if not math.isnan(median) else []
        return "; ".join(parts + [f"{_percent(share)} at {end:g}" for share, end in shares])
    if exact and not entry.se > 10.0**-EXACT_DIGITS * abs(entry.mean):
        return rounded(entry.mean, digits=EXACT_DIGITS)
    return with_error(entry.mean, entry.se)


def _percent(share: float) -> str:
    return (
        f"{share:.0%}" if 0.01 <= share <= 0.99 or share == 1 else "<1%" if share < 0.5 else ">99%"
    )


def _difference(entry: Entry, exact: bool) -> str:
    if entry.rank is None or (entry.difference == 0 and math.isnan(entry.difference_low)):
        return ""
    if exact or not math.isfinite(entry.difference_se):
        return rounded(entry.difference, digits=3)
    if entry.difference_se == 0 or entry.difference_se < 1e-12 * abs(entry.mean):
        return "0" if entry.difference_low <= 0 else rounded(entry.difference)
    numbers = (entry.difference, entry.difference_low, entry.difference_high)
    return "{} [{}, {}]".format(*(rounded(each, entry.difference_se) for each in numbers))


def _problems(entry: Entry) -> str:
    counts = {"failed": entry.failed, "skipped": entry.skipped, "undefined": entry.undefined}
    return ", ".join(f"{count} {word}" for word, count in counts.items() if count)


def _heading(metric: MetricInfo) -> str:
    return f"{metric.name}: median [quartiles]; ends" if metric.ends else metric.name


def case_table(
    scenario: ScenarioResult, case: CaseResult, metric: str | None = None, others: bool = True
) -> Table:
    """One case's leaderboard, and with `others` a column for each further metric."""
    info, exact = scenario.metric(metric), scenario.exact
    entries = rank(scenario, case, info)
    columns = {
        "rank": [f"{x.rank or '-'}{'=' * x.tied}" for x in entries],
        "method": [x.method for x in entries],
        _heading(info): [_value(x, info, exact) for x in entries],
        "behind the leader": [_difference(x, exact) for x in entries],
        "ranks": [f"{x.rank_low}–{x.rank_high}" if x.tied else "" for x in entries],
    }
    if info.direction == "descriptive" or info.ends:
        del columns["rank"]
    left = 1 + ("rank" in columns)
    for other in scenario.metrics.values() if others else ():
        if other.name not in (info.name, SECONDS):
            found = summarise(scenario, case, other, [x.method for x in entries])
            columns[_heading(other)] = [_value(x, other, exact) for x in found]
    columns["failures"] = [_problems(x) for x in entries]
    columns["time"] = [duration(x.seconds) for x in entries]
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    notes = list(filter(None, [scenario.view["cases"][case.number - 1]["note"]]))
    lines = []
    for each in scenario.metrics.values() if others else [info]:
        if (reference := reference_entry(scenario, case, each)) and (
            reference.mean or each == info
        ):
            lines.append(f"{each.name} {_value(reference, each, exact)}")
    if lines:
        notes.append(f"Reference, {scenario.reference}: {'; '.join(lines)}")
    if missing := int((case.status[: len(entries)] == MISSING).sum()):
        notes.append(
            f"Unfinished: {missing:,} evaluations are missing. Run the same command again."
        )
    aim = {"lower": "lower is better", "higher": "higher is better", "descriptive": "not ranked"}
    used = max(x.replications + x.failed + x.skipped for x in entries)
    facts = [aim.get(info.direction) or f"closest to {info.target:g} is best"]
    facts += [] if exact else [f"{used:,} replications"]
    title = (
        ", ".join(filter(None, [scenario.name, case.title])) + f": {info.name} ({'; '.join(facts)})"
    )
    return Table(title, list(columns), list(zip(*columns.values(), strict=True)), notes, left)


def render(results: Results, metric: str | None = None, style: str = "table") -> str:
    if style in RECORD_FORMATS:
        return RECORD_FORMATS[style](records(results, metric))
    others = metric is None and style != "latex"  # a page has room for one metric
    tables = [
        case_table(scenario, case, metric, others)
        for scenario in results.having(metric)
        for case in scenario.cases
    ]
    if tables:
        tables[-1].notes = [*tables[-1].notes, LEGEND]
    if len(tables) > 1:
        tables += standings_tables(results, metric)
    return "\n\n".join(table.render(style) for table in tables)


def render_standings(results: Results, metric: str | None = None, style: str = "table") -> str:
    if style in RECORD_FORMATS:
        return RECORD_FORMATS[style](standings(results, metric))
    return "\n\n".join(table.render(style) for table in standings_tables(results, metric))
