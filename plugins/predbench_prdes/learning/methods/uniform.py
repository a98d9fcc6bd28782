"""N(xᵢ, sᵢ + tᵢ): the Bayes rule of the flat prior, which learns nothing."""

from numpy import ndarray

from ...arrays import Real
from ...decorator import adaptive
from ...priors.normals import Normals
from ...priors.prior import Prior

FLAT = 1e30  # a normal prior of this variance is flat to rounding, wherever x may lie


@adaptive("uniform")
def uniform(x: ndarray, variance: ndarray, r: Real) -> Prior:
    """The flat prior, as a baseline."""
    return Prior(0, Normals(1, 0, FLAT))
