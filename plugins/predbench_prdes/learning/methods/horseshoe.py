"""The horseshoe: θ ~ N(0, σ²), with σ half-Cauchy of a scale τ in [1/n, 100]."""

import math

import numpy as np
from numpy import ndarray

from ...arrays import Real
from ...decorator import adaptive
from ...priors.horseshoe import Horseshoe, log_sds, log_weights, narrow_mass
from ...priors.normals import Normals
from ...priors.prior import Prior
from ..fitting.binning import binned
from ..fitting.scale import best_scale

MAX_TAU = 100.0
NARROW = 1e-4  # times the smallest standard error: every σ below that is given this one value


@adaptive("horseshoe", citation="Carvalho et al. (2010), as in the R package ebnm")
def horseshoe(x: ndarray, variance: ndarray, r: Real) -> Prior:
    """The horseshoe prior, with its global scale fitted."""
    points = binned(x, variance)
    narrowest = NARROW * math.sqrt(np.min(points.s))
    log_sd = log_sds(narrowest, MAX_TAU + np.abs(points.x).max() + math.sqrt(np.max(points.s)))
    normals = points.normals(0, np.exp(2 * log_sd)).scaled  # the same for every τ

    def log_likelihoods(taus: ndarray) -> ndarray:
        weights = np.exp(log_weights(log_sd, taus[:, None]))
        weights[:, 0] += narrow_mass(narrowest, taus)
        return np.log(weights @ normals) @ points.counts

    slab = Horseshoe(best_scale(log_likelihoods, 1 / len(x), MAX_TAU), narrowest)
    return Prior(0, slab, Normals(1 - slab.mass, 0, narrowest**2))
