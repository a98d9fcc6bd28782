"""Rank the methods of one case, with the uncertainty of doing so.

Every pair of methods is compared on the same replications. The t intervals hold for all pairs at
once (Bonferroni), and so also for a leader that was picked by looking at the data.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..contracts.results import CaseResult, MetricInfo, ScenarioResult
from ..contracts.statuses import MISSING, OK, SECONDS, SKIPPED

LEVEL = 0.95
ROUNDING = 1e-12  # relative differences below this are arithmetic, not merit
NAN = math.nan


class Spread(NamedTuple):
    """A metric with ends: their shares, and the quartiles of what lies between."""

    share_low: float = NAN
    share_high: float = NAN
    q25: float = NAN
    median: float = NAN
    q75: float = NAN


@dataclass
class Entry:
    """One method's line. Differences are signed so that more is worse."""

    method: str
    mean: float = NAN
    se: float = NAN  # for an exact task, the error bound
    rank: int | None = None
    rank_low: int | None = None
    rank_high: int | None = None
    tied: bool = False
    difference: float = NAN
    difference_se: float = NAN
    difference_low: float = NAN
    difference_high: float = NAN
    replications: int = 0
    failed: int = 0
    skipped: int = 0
    undefined: int = 0
    seconds: float = NAN
    spread: Spread = Spread()  # noqa: RUF009
    score: float = 0.0  # the share of the other methods ranked below it; a shared rank counts half


def t_quantile(df: float, comparisons: int) -> float:
    from scipy.special import stdtrit

    return float(-stdtrit(df, (1 - LEVEL) / 2 / max(comparisons, 1)))


def mean_and_se(values: np.ndarray) -> tuple[float, float]:
    if not len(values):
        return NAN, NAN
    with np.errstate(invalid="ignore", over="ignore"):
        mean = float(values.mean())
        if len(values) < 2 or not math.isfinite(mean):
            return mean, NAN
        return mean, float(values.std(ddof=1)) / math.sqrt(len(values))


def spread(values: np.ndarray, ends: tuple[float, float]) -> Spread:
    if not len(values):
        return Spread()
    low, high = values == ends[0], values == ends[1]
    inner = values[~low & ~high]
    quartiles = (
        np.quantile(inner, [0.25, 0.5, 0.75], method="inverted_cdf") if len(inner) else inner
    )
    return Spread(float(low.mean()), float(high.mean()), *map(float, quartiles))


def _shared(scenario: ScenarioResult, case: CaseResult) -> np.ndarray | slice:
    """The replications to use: in an unfinished run, those that every method has."""
    present = (case.status[: len(scenario.methods)] != MISSING).all(axis=0)
    return slice(None) if present.all() or not present.any() else present


def summarise(
    scenario: ScenarioResult, case: CaseResult, metric: MetricInfo, labels: Sequence[str]
) -> list[Entry]:
    """An unranked entry for each of these labels."""
    shared = _shared(scenario, case)
    return [_entry(case, metric, label, shared) for label in labels]


def _entry(case: CaseResult, metric: MetricInfo, label: str, shared: np.ndarray | slice) -> Entry:
    row = case.labels.index(label)
    status = case.status[row, shared]
    good = status == OK
    values = case.values[metric.name][row, shared][good]
    defined = values[~np.isnan(values)]
    entry = Entry(label, replications=len(values), undefined=len(values) - len(defined))
    entry.failed, entry.skipped = int((status > SKIPPED).sum()), int((status == SKIPPED).sum())
    if len(values):
        entry.seconds = float(case.values[SECONDS][row, shared][good].mean())
    if metric.ends:
        entry.spread = spread(defined, metric.ends)
    else:
        entry.mean, entry.se = mean_and_se(defined)
        if metric.name in case.errors and len(defined):
            entry.se = float(case.errors[metric.name][row, 0])
    return entry


def rank(scenario: ScenarioResult, case: CaseResult, metric: MetricInfo) -> list[Entry]:
    """The methods, best first. One that lacks a value on any replication is unranked, last."""
    entries = summarise(scenario, case, metric, scenario.methods)
    if metric.direction == "descriptive" or metric.ends:
        return entries
    values = case.values[metric.name][: len(entries), _shared(scenario, case)]
    whole = [
        row
        for row, each in enumerate(entries)
        if each.replications - each.undefined == values.shape[1] and not math.isnan(each.mean)
    ]
    if not whole:
        return entries
    sign, centre = (-1 if metric.direction == "higher" else 1), metric.target or 0.0
    losses = sign * (values[whole] - centre)
    bounds = None
    if metric.name in case.errors:
        bounds = np.nan_to_num([entries[row].se for row in whole])
    pairs = _Pairs(losses, bounds, metric.direction == "target")
    worse = pairs.low > 0  # [i, j]: i is worse than j
    order = np.argsort(pairs.loss, kind="stable")
    best_ranks, count = 1 + worse.sum(axis=1), len(whole)
    # No rank is above that of a better mean: a method cannot tie for first by being erratic.
    ranks = np.empty(count, int)
    ranks[order] = np.maximum.accumulate(best_ranks[order])
    for i, row in enumerate(whole):
        entry, beaten, leader = entries[row], int(worse[:, i].sum()), order[0]
        entry.rank, entry.rank_low = int(ranks[i]), int(best_ranks[i])
        entry.rank_high = count - beaten
        entry.tied = entry.rank_high > entry.rank_low
        entry.difference = float(pairs.difference[i, leader])
        if i != leader:
            entry.difference_se = float(pairs.se[i, leader])
            entry.difference_low = float(pairs.low[i, leader])
            entry.difference_high = float(pairs.high[i, leader])
        wins = (
            len(entries) - int(np.sum(ranks < ranks[i])) - (int(np.sum(ranks == ranks[i])) + 1) / 2
        )
        entry.score = wins / (len(entries) - 1) if len(entries) > 1 else 1.0
    return [entries[whole[i]] for i in order] + [each for each in entries if each.rank is None]


class _Pairs:
    """The differences in mean loss between all pairs of rows, with simultaneous intervals."""

    def __init__(self, losses: np.ndarray, bounds: np.ndarray | None, absolute: bool) -> None:
        count, replications = losses.shape
        with np.errstate(invalid="ignore", over="ignore"):
            means = losses.mean(axis=1)
        finite = np.isfinite(means)
        self.loss = np.abs(means) if absolute else means
        means, losses = np.where(finite, means, 0), np.where(finite[:, None], losses, 0)
        quantile = 1.0
        if bounds is None and replications > 1 and count > 1:
            quantile = t_quantile(replications - 1, count * (count - 1) // (1 if absolute else 2))

        def interval(sign: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            if bounds is not None:
                se = bounds[:, None] + bounds
            elif replications < 2:
                se = np.full((count, count), np.inf)
            else:
                se = np.zeros((count, count))
                for i, j in zip(*np.triu_indices(count, 1), strict=True):
                    combined = losses[i] + sign * losses[j]
                    se[i, j] = se[j, i] = combined.std(ddof=1) / math.sqrt(replications)
            half = quantile * se + ROUNDING * (np.abs(means[:, None]) + np.abs(means))
            centre = means[:, None] + sign * means
            return centre - half, centre + half, se

        self.low, self.high, self.se = interval(-1)
        if absolute:
            # |a| − |b| is whichever of a − b and a + b is nearer zero, with the sign of their
            # product. It is monotone in each, so its range lies between the corners' values.
            corners = [
                np.sign(d) * np.sign(s) * np.minimum(np.abs(d), np.abs(s))
                for d in (self.low, self.high)
                for s in interval(+1)[:2]
            ]
            self.low, self.high = np.min(corners, axis=0), np.max(corners, axis=0)
        with np.errstate(invalid="ignore"):
            self.difference = np.where(
                self.loss[:, None] == self.loss, 0, self.loss[:, None] - self.loss
            )
        unbounded = ~(finite[:, None] & finite)
        self.low[unbounded] = self.high[unbounded] = self.difference[unbounded]
        self.se[unbounded] = NAN


def largest_paired_se(scenario: ScenarioResult, case: CaseResult) -> float:
    """Of the differences from the leader; of the means where nothing is compared. 0 if exact."""
    if scenario.exact:
        return 0.0
    if case.status.shape[1] < 2:
        return math.inf
    entries = rank(scenario, case, scenario.metric())
    paired = [each.difference_se for each in entries if not math.isnan(each.difference_se)]
    return max(paired or [each.se for each in entries if not math.isnan(each.se)], default=0.0)
