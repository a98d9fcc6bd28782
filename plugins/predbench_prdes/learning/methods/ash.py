"""Adaptive shrinkage: π₀δ₀ + Σ πₖ N(0, σₖ²), maximising ℓ + 9 log π₀.

σₖ falls by factors of √2 from 2√max(x² − s), until it is at most √min(s)/10. If no x² exceeds its
s, it starts from 0.8√min(s). The fit is then guarded: a share 1/n goes to a Laplace slab.
"""

import math

import numpy as np
from numpy import ndarray

from ...arrays import Real, at, chunks
from ...decorator import adaptive
from ...priors.prior import Prior
from ..fitting.binning import Marginals, binned, shared
from ..fitting.mixture import best_mixture, mixture_prior
from ..fitting.table import Table

NULL_OBSERVATIONS = 9  # the penalty acts as so many observations that only the spike explains


@adaptive("ash", citation="as in the R package ashr")
def ash(x: ndarray, variance: ndarray, r: Real, guard: bool = True) -> Prior:
    """A spike and a scale mixture of normals, with a penalty that favours the spike.

    Args:
        x: The observations.
        variance: Their variances.
        r: The future's variances over those.
        guard: Whether to add the Laplace slab, which ashr lacks.
    """
    variances = np.append(0, _sds(x, shared(variance)) ** 2)
    data = binned(x, variance).normals(0, variances)
    only_the_spike = variances == 0
    penalised = Marginals(
        np.column_stack([data.scaled, only_the_spike]),
        np.append(data.log_scale, 0),
        np.append(data.counts, NULL_OBSERVATIONS),
    )
    fit = best_mixture(Table([penalised]))
    return mixture_prior(fit.weights, np.zeros(len(variances)), variances, guard / len(x))


def _sds(x: ndarray, s: Real) -> ndarray:
    smallest = math.sqrt(np.min(s)) / 10
    excess = max(np.max(x[part] ** 2 - at(s, part)) for part in chunks(len(x)))
    largest = 2 * math.sqrt(excess) if excess > 0 else 8 * smallest
    steps = max(math.ceil(2 * math.log2(largest / smallest)), 0)
    return largest * math.sqrt(2) ** np.arange(-steps, 1)
