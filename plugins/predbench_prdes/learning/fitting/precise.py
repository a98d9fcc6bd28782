"""Further components for the NPMLEs, around values that are far more precise than the median one.

The usual grid is too coarse for those: it would move them by many of their own standard errors.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ...priors.normals import Normals
from .binning import Marginals, Points, binned, shared
from .grid import STEP
from .mixture import best_mixture

PRECISE = 0.125  # a standard deviation below this; it is half the least of the usual widths
MOST_POINTS = 2000  # of more precise values, an even selection stands for all
MOST_CELLS = 300  # that get a component of one width
SHARE_STEP = 4  # between the shares of the mass that are tried for a new component
LARGEST_LOG_RATIO = 300.0  # of two densities; it keeps sums of ratios finite


class Mixture(NamedTuple):
    """The spike comes first."""

    weights: ndarray
    means: ndarray
    variances: ndarray


class Precise(NamedTuple):
    x: ndarray
    sd: ndarray
    weight: float  # how many values each stands for
    points: Points  # for the whole vector, with these unbinned

    @classmethod
    def among(cls, x: ndarray, variance: ndarray) -> Precise | None:
        if np.min(shared(variance)) >= PRECISE**2:
            return None
        is_precise = variance < PRECISE**2
        others = binned(x[~is_precise], variance[~is_precise])
        x = x[is_precise]
        s = variance[is_precise]
        size = min(len(x), MOST_POINTS)
        weight = len(x) / size
        chosen = np.lexsort([s, x])[((np.arange(size) + 0.5) * weight).astype(int)]
        points = Points(
            np.append(others.x, x[chosen]),
            np.append(np.broadcast_to(others.s, others.x.shape), s[chosen]),
            np.append(others.counts, np.full(size, weight)),
        )
        return cls(x[chosen], np.sqrt(s[chosen]), weight, points)

    def atoms(self) -> tuple[ndarray, ndarray]:
        """Means and variances, on a grid as fine for each value as the usual one is for the median.

        If there would be too many, they lie further apart, and are as wide as their gaps.
        """
        wanted = STEP * np.exp2(np.round(np.log2(self.sd)))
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
        price = self.weight * math.log(self.points.counts.sum() / self.weight)
        log_marginals = self._log_marginals(fit)
        width = PRECISE
        while width >= self.sd.min():
            centres = self._fullest_cells(width)
            offered = self.points.normals(centres, np.array(width**2))
            centres = centres[_gains(offered, log_marginals) > price]
            if len(centres):
                means = np.append(fit.means, centres)
                variances = np.append(fit.variances, np.full(len(centres), width**2))
                weights, _ = best_mixture(self.points.normals(means, variances))
                fit = Mixture(weights, means, variances)
                log_marginals = self._log_marginals(fit)
            width /= 2
        return fit

    def _fullest_cells(self, width: float) -> ndarray:
        cells, counts = np.unique(np.round(self.x[self.sd <= width] / width), return_counts=True)
        return width * cells[np.argsort(-counts, kind="stable")[:MOST_CELLS]]

    def _log_marginals(self, fit: Mixture) -> ndarray:
        return Normals(*fit).log_marginal(self.points.x, self.points.s)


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
