"""The figures that every task gets."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter

from ..contracts.results import CaseResult, MetricInfo, ScenarioResult
from ..contracts.style import MAX_PANELS, Style, panels, tick_text
from ..ranking.cases import BoardOf, board, reference_entry
from ..ranking.summaries import Entry

OFF_SCALE = 300  # times the typical gap; beyond that, a point is named at its panel's edge
OFF_SCALE_MEAN = 15  # likewise, times the typical mean
UNEVEN = 10  # a gap of so many times the typical one would flatten the rest on a linear axis
NOTABLE_SECONDS = 0.02  # if every method is quicker than this, its time says nothing
LOG_RATIO = 8  # means that span more than this get a logarithmic axis


def common_figures(
    scenario: ScenarioResult, style: Style, board_of: BoardOf = board
) -> Iterator[tuple[str, str, Figure]]:
    metric = scenario.metric()
    if not metric.ranks or len(scenario.methods) < 2:
        return
    ranked = [board_of(scenario, case, metric).entries for case in scenario.cases[:MAX_PANELS]]
    caption = f"How far each method is behind the leader in {metric.name}"
    caption += "." if scenario.exact else ", with simultaneous 95% intervals."
    yield (
        "differences",
        f"{caption} Hollow: shares first place.",
        _differences(scenario, ranked, style),
    )
    if any(each.seconds > NOTABLE_SECONDS for entries in ranked for each in entries if each.rank):
        caption = f"{metric.name} against the time of one evaluation, for the ranked methods"
        caption += "." if scenario.exact else ", with two standard errors."
        yield "time", f"{caption} ↑: off the scale.", _against_time(scenario, ranked, style)


def _differences(scenario: ScenarioResult, ranked: list[list[Entry]], style: Style) -> Figure:
    """All panels have one kind of axis, which its label states."""
    metric = scenario.metric()
    typical = [_typical_gap(entries) for entries in ranked]
    is_uneven = any(
        UNEVEN * gap < each.difference <= OFF_SCALE * gap
        for entries, gap in zip(ranked, typical, strict=True)
        for each in entries
    )
    label = f"{metric.name}: behind the leader"
    label += "\n(logarithmic beyond the first tick)" if is_uneven else ""
    figure, grid = panels([x.title for x in scenario.cases], label, rows=len(scenario.methods))
    has_reference = False
    for axes, case, entries, gap in zip(grid, scenario.cases, ranked, typical, strict=False):
        axes.axvline(0, color="0.7", linewidth=0.8, zorder=1)
        reached = _draw_gaps(axes, scenario.methods, entries, OFF_SCALE * gap, style)
        line = _reference_gap(scenario, case, metric, entries)
        if line is not None:
            axes.axvline(line, **style.guide())
            reached.append(line)
            has_reference = True
        if is_uneven and gap:
            _log_like(axes, gap, reached)
        style.rows(axes, scenario.methods)
    if has_reference and scenario.reference:
        style.legend(figure, [], [scenario.reference])
    return figure


def _typical_gap(entries: list[Entry]) -> float:
    gaps = [each.difference for each in entries if 0 < each.difference < math.inf]
    return float(np.median(gaps)) if gaps else 0.0


def _draw_gaps(
    axes: Axes, methods: list[str], entries: list[Entry], limit: float, style: Style
) -> list[float]:
    """Returns the places that were drawn at."""
    points = []
    spans = []
    fills = []
    is_shared = sum(each.leads for each in entries) > 1
    for entry in entries:
        row = methods.index(entry.method)
        if entry.rank is None or not entry.difference <= limit:
            word = "unranked" if entry.rank is None else f"{entry.difference:.3g} →"
            edge = axes.get_yaxis_transform()
            axes.text(0.99, row, word, transform=edge, ha="right", va="center", fontsize=7)
            continue
        points.append((entry.method, entry.difference, row))
        fills.append("white" if entry.leads and is_shared else style.colour(entry.method))
        if math.isfinite(entry.difference_low + entry.difference_high):
            spans.append((entry.method, entry.difference_low, entry.difference_high, row))
    style.bars(axes, spans)
    style.marks(axes, points, facecolors=fills)
    return [0.0, *(x for _, x, _ in points), *(end for each in spans for end in each[1:3])]


def _reference_gap(
    scenario: ScenarioResult, case: CaseResult, metric: MetricInfo, entries: list[Entry]
) -> float | None:
    reference = reference_entry(scenario, case, metric)
    if not (reference and entries and entries[0].rank) or metric.target is not None:
        return None
    gap = reference.mean - entries[0].mean
    if not math.isfinite(gap):
        return None
    return -gap if metric.direction == "higher" else gap


def _log_like(axes: Axes, typical: float, reached: list[float]) -> None:
    linear = 10.0 ** round(math.log10(typical))
    axes.set_xscale("symlog", linthresh=linear)
    low = 1.5 * min(reached) - 0.15 * linear
    high = max(1.5 * max(reached), 1.1 * linear)
    decades = linear * 10.0 ** np.arange(4)
    ticks = [each for each in (*-decades, 0, *decades) if low <= each <= high]
    axes.xaxis.set_major_locator(FixedLocator(ticks))
    axes.xaxis.set_major_formatter(FuncFormatter(tick_text))
    axes.set_xlim(low, high)
    axes.minorticks_off()


def _against_time(scenario: ScenarioResult, ranked: list[list[Entry]], style: Style) -> Figure:
    metric = scenario.metric()
    figure, grid = panels([case.title for case in scenario.cases], "seconds", metric.name)
    guides: list[str] = []
    drawn: set[str] = set()
    for axes, case, entries in zip(grid, scenario.cases, ranked, strict=False):
        shown = [x for x in entries if x.rank and math.isfinite(x.mean) and x.seconds > 0]
        if not shown:
            continue
        drawn.update(each.method for each in shown)
        means = _draw_times(axes, shown, scenario.exact, style)
        if metric.target is not None:
            axes.axhline(metric.target, **style.guide())
            guides = ["target"]
        elif reference := reference_entry(scenario, case, metric):
            axes.axhline(reference.mean, **style.guide())
            guides = [reference.method]
            means.append(reference.mean)
        times = [each.seconds for each in shown]
        axes.set_xlim(min(times) / 2, max(times) * 2.5)
        style.log(axes, "x")
        if metric.target is None and 0 < LOG_RATIO * min(means) < max(means):
            style.log(axes, "y")
    style.legend(figure, [x for x in scenario.methods if x in drawn], guides, linestyle="none")
    return figure


def _draw_times(axes: Axes, entries: list[Entry], exact: bool, style: Style) -> list[float]:
    """Returns the means that are on the scale."""
    ceiling = OFF_SCALE_MEAN * np.median([abs(each.mean) for each in entries]) or math.inf
    edge = axes.get_xaxis_transform()
    on_scale = [each for each in entries if each.mean <= ceiling]
    for entry in entries:
        if entry.mean > ceiling:
            look = style.point(entry.method)
            axes.plot(entry.seconds, 0.97, **look, transform=edge, clip_on=False)
            axes.text(entry.seconds, 0.97, " ↑", transform=edge, va="center", fontsize=7)
            axes.margins(y=0.15)
        elif not exact:
            heights = [entry.mean - 2 * entry.se, entry.mean + 2 * entry.se]
            axes.plot([entry.seconds] * 2, heights, color=style.colour(entry.method), linewidth=0.8)
    style.marks(axes, [(each.method, each.seconds, each.mean) for each in on_scale])
    return [each.mean for each in on_scale]
