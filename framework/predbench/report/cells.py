"""A leaderboard's entries as text."""

import math

from ..contracts.results import MetricInfo
from ..contracts.rounding import rounded, with_error
from ..ranking.pairs import ROUNDING
from ..ranking.summaries import Entry

EXACT_DIGITS = 6
FRAGILE = "!"
FRAGILE_NOTE = (
    f"{FRAGILE} marks a mean that rests on a few extreme replications; its error may be far larger."
)


def value(entry: Entry, metric: MetricInfo, exact: bool) -> str:
    if metric.ends:
        return _spread(entry, metric.ends)
    if exact and not entry.se > 10.0**-EXACT_DIGITS * abs(entry.mean):
        return rounded(entry.mean, digits=EXACT_DIGITS)
    return with_error(entry.mean, entry.se) + f" {FRAGILE}" * entry.fragile


def _spread(entry: Entry, ends: tuple[float, float]) -> str:
    low, high, q25, median, q75 = entry.spread
    parts = [] if math.isnan(median) else [f"{median:.3g} [{q25:.3g}, {q75:.3g}]"]
    for share, end in zip((low, high), ends, strict=True):
        if share > 0:
            parts.append(f"{percent(share)} at {end:g}")
    return "; ".join(parts)


def percent(share: float) -> str:
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def difference(entry: Entry, exact: bool) -> str:
    """Empty for the leader, and for a method without a rank."""
    if entry.rank is None or math.isnan(entry.difference_low):
        return ""
    if exact or not math.isfinite(entry.difference_se):
        return rounded(entry.difference, digits=3)
    if entry.difference_se <= ROUNDING * abs(entry.mean):
        return "0" if entry.difference_low <= 0 else rounded(entry.difference)
    numbers = (entry.difference, entry.difference_low, entry.difference_high)
    return "{} [{}, {}]".format(*(rounded(each, entry.difference_se) for each in numbers))


def rank(entry: Entry) -> str:
    return f"{entry.rank or '-'}{'=' * entry.tied}"


def problems(entry: Entry) -> str:
    if not entry.evaluations:
        return "not run"
    counts = {"failed": entry.failed, "skipped": entry.skipped, "undefined": entry.undefined}
    return ", ".join(f"{count} {word}" for word, count in counts.items() if count)


def heading(metric: MetricInfo) -> str:
    return f"{metric.name}: median [quartiles]; ends" if metric.ends else metric.name


def aim(metric: MetricInfo) -> str:
    if not metric.ranks:
        return "not ranked"
    if metric.target is not None:
        return f"closest to {metric.target:g} is best"
    return f"{metric.direction} is better"
