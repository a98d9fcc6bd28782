"""Further components for the NPMLEs, around values that are far more precise than the median one.

The usual grid is too coarse for those: it would move them by many of their own standard errors.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ...priors.normals import Normals
from .binning import SPIKE_SDS, Marginals, Points, binned, shared
from .grid import STEP
from .mixture import best_mixture
from .table import Table

PRECISE = 0.125  # a standard deviation below this; it is half the least of the usual widths
MOST_POINTS = 2000  # of more precise values far from 0, a selection stands for all...
MOST_STRETCHES = 1000  # ...which has at least...
FEW = 2  # ...so many from each stretch of x that has any
MOST_CELLS = 300  # that get a component of one width
SHARE_STEP = 4  # between the shares of the mass that are tried for a new component
LARGEST_LOG_RATIO = 300.0  # of two densities; it keeps sums of ratios finite


class Mixture(NamedTuple):
    """The spike comes first."""

    weights: ndarray
    means: ndarray
    variances: ndarray


class Precise(NamedTuple):
    """The points that are precise, among those for the whole vector."""

    x: ndarray
    sd: ndarray
    counts: ndarray
    lumps: ndarray  # how many values each was picked to stand for; 1 for a bin's points
    points: Points

    @classmethod
    def among(cls, x: ndarray, variance: ndarray) -> Precise | None:
        """Bins would blur the precise values that are far from 0, so those are thinned instead."""
        if np.min(shared(variance)) >= PRECISE**2:
            return None
        is_far = (variance < PRECISE**2) & (x * x > SPIKE_SDS**2 * variance)
        near = binned(x[~is_far], variance[~is_far])
        far = _thinned(x[is_far], variance[is_far])
        x = np.append(near.x, far.x)
        s = np.append(np.broadcast_to(near.s, near.x.shape), far.s)
        counts = np.append(near.counts, far.counts)
        lumps = np.append(np.ones(len(near.x)), far.counts)
        own = s < PRECISE**2
        if not own.any():  # they are all but on that limit, and their bins' points are above it
            return None
        return cls(x[own], np.sqrt(s[own]), counts[own], lumps[own], Points(x, s, counts))

    def atoms(self) -> tuple[ndarray, ndarray]:
        """Means and variances, on a grid that is fine enough for each value.

        If there would be too many, they lie further apart, and are as wide as their gaps.
        """
        wanted = _steps(self.sd)
        least = wanted.min()
        while True:
            steps = np.maximum(wanted, least)
            cells = [steps * np.round(self.x / steps), (steps > self.sd) * steps**2]
            means, variances = np.unique(cells, axis=1)
            if len(means) <= MOST_CELLS:
                is_spike = (means == 0) & (variances == 0)
                return means[~is_spike], variances[~is_spike]
            least *= 2

    def refined(self, fit: Mixture) -> Mixture:
        """With ever narrower normals, wherever one would raise ℓ by more than BIC's price for it.

        None is narrower than the noise of the values that it is put there for.
        """
        n = self.points.counts.sum()
        log_marginals = self._log_marginals(fit)
        width = PRECISE
        while width >= self.sd.min():
            centres, lumps = self._fullest_cells(width)
            offered = self.points.normals(centres, np.array(width**2))
            centres = centres[_gains(offered, log_marginals) > lumps * np.log(n / lumps)]
            if len(centres):
                kept = np.append(True, fit.weights[1:] > 0)  # the spike, and the others in use
                means = np.append(fit.means[kept], centres)
                variances = np.append(fit.variances[kept], np.full(len(centres), width**2))
                weights, _ = best_mixture(Table.of_normals(self.points, means, variances))
                fit = Mixture(weights, means, variances)
                log_marginals = self._log_marginals(fit)
            width /= 2
        return fit

    def _fullest_cells(self, width: float) -> tuple[ndarray, ndarray]:
        """Their centres, and the largest lump in each, which could pass for a cluster."""
        own = self.sd <= width
        cells, places = np.unique(np.round(self.x[own] / width), return_inverse=True)
        lumps = np.ones(len(cells))
        np.maximum.at(lumps, places, self.lumps[own])
        fullest = np.argsort(-np.bincount(places, self.counts[own]), kind="stable")[:MOST_CELLS]
        return width * cells[fullest], lumps[fullest]

    def _log_marginals(self, fit: Mixture) -> ndarray:
        return Normals(*fit).log_marginal(self.points.x, self.points.s)


def _steps(sd: ndarray) -> ndarray:
    """Of grids that are as fine for each value as the usual one is for the median."""
    return STEP * np.exp2(np.round(np.log2(sd)))


def _thinned(x: ndarray, s: ndarray) -> Points:
    """An even selection from each stretch of x. A stretch with few values keeps them all."""
    if len(x) <= MOST_POINTS:
        return Points(x, s, np.ones(len(x)))
    steps = _steps(np.sqrt(s))
    while True:
        centres = steps * (np.floor(x / steps) + 0.5)  # no two sizes of stretch share one
        _, sizes = np.unique(centres, return_counts=True)
        if len(sizes) <= MOST_STRETCHES:
            break
        steps = np.maximum(steps, 2 * steps.min())
    kept = np.maximum(np.minimum(sizes, FEW), sizes * MOST_POINTS // len(x))
    weights = np.repeat(sizes / kept, kept)
    ranks = (np.cumsum(weights) - weights / 2).astype(int)
    chosen = np.lexsort([s, x, centres])[ranks]
    return Points(x[chosen], s[chosen], weights)


def _gains(offered: Marginals, log_marginals: ndarray) -> ndarray:
    """For each component, about the most that ℓ rises if some of the mass is moved to it."""
    log_ratios = np.minimum(offered.log_scale - log_marginals, LARGEST_LOG_RATIO)
    changes = offered.scaled * np.exp(log_ratios) - 1
    gains = np.zeros(len(changes))
    rising = np.flatnonzero(changes @ offered.counts > 0)
    share = 0.5
    while share * offered.counts.sum() > 0.5:  # down to the mass of one value
        gains[rising] = np.maximum(
            gains[rising], np.log1p(share * changes[rising]) @ offered.counts
        )
        share /= SHARE_STEP
    return gains
