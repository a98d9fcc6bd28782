"""The separable oracle: the Bayes rule of the true means' own distribution.

With equal variances, no fixed rule that treats each coordinate by itself has a lower risk.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy import ndarray

from predbench import Bounded, Metric

from ..arrays import Real, at
from ..gaussian import SIGMAS
from ..prediction.bayes_laws import BayesLaws
from ..priors.normals import Normals
from ..priors.prior import Prior, Slab
from .fitting.binning import SHORT, WIDTH
from .vector import Vector

RUN = 256  # neighbouring points that are taken together, with just the atoms near them


def oracle_scores(data: Vector, metrics: Sequence[Metric]) -> list[float | Bounded]:
    if data.theta is None:
        return [math.nan] * len(metrics)
    means, counts = np.unique(data.theta, return_counts=True)
    slab: Slab
    if len(means) <= SHORT:
        slab = Normals(counts / counts.sum(), means)
    else:
        _, s, r = data.observed
        finest = np.min(s * r / (1 + r))  # the smallest variance through which the prior is seen
        slab = _ManyAtoms(*_in_narrow_bins(data.theta, WIDTH * math.sqrt(finest)))
    laws = BayesLaws(Prior(0, slab), data.observed)
    return [metric.score(laws, data) for metric in metrics]


def _in_narrow_bins(theta: ndarray, width: float) -> tuple[ndarray, ndarray]:
    """Weights and rising positions: two atoms for each bin, at its mean ± its sd.

    Unlike the bins for fitting a prior, these do not widen far out: the oracle knows each mean.
    """
    _, bins, counts = np.unique(np.floor(theta / width), return_inverse=True, return_counts=True)
    means = np.bincount(bins, theta) / counts
    sds = np.sqrt(np.bincount(bins, (theta - means[bins]) ** 2) / counts)
    positions, places = np.unique(np.append(means - sds, means + sds), return_inverse=True)
    return np.bincount(places, np.tile(counts, 2)) / (2 * len(theta)), positions


class _ManyAtoms(Slab):
    """At rising positions, with weights that differ by no more than a vector's length."""

    symmetric = False
    broadcasts = True

    def __init__(self, weights: ndarray, positions: ndarray) -> None:
        self.weights = weights
        self.positions = positions
        self.mass = float(weights.sum())
        self.mass_at_zero = float(weights[positions == 0].sum())
        self.reach = float(np.abs(positions).max())

    def log_marginal(self, x: ndarray, s: Real) -> ndarray:
        logs = np.empty(len(x))
        for run, near in self._runs(x, s):
            logs[run] = near.log_marginal(x[run], at(s, run))
        return logs

    def posterior(self, x: ndarray, s: Real) -> tuple[ndarray, ndarray]:
        logs = np.empty(len(x))
        means = np.empty(len(x))
        for run, near in self._runs(x, s):
            logs[run], means[run] = near.posterior(x[run], at(s, run))
        return logs, means

    def _runs(self, x: ndarray, s: Real) -> Iterator[tuple[ndarray, Normals]]:
        """Places in x, with the atoms up to a margin beyond the nearest one on each side."""
        rising = np.argsort(x)
        for start in range(0, len(x), RUN):
            run = rising[start : start + RUN]
            margin = SIGMAS * math.sqrt(np.max(at(s, run)))
            first, last = np.searchsorted(self.positions, x[run[[0, -1]]])
            low, high = self.positions.take([first - 1, last], mode="clip")
            near = slice(*np.searchsorted(self.positions, [low - margin, high + margin]))
            yield run, Normals(self.weights[near], self.positions[near])
