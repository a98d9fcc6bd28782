"""Figures of α, and of how metrics move with n."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedFormatter, FixedLocator

from predbench import CaseResult, ScenarioResult, Style, panels

from .rates import fit_rate, growing_cases, methods_of

LIMITS = ("bvm_tv", "bvm_wasserstein", "mle_gap", "scaled_mean", "scaled_variance")
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
FEWEST_SIZES = 3  # for a figure of rates; a line through two points shows nothing more
SIDE = 0.13  # the share of a panel, at each side, that shows an end of the range of α


def figures(scenario: ScenarioResult, style: Style) -> Iterator[tuple[str, str, Figure]]:
    if "alpha" in scenario.metrics:
        caption = (
            "The chosen α: median, quartiles and the 5% and 95% points of the values between the"
            " ends. The bars at the sides are the shares at 0 and at ∞."
        )
        yield "alpha", caption, _alphas(scenario, style)
    if groups := [each for each in growing_cases(scenario) if len(each[1]) >= FEWEST_SIZES]:
        caption = "The median α between the ends against n, with the fitted line and its rate."
        yield "rates", caption, _rates(scenario, groups, style)
    limits = [name for name in scenario.metrics if name in LIMITS]
    if limits and any(len(cases) > 1 for _, cases in scenario.series("n")):
        yield "limits", "Means against n.", _limits(scenario, limits, style)
    if gaps := [name for name in scenario.metrics if name.startswith("coefficient_gap[")]:
        caption = (
            "Posterior means less the pseudo-true, or full-data, coefficient; quantiles as for α."
        )
        yield "coefficients", caption, _coefficients(scenario, gaps, style)


def _boxes(
    axes: Axes, methods: Sequence[str], values: Sequence[np.ndarray], style: Style
) -> list[float]:
    """A row for each method and its values. Returns the whiskers' ends."""
    whiskers = []
    boxes = []
    medians = []
    for row, (method, own) in enumerate(zip(methods, values, strict=True)):
        if len(own):
            low, first, median, third, high = np.quantile(own, QUANTILES, method="inverted_cdf")
            whiskers.append((method, low, high, row))
            boxes.append((method, first, third, row))
            medians.append((method, median, row))
    style.bars(axes, whiskers, linewidths=0.8)
    style.bars(axes, boxes, linewidths=3)
    style.marks(axes, medians, size=5.5, edgecolors="white", linewidths=0.4)
    return [end for each in whiskers for end in each[1:3]]


def _alphas(scenario: ScenarioResult, style: Style) -> Figure:
    methods = scenario.methods
    figure, grid = panels([case.title for case in scenario.cases], "α", rows=len(methods))
    extremes: list[float] = []
    for axes, case in zip(grid, scenario.cases, strict=False):
        alphas = [case.of(method, "alpha") for method in methods]
        logs = [np.log10(each[(each > 0) & (each < math.inf)]) for each in alphas]
        extremes += _boxes(axes, methods, logs, style)
        _shares_at_ends(axes, methods, alphas, style)
        style.rows(axes, methods)
    for axes in grid:
        _axis_with_ends(axes, min(extremes, default=-1) - 0.3, max(extremes, default=1) + 0.3)
    return figure


def _shares_at_ends(
    axes: Axes, methods: Sequence[str], alphas: Sequence[np.ndarray], style: Style
) -> None:
    across = axes.get_yaxis_transform()  # x as a share of the panel
    bars = []
    for row, (method, own) in enumerate(zip(methods, alphas, strict=True)):
        for end, edge, align in ((0, 0, "left"), (math.inf, 1, "right")):
            if end in own:
                share = float(np.mean(own == end))
                bars.append((method, edge, abs(edge - SIDE * share), row))
                text = f"{share:.0%}" if share >= 0.01 else "<1%"
                axes.text(edge, row, text, transform=across, ha=align, va="center", fontsize=6)
    style.bars(axes, bars, transform=across, linewidths=8, alpha=0.45)


def _axis_with_ends(axes: Axes, low: float, high: float) -> None:
    """For log₁₀ α from `low` to `high`, with a strip at each side for 0 and for ∞."""
    strip = (high - low) * SIDE / (1 - 2 * SIDE)
    stride = math.ceil((high - low) / 4)
    clear_of_strips = range(math.ceil(low + strip / 3), math.floor(high - strip / 3) + 1)
    powers = [k for k in clear_of_strips if k % stride == 0]
    names = [f"{10.0**k:g}" if abs(k) < 3 else f"1e{k}" for k in powers]
    axes.set_xlim(low - strip, high + strip)
    axes.xaxis.set_major_locator(FixedLocator([low - strip / 2, *powers, high + strip / 2]))
    axes.xaxis.set_major_formatter(FixedFormatter(["0", *names, "∞"]))
    for edge in (low, high):
        axes.axvline(edge, color="0.7", linewidth=0.6)


def _rates(
    scenario: ScenarioResult, groups: list[tuple[str, list[CaseResult]]], style: Style
) -> Figure:
    figure, grid = panels([title for title, _ in groups], "n", "median α")
    figure.set_figheight(figure.get_figheight() + 0.8)
    for axes, (_, cases) in zip(grid, groups, strict=False):
        lines = []
        points = []
        for method in methods_of(scenario, cases):
            fit = fit_rate(cases, method)
            points += [(method, n, y) for n, y in zip(fit.n, fit.median, strict=True) if y > 0]
            if not math.isnan(fit.rate):
                line = np.exp(fit.intercept + fit.rate * np.log(fit.n))
                axes.plot(fit.n, line, **style.line(method))
                lines.append((line[-1], method, fit.rate))
        style.marks(axes, points)
        if lines:
            style.log(axes, "x")
            style.log(axes, "y")
        panel = axes.transAxes
        for place, (_, method, rate) in enumerate(sorted(lines)):  # as the lines' right ends lie
            height = (place + 0.5) / len(lines)
            axes.plot(1.03, height, transform=panel, clip_on=False, **style.point(method))
            axes.text(1.06, height, f"{rate:+z.2f}", transform=panel, va="center", fontsize=7)
    style.legend(figure, scenario.methods)
    return figure


def _limits(scenario: ScenarioResult, metrics: list[str], style: Style) -> Figure:
    shown = [(metric, *group) for group in scenario.series("n") for metric in metrics]
    figure, grid = panels([", ".join(filter(None, each[:2])) for each in shown], "n")
    for axes, (metric, _, cases) in zip(grid, shown, strict=False):
        sizes = [case.data["n"] for case in cases]
        for method in methods_of(scenario, cases):
            means = np.array([case.of(method, metric).mean() for case in cases])
            positive = np.where(means > 0, means, np.nan)
            axes.plot(sizes, positive, **style.point(method) | style.line(method))
        if any(np.isfinite(line.get_ydata()).any() for line in axes.lines):
            style.log(axes, "x")
            style.log(axes, "y")
    style.legend(figure, scenario.methods)
    return figure


def _coefficients(scenario: ScenarioResult, metrics: list[str], style: Style) -> Figure:
    shown = [(metric, case) for case in scenario.cases for metric in metrics]
    titles = [
        ", ".join(filter(None, [metric.partition("[")[2][:-1], case.title]))
        for metric, case in shown
    ]
    figure, grid = panels(titles, "gap", rows=len(scenario.methods))
    for axes, (metric, case) in zip(grid, shown, strict=False):
        axes.axvline(0, **style.guide())
        values = [case.of(method, metric) for method in scenario.methods]
        _boxes(axes, scenario.methods, [each[~np.isnan(each)] for each in values], style)
        style.rows(axes, scenario.methods)
    return figure
