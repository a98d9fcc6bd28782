"""(1 − w)δ₀ + w·N(0, σ²), with w in [1/n, 1] and σ ≥ 1. A narrower slab would fit the noise."""

import numpy as np
from numpy import ndarray

from ...arrays import Real
from ...decorator import adaptive
from ...gaussian import log_normal
from ...priors.normals import Normals
from ...priors.prior import Prior
from ..fitting.binning import binned
from ..fitting.scale import best_scale
from ..fitting.spike_weight import SlabFits, best_weights
from . import EBNM, Floor, Scale


@adaptive("point-normal", citation=EBNM)
def point_normal(
    x: ndarray, variance: ndarray, r: Real, min_sd: Scale = 1.0, floor: Floor = None
) -> Prior:
    """A spike and a normal slab, with the weight and the width fitted.

    Args:
        x: The observations.
        variance: Their variances.
        r: The future's variances over those.
        min_sd: The smallest σ.
        floor: The smallest w, in place of 1/n.
    """
    points = binned(x, variance)

    def profile(sds: ndarray) -> SlabFits:
        log_slabs = log_normal(points.x, 0, points.s + sds[:, None] ** 2)
        return best_weights(points, log_slabs, floor or 1 / len(x))

    max_sd = np.abs(points.x).max()  # a wider slab is lower at every x
    sd = best_scale(lambda sds: profile(sds).log_likelihoods, min_sd, max_sd)
    w = profile(np.array([sd])).weights.item()
    return Prior(1 - w, Normals(w, 0, sd**2))
