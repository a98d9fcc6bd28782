"""(1 − w)δ₀ + w·Laplace(a), with w in [1/n, 1] and a in [0.04, 1].

A larger a would allow slabs so narrow that they fit the noise.
"""

import numpy as np
from numpy import ndarray

from ...arrays import Real
from ...decorator import adaptive
from ...priors.laplace import Laplace, log_laplace_marginal
from ...priors.prior import Prior
from ..fitting.binning import binned
from ..fitting.scale import best_scale
from ..fitting.spike_weight import SlabFits, best_weights
from . import EBAYESTHRESH, Floor, Scale


@adaptive("laplace-scale", citation=EBAYESTHRESH)
def laplace_scale(
    x: ndarray,
    variance: ndarray,
    r: Real,
    rates: tuple[Scale, Scale] = (0.04, 1.0),
    floor: Floor = None,
) -> Prior:
    """A spike and a Laplace slab, with the weight and the rate fitted.

    Args:
        x: The observations.
        variance: Their variances.
        r: The future's variances over those.
        rates: The range of a.
        floor: The smallest w, in place of 1/n.
    """
    points = binned(x, variance)

    def profile(a: ndarray) -> SlabFits:
        log_slabs = log_laplace_marginal(points.x, points.s, a[:, None])
        return best_weights(points, log_slabs, floor or 1 / len(x))

    rate = best_scale(lambda a: profile(a).log_likelihoods, min(rates), max(rates))
    w = profile(np.array([rate])).weights.item()
    return Prior(1 - w, Laplace(w, rate))
