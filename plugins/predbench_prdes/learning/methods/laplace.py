"""(1 − w)δ₀ + w·Laplace(a), with a fixed and w in [1/n, 1].

Without the floor, a few weak signals are often given the weight 0, which is costly.
"""

from numpy import ndarray

from ...arrays import Real
from ...decorator import adaptive
from ...priors.laplace import Laplace, log_laplace_marginal
from ...priors.prior import Prior
from ..fitting.binning import binned
from ..fitting.spike_weight import best_weights
from . import EBAYESTHRESH, Floor, Scale


@adaptive("laplace", citation=EBAYESTHRESH)
def laplace(
    x: ndarray, variance: ndarray, r: Real, rate: Scale = 0.5, floor: Floor = None
) -> Prior:
    """A spike and a Laplace slab of a fixed rate, with the weight fitted.

    Args:
        x: The observations.
        variance: Their variances.
        r: The future's variances over those.
        rate: a.
        floor: The smallest w, in place of 1/n.
    """
    points = binned(x, variance)
    log_slab = log_laplace_marginal(points.x, points.s, rate)
    w = best_weights(points, log_slab[None, :], floor or 1 / len(x)).weights.item()
    return Prior(1 - w, Laplace(w, rate))
