"""General posterior calibration: the largest α at which credible regions cover in the bootstrap.

A resample's credible ellipsoid covers if it holds the minimiser of the loss on all the rows. The
bootstrap is drawn once, and the coverage equation is solved directly. If no α reaches the level,
the one that comes closest is taken.
"""

import math
from typing import Annotated

import numpy as np
from annotated_types import Ge, Gt, Le, Lt
from numpy import ndarray

from ..decorator import selector
from ..models.fits import Fits
from ..search import last_below_one


@selector("gpc", citation="Syring and Martin, arXiv 1509.00922")
def gpc(
    fits: Fits,
    rng: np.random.Generator,
    level: Annotated[float, Gt(0), Lt(1)] = 0.95,
    resamples: Annotated[int, Ge(20), Le(100_000)] = 200,
) -> float:
    """Bootstrap calibration of the credible ellipsoid.

    Args:
        level: The ellipsoid's posterior probability, and the coverage that is asked of it.
        resamples: How many the bootstrap has.
    """
    if not fits.spectrum.rank or fits.is_exact:
        return fits.max_alpha
    bootstrap = fits.bootstrap(resamples, rng)
    # A new distance is below the one of this rank with probability `level`.
    rank = min(math.ceil(level * (resamples + 1)), resamples)

    def needed_over_actual_radius(alphas: ndarray) -> ndarray:
        needed = np.partition(bootstrap.distances(alphas), rank - 1)[:, rank - 1]
        return needed / fits.squared_radius(alphas, level)

    alpha = last_below_one(needed_over_actual_radius, bootstrap.span, bootstrap.guess)
    return min(alpha, fits.max_alpha)
