"""N(μ, A), with A ≥ 0: in effect the James–Stein rule.

Given A, the best μ is the mean of x with the weights 1/(A + sᵢ).
"""

import numpy as np
from numpy import ndarray

from ...arrays import Real
from ...decorator import adaptive
from ...gaussian import log_normal
from ...priors.normals import Normals
from ...priors.prior import Prior
from ..fitting.binning import binned
from ..fitting.scale import best_scale
from . import EBNM


@adaptive("normal", citation=EBNM)
def normal(x: ndarray, variance: ndarray, r: Real) -> Prior:
    """A normal prior, with its mean and variance fitted."""
    points = binned(x, variance)
    least = float(np.min(points.s))  # the search is over A + least, so that it includes A = 0

    def best_mean(A: Real) -> ndarray:
        weights = points.counts / (A + points.s)
        return np.sum(weights * points.x, axis=-1, keepdims=True) / weights.sum(-1, keepdims=True)

    def log_likelihoods(totals: ndarray) -> ndarray:
        A = totals[:, None] - least
        return log_normal(points.x, best_mean(A), A + points.s) @ points.counts

    A = max(best_scale(log_likelihoods, least, least + np.ptp(points.x) ** 2) - least, 0)
    return Prior(0, Normals(1, best_mean(A), A))
