"""The differences in mean loss between all pairs of methods, with simultaneous intervals.

A pair is compared on the replications that both have. The t intervals hold for all pairs at once
(Bonferroni), and so also for a leader that was picked by looking at the data.
"""

import math
from functools import lru_cache, reduce
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy import ndarray
lazy from scipy.special import stdtrit

from .summaries import lengths

LEVEL = 0.95
ROUNDING = 1e-12  # relative differences below this are arithmetic, not merit
BATCHES = 500  # replications are resampled in at most so many groups, which bounds the cost
KEPT_WEIGHTS = 256  # for as many cases, at up to 200 kB each


def t_quantile(df: float | ndarray, comparisons: int) -> ndarray:
    if np.ndim(df) and np.ptp(df) == 0:  # as a rule, all pairs share all the replications
        df = np.max(df)
    return -stdtrit(df, (1 - LEVEL) / 2 / max(comparisons, 1))


class _Combined(NamedTuple):
    """For each pair [i, j], of lossᵢ − lossⱼ or of their sum."""

    mean: ndarray
    se: ndarray
    half_width: ndarray


class Pairs:
    """`losses` has a row for each method, with NaN where it lacks a replication.

    `bounds` are the error bounds of exact values. If `absolute`, it is a mean's size that counts.
    `rate` says that the losses are of a yes-or-no metric: see `is_rate`.
    """

    def __init__(self, losses: ndarray, bounds: ndarray | None, absolute: bool, rate: bool) -> None:
        self.present = ~np.isnan(losses)
        self.bounds = bounds
        self.absolute = absolute
        self.rate = rate
        with np.errstate(invalid="ignore", over="ignore"):
            self.means = losses.mean(axis=1, where=self.present)
        self.finite = np.isfinite(self.means)
        self._infinities = self._shared_infinities(losses)
        self._finite_pairs = (self._infinities == 0) & (self._infinities.T == 0)
        counts_somewhere = (self._infinities == 0).any(axis=1, keepdims=True)
        self.losses = np.where(np.isfinite(losses) & counts_somewhere, losses, 0)
        self.gaps = self._combined(-1)
        self.sums = self._combined(+1) if absolute else self.gaps
        self.low = self._lower_ends(self.gaps.mean, self.sums.mean)
        self.high = 0 - self.low.T
        self.difference = self._with_infinities(self._gap(self.gaps.mean, self.sums.mean))
        self.se = np.where(self._finite_pairs, self.gaps.se, math.nan)
        self._anchors = self._closest_anchors()
        self.loss = self._comparable(self.means, self.gaps.mean)
        # A pair's few replications do not overrule differences that are better known.
        if not self.present.all():
            is_ahead = self.loss[:, None] < self.loss
            self.low[is_ahead & (self.low > 0)] = 0
            self.high[is_ahead.T & (self.high < 0)] = 0
        self._resampled_ranks: dict[tuple[int, str], ndarray] = {}

    def _shared_infinities(self, losses: ndarray) -> ndarray:
        """For each pair [i, j]: i's mean on the replications that j has, if infinite; else 0."""
        found = np.zeros((len(losses), len(losses)))
        for i in np.flatnonzero(~self.finite):
            with np.errstate(over="ignore"):
                totals = np.where(self.present[i] & self.present, losses[i], 0).sum(axis=1)
            found[i, np.isinf(totals)] = self.means[i]
        return found

    def _combined(self, sign: int) -> _Combined:
        count = len(self.losses)
        mean = np.zeros((count, count))
        length = np.zeros((count, count))  # of the values about their mean
        shared = self.present @ self.present.T.astype(float)
        combine = np.add if sign > 0 else np.subtract
        is_whole = self.present.all()
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            for i in range(count):
                values = combine(self.losses[i], self.losses[i:])
                absent = [] if is_whole else ~(self.present[i] & self.present[i:])
                values[absent] = 0
                mean[i, i:] = values.sum(axis=1) / np.maximum(shared[i, i:], 1)
                values -= mean[i, i:, None]
                values[absent] = 0
                length[i, i:] = length[i:, i] = lengths(values)
            se = length / np.sqrt(shared * (shared - 1))
        se[np.isnan(se)] = np.inf  # with under two replications, or values that overflow
        mean = np.nan_to_num(mean)
        mean += sign * np.triu(mean, 1).T
        if self.bounds is not None:
            se = margin = self.bounds[:, None] + self.bounds
        else:
            if self.rate:
                se = np.maximum(se, 1 / np.maximum(shared, 1))
            comparisons = count * (count - 1) // (1 if self.absolute else 2)
            margin = se * t_quantile(np.maximum(shared - 1, 1), comparisons)
        sizes = np.abs(np.where(self.finite, self.means, 0))
        return _Combined(mean, se, margin + ROUNDING * (sizes[:, None] + sizes))

    def _gap(self, gaps: ndarray, sums: ndarray) -> ndarray:
        """|a| − |b| is whichever of a − b and a + b is nearer zero, with their product's sign."""
        if not self.absolute:
            return gaps
        return np.sign(gaps) * np.sign(sums) * np.minimum(np.abs(gaps), np.abs(sums))

    def _lower_ends(self, gaps: ndarray, sums: ndarray) -> ndarray:
        """Of the intervals. The gap is monotone in each argument, so it is least at a corner."""
        if not self.absolute:
            return self._with_infinities(gaps - self.gaps.half_width)
        gap_ends = gaps - self.gaps.half_width, gaps + self.gaps.half_width
        sum_ends = sums - self.sums.half_width, sums + self.sums.half_width
        corners = (self._gap(*corner) for corner in product(gap_ends, sum_ends))
        return self._with_infinities(reduce(np.minimum, corners))

    def _with_infinities(self, gaps: ndarray) -> ndarray:
        """An infinite mean is infinitely far from a finite one, and ties with its like."""
        if self.finite.all():
            return gaps
        means = np.abs(self._infinities) if self.absolute else self._infinities
        with np.errstate(invalid="ignore"):
            plain = np.where(means == means.T, 0, means - means.T)
        return np.where(self._finite_pairs, gaps, plain)

    def _closest_anchors(self) -> list[tuple[int, int]]:
        """Each method, with the one before it to which its difference is best known.

        They come by falling numbers of replications. The first needs no anchor, and is left out.
        """
        counts = self.present.sum(axis=1) * self.finite
        if self.present.all() or not counts.any():
            return []
        placed = [int(counts.argmax())]
        counts[placed] = 0
        anchors = []
        while counts.any():
            waiting = np.flatnonzero(counts == counts.max())
            errors = self.gaps.se[waiting][:, placed]
            row, column = np.unravel_index(errors.argmin(), errors.shape)
            method = int(waiting[row])
            anchors.append((method, placed[column]))
            placed.append(method)
            counts[method] = 0
        return anchors

    def _comparable(self, means: ndarray, gaps: ndarray) -> ndarray:
        """The means, each corrected for the luck of its replications if it has only some."""
        means = means.copy()
        for method, anchor in self._anchors:
            means[..., method] = means[..., anchor] + gaps[..., method, anchor]
        return np.abs(means) if self.absolute else means

    def resampled_ranks(self, resamples: int, seed: str) -> ndarray:
        """A row for each resample of the replications."""
        if (resamples, seed) not in self._resampled_ranks:
            self._resampled_ranks[resamples, seed] = ranks(*self._resampled(resamples, seed))
        return self._resampled_ranks[resamples, seed]

    def _resampled(self, resamples: int, seed: str) -> tuple[ndarray, ndarray]:
        """`low` and `loss` for those resamples, which have a first axis more."""
        count, replications = self.losses.shape
        batches = min(replications, BATCHES)
        starts = np.linspace(0, replications, batches, endpoint=False).astype(int)
        weights = _resample_weights(resamples, batches, seed).astype(float)

        def means(present: ndarray, otherwise: ndarray) -> ndarray:
            totals = weights @ np.add.reduceat(self.losses * present, starts, axis=1).T
            sizes = weights @ np.add.reduceat(present, starts, axis=1, dtype=float).T
            return np.where(sizes > 0, totals / np.maximum(sizes, 1), otherwise)

        own = means(self.present, self.means)
        # [resample, j, i]: the mean of i on the replications that j has too.
        shared = np.repeat(own[:, None, :], count, axis=1)
        for j in np.flatnonzero(~self.present.all(axis=1)):
            shared[:, j] = means(self.present & self.present[j], self.means)
        shared[:, ~self._finite_pairs] = 0
        swapped = shared.transpose(0, 2, 1)
        gaps = swapped - shared
        low = self._lower_ends(gaps, swapped + shared if self.absolute else gaps)
        return low, self._comparable(np.where(self.finite, own, self.means), gaps)


@lru_cache(maxsize=KEPT_WEIGHTS)
def _resample_weights(resamples: int, batches: int, seed: str) -> ndarray:
    """How often each resample has each batch. They are alike for a seed's every metric."""
    picks = np.random.default_rng(list(seed.encode())).integers(batches, size=(resamples, batches))
    picks += batches * np.arange(resamples)[:, None]
    return np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(np.uint8)


def ranks(low: ndarray, loss: ndarray) -> ndarray:
    """One more than the number of methods that are surely better, along the last axis.

    No rank is above that of a better mean: a method cannot tie for first by being erratic.
    """
    best = 1 + np.sum(low > 0, axis=-1)
    order = np.argsort(loss, axis=-1, kind="stable")
    found = np.empty_like(best)
    in_order = np.maximum.accumulate(np.take_along_axis(best, order, -1), axis=-1)
    np.put_along_axis(found, order, in_order, -1)
    return found
