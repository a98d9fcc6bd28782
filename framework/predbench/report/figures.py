"""The figures that every task gets."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter

from ..contracts.results import ScenarioResult
from ..contracts.style import MAX_PANELS, Style, panels, tick_text
from ..ranking.cases import rank, reference_entry
from ..ranking.summaries import Entry

OFF_SCALE = 300  # times the typical value; beyond that, a point is shown at its panel's edge


def common_figures(scenario: ScenarioResult, style: Style) -> Iterator[tuple[str, str, Figure]]:
    metric = scenario.metric()
    if metric.ends:
        return
    ranked = [rank(scenario, case, metric) for case in scenario.cases[:MAX_PANELS]]
    if metric.direction != "descriptive" and len(scenario.methods) > 1:
        caption = f"How far each method is behind the leader in {metric.name}"
        caption += (
            "." if scenario.exact else ", with simultaneous 95% intervals. Hollow: tied with it."
        )
        yield "differences", caption, _differences(scenario, ranked, style)
    caption = f"{metric.name} against the method's own time for one evaluation"
    caption += "." if scenario.exact else ", with two standard errors."
    caption += " ↑: off the scale."
    yield "time", caption, _against_time(scenario, ranked, style)


def _differences(scenario: ScenarioResult, ranked: list[list[Entry]], style: Style) -> Figure:
    metric, methods = scenario.metric(), scenario.methods
    titles = [case.title for case in scenario.cases]
    figure, grid = panels(titles, f"{metric.name}: behind the leader", rows=len(methods))
    guides: list[str] = []
    for axes, case, entries in zip(grid, scenario.cases, ranked, strict=False):
        axes.axvline(0, color="0.7", linewidth=0.8, zorder=1)
        gaps = [x.difference for x in entries if 0 < x.difference < math.inf]
        typical = float(np.median(gaps)) if gaps else 0.0
        reached = [0.0]
        for entry in entries:
            row = methods.index(entry.method)
            if entry.rank is None or not entry.difference <= OFF_SCALE * typical:
                word = "unranked" if entry.rank is None else f"{entry.difference:.3g} →"
                edge = axes.get_yaxis_transform()
                axes.text(0.99, row, word, transform=edge, ha="right", va="center", fontsize=7)
                continue
            ends = [entry.difference_low, entry.difference_high]
            if np.isfinite(ends).all():
                axes.plot(ends, [row, row], color=style.colour(entry.method))
                reached += ends
            fill = "white" if entry.difference_low <= 0 else None
            axes.plot(entry.difference, row, **style.point(entry.method), markerfacecolor=fill)
            reached.append(entry.difference)
        reference = reference_entry(scenario, case, metric)
        if (
            reference
            and entries[0].rank
            and metric.target is None
            and math.isfinite(entries[0].mean)
        ):
            sign = -1 if metric.direction == "higher" else 1
            reached.append(sign * (reference.mean - entries[0].mean))
            axes.axvline(reached[-1], **style.guide())
            guides = [reference.method]
        if max(reached) > 10 * typical > 0:  # one poor method would flatten the rest
            linear = 10.0 ** round(math.log10(typical))
            axes.set_xscale("symlog", linthresh=linear)
            decades = linear * 10.0 ** np.arange(4)
            axes.xaxis.set_major_locator(FixedLocator([*-decades, 0, *decades]))
            axes.xaxis.set_major_formatter(FuncFormatter(tick_text))
            axes.set_xlim(1.5 * min(reached) - 0.15 * linear, 1.5 * max(reached))
        else:
            axes.locator_params(axis="x", nbins=4)
        style.rows(axes, methods)
    if guides:
        style.legend(figure, [], guides)
    return figure


def _against_time(scenario: ScenarioResult, ranked: list[list[Entry]], style: Style) -> Figure:
    metric = scenario.metric()
    figure, grid = panels([case.title for case in scenario.cases], "seconds", metric.name)
    guides: list[str] = []
    for axes, case, entries in zip(grid, scenario.cases, ranked, strict=False):
        shown = [x for x in entries if math.isfinite(x.mean) and x.seconds > 0 and not x.failed]
        ceiling = OFF_SCALE / 20 * np.median([abs(x.mean) for x in shown] or [0]) or math.inf
        for entry in (x for x in shown if x.mean > ceiling):
            top: Any = {"transform": axes.get_xaxis_transform(), "clip_on": False}
            axes.plot(entry.seconds, 0.97, **style.point(entry.method) | top)
            axes.text(
                entry.seconds,
                0.97,
                " ↑",
                transform=top["transform"],
                va="center",
                fontsize=7,
            )
            axes.margins(y=0.15)
        times = [x.seconds for x in shown]
        shown = [x for x in shown if x.mean <= ceiling]
        for entry in shown:
            axes.plot(entry.seconds, entry.mean, **style.point(entry.method))
            if not scenario.exact:
                ends = [entry.mean - 2 * entry.se, entry.mean + 2 * entry.se]
                axes.plot(
                    [entry.seconds] * 2, ends, color=style.colour(entry.method), linewidth=0.8
                )
        reference = reference_entry(scenario, case, metric)
        if reference or metric.target is not None:
            line = metric.target if metric.target is not None else reference and reference.mean
            axes.axhline(line or 0, **style.guide())
            guides = ["target" if metric.target is not None else scenario.reference or ""]
        if shown:
            axes.set_xlim(min(times) / 2, max(times) * 2.5)
            style.log(axes, "x")
            means = [entry.mean for entry in shown]
            floor = min([*means, reference.mean] if reference else means)
            if floor > 0 and 8 * min(means) < max(means) and metric.target is None:
                style.log(axes, "y")
    style.legend(figure, scenario.methods, guides, linestyle="none")
    return figure
