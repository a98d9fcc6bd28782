"""What differs between two runs beyond noise."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..api.results import Results, load
from ..contracts.errors import InputError
from ..contracts.results import CaseResult, MetricInfo
from ..contracts.statuses import OK, SECONDS
from ..contracts.tables import Table, rounded
from .cases import mean_and_se, spread, t_quantile

if TYPE_CHECKING:
    import pandas as pd

ROUNDING = 1e-8  # relative changes below this come from another machine's arithmetic
FAILURES = "failure rate"


class Contrast(NamedTuple):
    before: float
    after: float
    difference: float
    se: float
    df: float  # 0 for exact values, whose `se` is a bound


def compare(before: str | Path | Results, after: str | Path | Results) -> pd.DataFrame:
    """A row for each case, method and metric of both runs, with a `verdict`.

    The verdict is `same`, `better`, `worse` or `changed`; or `removed` or `added` for what only one
    run has. Between runs that differ only by noise, the chance of any change is at most 5%.
    """
    import pandas as pd

    return pd.DataFrame(changes(before, after))


def changes(before: str | Path | Results, after: str | Path | Results) -> list[dict[str, Any]]:
    old, new = (
        {
            (scenario.name, case.key, method): (scenario, case)
            for scenario in (each if isinstance(each, Results) else load(each)).scenarios.values()
            for case in scenario.cases
            for method in scenario.methods
        }
        for each in (before, after)
    )
    compared, alone = [], []
    for key, (scenario, case) in (old | new).items():
        place = {"scenario": key[0], "case": case.title, "method": key[2]}
        if key not in old or key not in new:
            alone.append(place | {"metric": "", "verdict": "added" if key in new else "removed"})
            continue
        names = [
            name for name in scenario.metrics if name in old[key][0].metrics and name != SECONDS
        ]
        for metric in [MetricInfo(FAILURES), *map(scenario.metric, names)]:
            if contrast := _contrast(old[key][1], case, key[2], metric, scenario.exact):
                compared.append((place, metric, contrast))
    if not compared:
        raise InputError("the two runs have no scenario, case and method in common")
    tests = sum(contrast.se > 0 and contrast.df > 0 for _, _, contrast in compared)
    found = []
    for place, metric, (first, second, difference, se, df) in compared:
        size = sum(abs(each) for each in (first, second) if math.isfinite(each))
        noise = se * (t_quantile(df, tests) if df and se > 0 else 1) + ROUNDING * size
        verdict = _verdict(metric, first, second) if abs(difference) > noise else "same"
        numbers = {"before": first, "after": second, "difference": difference, "noise": noise}
        found.append(place | {"metric": metric.name, **numbers, "verdict": verdict})
    return found + alone


def _contrast(
    old: CaseResult, new: CaseResult, method: str, metric: MetricInfo, exact: bool
) -> Contrast | None:
    series, bound = [], 0.0
    for case in (old, new):
        row = case.labels.index(method)
        if metric.name == FAILURES:
            series.append(np.where(case.status[row] < OK, np.nan, case.status[row] > OK))
        else:
            series.append(case.values[metric.name][row])
            bound += np.nan_to_num(case.errors[metric.name][row, 0]) if exact else 0
    defined = [each[~np.isnan(each)] for each in series]
    if not all(map(len, defined)):
        return None
    first, second = (mean_and_se(each)[0] for each in defined)
    if metric.ends:  # never a mean: compare on a bounded scale, and show the medians
        first, second = (float(np.quantile(each, 0.5, method="inverted_cdf")) for each in defined)
        scale = spread(np.abs(np.concatenate(defined)), metric.ends).median
        series = [np.arctan(each / (scale if scale > 0 else 1)) for each in series]
        defined = [each[~np.isnan(each)] for each in series]
    elif exact or not math.isfinite(first + second):
        return Contrast(first, second, 0.0 if first == second else second - first, float(bound), 0)
    if old.seed == new.seed and old.files == new.files:  # the same data: pair the replications
        count = min(map(len, series))
        paired = series[1][:count] - series[0][:count]
        paired = paired[~np.isnan(paired)]
        difference, se = mean_and_se(paired)
        if metric.name == FAILURES:  # on the same data, one more failure is no noise
            se = 0.0
        return Contrast(first, second, difference, se, len(paired) - 1)
    (a, se_a), (b, se_b) = map(mean_and_se, defined)
    return Contrast(first, second, b - a, math.hypot(se_a, se_b), min(map(len, defined)) - 1)


def _verdict(metric: MetricInfo, before: float, after: float) -> str:
    if metric.direction == "descriptive":
        return "changed"
    if metric.target is not None:
        before, after = abs(before - metric.target), abs(after - metric.target)
    return "better" if (after > before) == (metric.direction == "higher") else "worse"


def changes_table(found: list[dict[str, Any]]) -> Table:
    moved = [each for each in found if each["verdict"] != "same"]
    words = ["scenario", "case", "method", "metric", "verdict"]
    rows = [
        [each[key] for key in words]
        + [rounded(each.get(key, math.nan), digits=6) for key in ("before", "after")]
        for each in moved
    ]
    title = f"{len(moved):,} changes beyond noise in {len(found):,} comparisons"
    return Table(title, [*words, "before", "after"], rows, left=5)
