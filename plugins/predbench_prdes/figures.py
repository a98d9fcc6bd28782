"""Risk curves and priors."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from predbench import CaseResult, ScenarioResult, Style, panels

from .curves import BOUND

FEW_METHODS = 3  # with up to so many, atoms are also lines across the panel
MANY_ATOMS = 30  # more than this get smaller markers
RUG_ROW = 0.03  # the height of one method's row of atoms, as a share of the panel's
FEWEST_DECADES = 3  # of mass, on a prior's axis


def figures(scenario: ScenarioResult, style: Style) -> Iterator[tuple[str, str, Figure]]:
    details = [each for case in scenario.cases for each in case.details.values()]
    titles, cases = _distinct(scenario)
    if details:
        caption = (
            "Risk curves, cut off above. The marks below are the priors' atoms. The lower bound"
            " is on l0_risk, which is a curve's peak plus its weighted risk at 0."
        )
        yield "risk", caption, _risks(scenario, titles, cases, style)
    if any(each["atoms"] or "log_slab" in each for each in details):
        caption = "The priors for θ > 0: each atom's mass, or a continuous slab's density."
        yield "priors", caption, _priors(scenario, titles, cases, style)


def _distinct(scenario: ScenarioResult) -> tuple[list[str], list[CaseResult]]:
    """Cases with the same curves share a panel, under what their titles have in common."""
    cases: list[CaseResult] = []
    parts: list[list[str]] = []
    for case in scenario.cases:
        own = case.title.split(", ")
        known = [each.details for each in cases]
        if case.details and case.details in known:
            place = known.index(case.details)
            parts[place] = [each for each in parts[place] if each in own]
        else:
            cases.append(case)
            parts.append(own)
    return [", ".join(each) for each in parts], cases


def _risks(
    scenario: ScenarioResult, titles: list[str], cases: list[CaseResult], style: Style
) -> Figure:
    figure, grid = panels(titles, "θ", "KL risk")
    figure.set_figheight(1.25 * figure.get_figheight())  # room for the rows of atoms
    guides: dict[str, float] = {}
    for axes, case in zip(grid, cases, strict=False):
        if not case.details:
            continue
        levels = _levels(case)
        guides |= levels
        for kind, level in enumerate(levels.values()):
            axes.axhline(level, **style.guide(kind))
        for method, detail in case.details.items():
            axes.plot(detail["theta"], detail["risk"], **style.line(method), linewidth=1)
        top = _top(case, max(levels.values()))
        _draw_atoms(axes, case, style, top, across=len(scenario.methods) <= FEW_METHODS)
        ticks = [tick for tick in axes.yaxis.get_majorticklocs() if 0 <= tick <= top]
        axes.yaxis.set_major_locator(FixedLocator(ticks))
        axes.margins(x=0)
    style.legend(figure, scenario.methods, list(guides), marker="none")
    return figure


def _levels(case: CaseResult) -> dict[str, float]:
    """The horizontal lines of a panel, by name."""
    some_detail = next(iter(case.details.values()))
    levels = {"asymptotic minimax risk": some_detail["asymptotic_risk"]}
    if "l0_risk" in case.values:
        for bound in case.of(BOUND, "l0_risk"):
            levels[BOUND] = bound
    return levels


def _top(case: CaseResult, level: float) -> float:
    """A height that shows the lines and the best curve, and cuts off curves far above them."""
    peaks = [max(each["risk"]) for each in case.details.values()]
    cut_off = max(1.6 * level, min(peaks))
    if not math.isfinite(cut_off):
        return 2 * level
    return 1.08 * max(level, min(max(peaks), cut_off))


def _draw_atoms(axes: Axes, case: CaseResult, style: Style, top: float, across: bool) -> None:
    """Mark each prior's atoms in a row below zero, and fit the axis to them."""
    methods = [method for method, detail in case.details.items() if detail["atoms"]]
    for row, method in enumerate(methods, 1):
        atoms = case.details[method]["atoms"]
        colour = style.colour(method)
        axes.plot(atoms, [-RUG_ROW * top * row] * len(atoms), "|", color=colour, markersize=3)
        if across:
            axes.vlines(atoms, 0, top, color=colour, linewidth=0.5, alpha=0.4)
    axes.set_ylim(-RUG_ROW * top * (len(methods) + 1), top)


def _priors(
    scenario: ScenarioResult, titles: list[str], cases: list[CaseResult], style: Style
) -> Figure:
    figure, grid = panels(titles, "θ", "log₁₀ mass")
    drawn = set()
    for axes, case in zip(grid, cases, strict=False):
        heights = []
        for method, detail in case.details.items():
            if detail["atoms"]:
                masses = np.divide(detail["log_masses"], math.log(10))
                size = 2 if len(masses) > MANY_ATOMS else 4
                look = style.point(method)
                axes.plot(detail["atoms"], masses, **look, markersize=size, fillstyle="none")
                heights += masses.tolist()
                drawn.add(method)
            if "log_slab" in detail:
                densities = np.divide(detail["log_slab"][1:], math.log(10))
                axes.plot(detail["theta"][1:], densities, **style.line(method))
                heights.append(densities.max())  # a slab that ends would pull the axis far down
                drawn.add(method)
        if heights:
            high = max(heights)
            low = min(*heights, high - FEWEST_DECADES)
            margin = 0.05 * (high - low)
            axes.set_ylim(low - margin, high + margin)
        axes.set_xlim(left=0)
    style.legend(figure, [each for each in scenario.methods if each in drawn], fillstyle="none")
    return figure
