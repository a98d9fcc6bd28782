"""How a selector's α behaves as n grows."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
lazy import pandas as pd

import predbench

RESAMPLES = 2000
FEWEST = 5  # values between the ends, for their median to count
MOST_TABLES = 200
FLAT = 0.1  # a rate below this in size counts as constant
MIXED = 0.1  # the share at the ends, at the largest n, from which the regime is mixed...
CORNER = 0.9  # ...and from which it is a corner


class Rate(NamedTuple):
    """The least-squares line of log median α on log n, over the α strictly between the ends."""

    regime: str
    rate: float
    rate_low: float  # a 95% percentile bootstrap interval
    rate_high: float
    intercept: float
    n: list[float]
    median: list[float]
    share_at_zero: list[float]
    share_at_inf: list[float]


class _Line(NamedTuple):
    rate: float = math.nan
    low: float = math.nan
    high: float = math.nan
    intercept: float = math.nan


def fit_rate(cases: Sequence[predbench.CaseResult], method: str) -> Rate:
    sizes = [case.data["n"] for case in cases]
    alphas = [case.of(method, "alpha") for case in cases]
    inner = [np.sort(each[(each > 0) & (each < math.inf)]) for each in alphas]
    at_zero = [_share(each, 0) for each in alphas]
    at_inf = [_share(each, math.inf) for each in alphas]
    usable = {
        n: between
        for n, between, every in zip(sizes, inner, alphas, strict=True)
        if len(between) and len(between) >= min(FEWEST, len(every))
    }
    line = _line(usable) if len(usable) > 1 else _Line()
    regime = _regime(line, at_zero[-1] + at_inf[-1])
    return Rate(regime, *line, sizes, [*map(_median, inner)], at_zero, at_inf)


def _share(alphas: np.ndarray, end: float) -> float:
    return float(np.mean(alphas == end)) if len(alphas) else math.nan


def _median(ordered: np.ndarray) -> float:
    return float(ordered[(len(ordered) - 1) // 2]) if len(ordered) else math.nan


def _line(ordered_by_n: dict[float, np.ndarray]) -> _Line:
    rng = np.random.default_rng(0)
    medians = []  # for each n, the data's own and then those of the resamples
    for ordered in ordered_by_n.values():
        # A resample's median is the data's quantile at a median of uniforms.
        count = len(ordered)
        middle = (count + 1) // 2
        places = (rng.beta(middle, count + 1 - middle, RESAMPLES) * count).astype(int)
        medians.append(np.append(_median(ordered), ordered[np.minimum(places, count - 1)]))
    slopes, intercepts = np.polyfit(np.log(list(ordered_by_n)), np.log(medians), 1)
    slopes = np.round(slopes, 12) + 0.0  # so that a constant α has the rate 0, and not −0
    low, high = np.quantile(slopes[1:], [0.025, 0.975]).tolist()
    return _Line(float(slopes[0]), low, high, float(intercepts[0]))


def _regime(line: _Line, at_ends: float) -> str:
    if at_ends >= CORNER:
        return "corner"
    if at_ends >= MIXED:
        return "mixed"
    if abs(line.rate) >= FLAT and line.low * line.high > 0:
        return "vanishing" if line.rate < 0 else "growing"
    return "unknown" if math.isnan(line.rate + at_ends) else "constant"


def methods_of(scenario: predbench.ScenarioResult, cases: list[predbench.CaseResult]) -> list[str]:
    """Those that apply to a group of cases, which have one model."""
    return [method for method in scenario.methods if method not in cases[0].left_off]


def growing_cases(
    scenario: predbench.ScenarioResult,
) -> list[tuple[str, list[predbench.CaseResult]]]:
    """The groups of cases in which only n varies, if α was recorded."""
    recorded = scenario.task == "selector" and "alpha" in scenario.metrics
    return [each for each in scenario.series("n") if len(each[1]) > 1] if recorded else []


def regimes(results: predbench.Results) -> pd.DataFrame:
    """A row for each selector and group of cases that differ only in n: its rate and its regime.

    Args:
        results: Of scenarios that record `alpha` and vary n.
    """
    rows = [
        {"scenario": scenario.name, "cases": title, "method": method}
        | fit_rate(cases, method)._asdict()
        for scenario in results.scenarios.values()
        for title, cases in growing_cases(scenario)
        for method in methods_of(scenario, cases)
    ]
    return pd.DataFrame(rows)


def regime_tables(scenario: predbench.ScenarioResult) -> Iterator[predbench.Table]:
    def listed(values: list[float], style: str) -> str:
        return " / ".join("-" if math.isnan(each) else format(each, style) for each in values)

    header = ["method", "regime", "rate in n [95%]", "median between the ends", "at 0", "at ∞"]
    for title, cases in growing_cases(scenario)[:MOST_TABLES]:
        rows = []
        for method in methods_of(scenario, cases):
            fit = fit_rate(cases, method)
            rate = ""
            if not math.isnan(fit.rate):
                rate = f"{fit.rate:z.2f} [{fit.rate_low:z.2f}, {fit.rate_high:z.2f}]"
            shares = [listed(each, ".0%") for each in (fit.share_at_zero, fit.share_at_inf)]
            rows.append([method, fit.regime, rate, listed(fit.median, ".3g"), *shares])
        sizes = " / ".join(str(case.data["n"]) for case in cases)
        heading = ", ".join(filter(None, [f"α at n = {sizes}", title]))
        yield predbench.Table(heading, header, rows, left=2)
