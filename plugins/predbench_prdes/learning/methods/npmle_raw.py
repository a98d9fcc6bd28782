"""The nonparametric maximum likelihood prior, on atoms at 0 and at multiples of 0.2 that span x.

Around values that are far more precise than the median one, the grid is finer. The fit has few
atoms, and a mean in a gap between them costs about its distance²/2r. `npmle` mends that.
"""

import numpy as np
from numpy import ndarray

from ...arrays import Real
from ...decorator import adaptive
from ...priors.prior import Prior
from ..fitting.binning import binned
from ..fitting.grid import Grid
from ..fitting.mixture import best_mixture, mixture_prior
from ..fitting.precise import Precise
from ..fitting.table import Table
from . import EBNM


@adaptive("npmle-raw", citation=EBNM)
def npmle_raw(x: ndarray, variance: ndarray, r: Real) -> Prior:
    """The nonparametric maximum likelihood prior, as it comes."""
    means, variances = Grid.spanning(x).components(width=0)
    if precise := Precise.among(x, variance):
        means, variances = np.hstack([(means, variances), precise.atoms()])
    points = precise.points if precise else binned(x, variance)
    fit = best_mixture(Table.of_normals(points, means, variances))
    return mixture_prior(fit.weights, means, variances, guard=0)
