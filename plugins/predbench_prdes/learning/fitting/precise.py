"""Further components for the NPMLEs, around values that are far more precise than the median one.

The usual grid is too coarse for those: it would move them by many of their own standard errors.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from .binning import Points, binned
from .grid import STEP
from .mixture import best_mixture

PRECISE = 0.125  # a standard deviation below this; it is half the least of the usual widths
MOST_POINTS = 2000  # of more precise values, an even selection stands for all
MOST_CELLS = 300  # that get a component of one width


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
        if not variance.strides[0] or variance.min() >= PRECISE**2:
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

    def refined(self, usual: Mixture) -> Mixture:
        """With ever narrower normals, as far as they raise ℓ by BIC's price for their number.

        None is narrower than the noise of the values that it is put there for.
        """
        price = self.weight * math.log(self.points.counts.sum() / self.weight)
        best = latest = usual
        highest = self._fit(usual.means, usual.variances, price)[0]
        width = PRECISE
        while width >= self.sd.min():
            centres = self._fullest_cells(width)
            # The usual components stay on offer, and of the narrower ones those in use.
            kept = (latest.weights > 0) | (np.arange(len(latest.weights)) < len(usual.weights))
            means = np.append(latest.means[kept], centres)
            variances = np.append(latest.variances[kept], np.full(len(centres), width**2))
            score, latest = self._fit(means, variances, price)
            if score > highest:
                highest = score
                best = latest
            width /= 2
        return best

    def _fullest_cells(self, width: float) -> ndarray:
        cells, counts = np.unique(np.round(self.x[self.sd <= width] / width), return_counts=True)
        return width * cells[np.argsort(-counts, kind="stable")[:MOST_CELLS]]

    def _fit(self, means: ndarray, variances: ndarray, price: float) -> tuple[float, Mixture]:
        weights, log_likelihood = best_mixture(self.points.normals(means, variances))
        score = log_likelihood - price * np.count_nonzero(weights)
        return score, Mixture(weights, means, variances)
