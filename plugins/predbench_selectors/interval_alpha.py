"""Two corrections to an α for intervals, where the posterior is far from a normal law.

Each looks at the posterior under the prior that will go with that α: see `interval_prior`.
"""

import math

import numpy as np
from numpy import ndarray

from .interval_prior import fit_under, prior_factor
from .models.fits import Fits

STEP = 1.25  # by which α is multiplied or divided at a time...
LONG_STEP = STEP**3  # ...or by this, while the intervals are short by more than that
MOST_STEPS = 60
MOST_SKEW = 1.5  # sds by which the mean of the rows' η may leave the minimiser's...
MOST_SKEW_EACH = 0.75  # ...or this times √p, since as α falls that shift tends to √p sds
STALLED = 5  # steps that bring the intervals no closer to their ends, after which none will


def short_of_skew(fits: Fits, alpha: float) -> float:
    """Raise α while the posterior leaves the minimiser behind.

    Under a lopsided loss, a wider posterior spreads to one side only. If few rows lie beyond an
    outer quantile, its mean would soon be beyond them all.
    """
    average_row = fits.X.mean(axis=0, keepdims=True)
    at_minimiser = average_row @ fits.minimiser
    most = min(MOST_SKEW, MOST_SKEW_EACH * math.sqrt(fits.spectrum.rank))
    residual_sd = np.std(fits.y - fits.X @ fits.minimiser)
    outwards = -np.sign(np.mean(fits.derivatives()[0] ** 3))  # a prior may pull the other way
    while STEP * alpha <= fits.max_alpha < math.inf:
        mean, sd = _summary(fits, alpha, average_row)
        if outwards * (mean - at_minimiser) <= min(most * sd.item(), residual_sd):
            break
        alpha *= STEP
    return alpha


def allowing_for_jumps(fits: Fits, alpha: float, z: float) -> float:
    """Lower α until each interval of ± z sds holds the values that the minimiser could jump to."""
    reported = fits.reported
    coefficients = reported[reported.any(axis=1)]
    ends = fits.reach_of_jumps(coefficients, z)
    if ends is None:
        return alpha
    shortfalls: dict[float, float] = {}
    for _ in range(MOST_STEPS):
        means, sds = _summary(fits, alpha, coefficients)
        shortfalls[alpha] = np.max(np.abs(ends.T - means) / (z * sds), initial=0)
        best = min(shortfalls, key=shortfalls.__getitem__)
        if shortfalls[alpha] <= 1 or alpha * STEP**STALLED < best:
            break
        alpha /= LONG_STEP if shortfalls[alpha] > LONG_STEP else STEP
    return best


def _summary(fits: Fits, alpha: float, rows: ndarray) -> tuple[ndarray, ndarray]:
    """The posterior mean and sd of each of the `rows` times β."""
    mean, root = fit_under(fits, alpha, prior_factor(fits, alpha))
    return rows @ mean, np.linalg.norm(rows @ root, axis=1)
