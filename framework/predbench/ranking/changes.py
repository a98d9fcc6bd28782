"""What differs between two runs beyond noise."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..contracts.errors import InputError
from ..contracts.results import CaseResult, MetricInfo, ScenarioResult
from ..contracts.signatures import agree
from ..contracts.statuses import MISSING, OK, SECONDS, SKIPPED
from .pairs import t_quantile
from .summaries import mean_and_se, spread

ROUNDING = 1e-8  # relative changes below this come from another machine's arithmetic
DRASTIC = 100  # a factor that no change of random numbers explains, on one dataset
FAILURES = "failure rate"
SKIPS = "skip rate"
CHANGED = ("better", "worse", "changed")  # the verdicts on what both runs hold


class Change(NamedTuple):
    scenario: str
    case: str
    method: str
    metric: str
    before: float = math.nan
    after: float = math.nan
    difference: float = math.nan
    noise: float = math.nan
    verdict: str = "same"


class _Contrast(NamedTuple):
    metric: MetricInfo
    before: float
    after: float
    difference: float
    se: float
    df: int  # 0 if `se` is a bound, and not a standard error
    is_drastic: bool = False  # on some dataset, whatever the mean does


_Place = tuple[str, str, str]  # the scenario's name, the case's key and the method's label
_Places = dict[_Place, tuple[ScenarioResult, CaseResult]]


def changes(before: Iterable[ScenarioResult], after: Iterable[ScenarioResult]) -> list[Change]:
    old = _places(before)
    new = _places(after)
    compared = []
    alone = []
    for key, (_, case) in (old | new).items():
        name, _, method = key
        if key in old and key in new:
            contrasts = _contrasts(*old[key], *new[key], method)
            compared += [((name, case.title, method), each) for each in contrasts]
        else:
            verdict = "added" if key in new else "removed"
            alone.append(Change(name, case.title, method, "", verdict=verdict))
    alone += _metrics_alone(old, new)
    if not compared:
        raise InputError("the two runs have no scenario, case and method in common")
    tests = sum(each.se > 0 and each.df > 0 for _, each in compared)
    return [_judged(place, each, tests) for place, each in compared] + alone


def _places(scenarios: Iterable[ScenarioResult]) -> _Places:
    return {
        (scenario.name, case.key, method): (scenario, case)
        for scenario in scenarios
        for case in scenario.cases
        for method in scenario.methods
        if case.has(method)
    }


def _metrics_alone(old: _Places, new: _Places) -> list[Change]:
    """Those that only one run has of a scenario that both hold."""
    before, after = (
        {scenario.name: scenario.metrics for scenario, _ in each.values()} for each in (old, new)
    )
    return [
        Change(name, "", "", metric, verdict="added" if metric in after[name] else "removed")
        for name in before
        if name in after
        for metric in sorted((before[name].keys() ^ after[name].keys()) - {SECONDS})
    ]


def _judged(place: tuple[str, str, str], contrast: _Contrast, tests: int) -> Change:
    metric, before, after, difference, se, df, is_drastic = contrast
    sizes = (1.0,) if metric.ends else (before, after)  # with ends, it is on a bounded scale
    size = sum(abs(each) for each in sizes if math.isfinite(each))
    noise = ROUNDING * size + se * (float(t_quantile(df, tests)) if df and se > 0 else 1)
    if abs(difference) > noise:
        verdict = _direction(contrast)
    elif is_drastic:
        verdict = "changed"
    elif math.isnan(se) and abs(difference) > ROUNDING * size:  # one dataset, unlike the other's
        verdict = "untested"
    else:
        verdict = "same"
    if metric.ends:  # that scale would mean nothing to a reader
        difference = _difference(before, after)
        noise = math.nan
    return Change(*place, metric.name, before, after, difference, noise, verdict)


def _difference(before: float, after: float) -> float:
    return 0.0 if before == after else after - before


def _direction(contrast: _Contrast) -> str:
    metric = contrast.metric
    rise = contrast.difference
    if metric.target is not None:
        rise = abs(contrast.after - metric.target) - abs(contrast.before - metric.target)
    if metric.direction == "descriptive" or not rise:
        return "changed"
    return "better" if (rise > 0) == (metric.direction == "higher") else "worse"


def _contrasts(
    old_scenario: ScenarioResult,
    old: CaseResult,
    scenario: ScenarioResult,
    new: CaseResult,
    method: str,
) -> Iterator[_Contrast]:
    same_data = agree(old.datasets, new.datasets)
    if same_data is None:
        same_data = (old.seed, old.files) == (new.seed, new.files)
    paired = same_data or scenario.exact
    sides = [(case, case.labels.index(method)) for case in (old, new)]

    statuses = [case.status[row] for case, row in sides]
    yield from _rate(
        FAILURES, [np.where(x == MISSING, np.nan, x > SKIPPED) for x in statuses], paired
    )
    if any((each == SKIPPED).any() for each in statuses):
        skips = [np.where(x == MISSING, np.nan, x == SKIPPED) for x in statuses]
        yield from _rate(SKIPS, skips, paired)
    for name, metric in scenario.metrics.items():
        if name == SECONDS or name not in old_scenario.metrics:
            continue
        values = [case.values[name][row] for case, row in sides]
        undefined = [
            np.where(
                (case.status[row] == OK) & (case.outcomes(name).status[row] != MISSING),
                np.isnan(case.values[name][row]),
                np.nan,
            )
            for case, row in sides
        ]
        if any(np.nansum(each) for each in undefined):
            yield from _rate(f"{name}: undefined rate", undefined, paired)
        bound = None
        if scenario.exact:
            bound = sum(float(np.nan_to_num(case.errors[name][row, 0])) for case, row in sides)
        yield from _values(metric, values, paired, bound)


def _defined(series: list[np.ndarray], paired: bool) -> list[np.ndarray]:
    """Both sides' values without NaN. If paired, of the replications where both have one."""
    if not paired:
        return [each[~np.isnan(each)] for each in series]
    first, second = (each[: min(map(len, series))] for each in series)
    both = ~np.isnan(first) & ~np.isnan(second)
    return [first[both], second[both]]


def _rate(name: str, series: list[np.ndarray], paired: bool) -> Iterator[_Contrast]:
    """On the same data, one more failure is no noise. Nor is a change from none to all."""
    first, second = _defined(series, paired)
    if len(first) and len(second):
        before = float(first.mean())
        after = float(second.mean())
        if paired or abs(after - before) == 1:
            yield _Contrast(MetricInfo(name), before, after, after - before, 0.0, 0)
        else:
            yield _unpaired(MetricInfo(name), before, after, first, second)


def _values(
    metric: MetricInfo, series: list[np.ndarray], paired: bool, bound: float | None
) -> Iterator[_Contrast]:
    first, second = _defined(series, paired)
    if not (len(first) and len(second)):
        return
    if metric.ends:  # never a mean: compare on a bounded scale, and show the medians
        before, after = (float(np.quantile(x, 0.5, method="inverted_cdf")) for x in (first, second))
        scale = spread(np.abs(np.concatenate([first, second])), metric.ends).median
        first, second = (np.arctan(x / (scale if scale > 0 else 1)) for x in (first, second))
    else:
        before, after = (mean_and_se(each)[0] for each in (first, second))
        if bound is not None:
            yield _Contrast(metric, before, after, _difference(before, after), bound, 0)
            return
        infinite = sum(not math.isfinite(each) for each in (before, after))
        if infinite:
            # On other data, one rare infinite value may be chance; only its rate can tell.
            if paired or infinite == 2:
                yield _Contrast(metric, before, after, _difference(before, after), 0.0, 0)
            if not paired or infinite == 2:
                yield from _behind_infinite_means(metric, [first, second], paired)
            return
    if not paired:
        yield _unpaired(metric, before, after, first, second)
        return
    difference, se = mean_and_se(second - first)
    is_drastic = _is_drastic(first, second, ratios_count=not metric.ends)
    yield _Contrast(metric, before, after, difference, se, len(first) - 1, is_drastic)


def _behind_infinite_means(
    metric: MetricInfo, series: list[np.ndarray], paired: bool
) -> Iterator[_Contrast]:
    """How many values are infinite, and the others."""
    for each in _rate(f"{metric.name}: infinite rate", [1.0 * np.isinf(x) for x in series], paired):
        yield each._replace(metric=MetricInfo(each.metric.name, "descriptive"))
    finite = [np.where(np.isinf(each), np.nan, each) for each in series]
    renamed = MetricInfo(f"{metric.name}: finite values", metric.direction, metric.target)
    yield from _values(renamed, finite, paired, None)


def _unpaired(
    metric: MetricInfo, before: float, after: float, first: np.ndarray, second: np.ndarray
) -> _Contrast:
    """With Welch's standard error, or with that of no change if it is larger.

    A small sample of a skewed metric, such as coverage, often shows far too little spread.
    """
    old_mean, old_se = mean_and_se(first)
    new_mean, new_se = mean_and_se(second)
    sizes = (len(first), len(second))
    residuals = np.concatenate([first - old_mean, second - new_mean])
    pooled_se = mean_and_se(residuals)[1] * sum(sizes) / math.sqrt(math.prod(sizes))
    if np.isin(first, (0, 1)).all() and np.isin(second, (0, 1)).all():  # see `is_rate`
        old_se = max(old_se, 1 / len(first))
        new_se = max(new_se, 1 / len(second))
    se = max(math.hypot(old_se, new_se), pooled_se)
    return _Contrast(metric, before, after, new_mean - old_mean, se, min(sizes) - 1)


def _is_drastic(first: np.ndarray, second: np.ndarray, ratios_count: bool) -> bool:
    """Changes that a t test cannot see: it has one dataset, or one outlier swells its variance."""
    gaps = np.abs(second - first)
    larger = np.maximum(np.abs(first), np.abs(second))
    smaller = np.minimum(np.abs(first), np.abs(second))
    if len(gaps) == 1:
        return bool(gaps[0] > ROUNDING * larger[0])
    leaps = (larger > DRASTIC * smaller) & (smaller > 0) & (gaps > ROUNDING * np.median(larger))
    stands_out = gaps > DRASTIC * np.median(gaps)
    return ratios_count and bool(leaps.all() or (leaps & stands_out).any())
