"""How much wider or narrower a prior that is scaled to the data must be, for intervals to cover.

α sets the intervals' width, but it is the prior that decides where they are centred.
"""

import math

import numpy as np

from .models.fits import Estimate, Fits

# A prior leaves intervals their coverage if it has at most this weight beside the data, and moves
# the estimates by at most this many sds.
MOST_PRIOR_WEIGHT = 0.1
MOST_SHIFT = 0.25
LOG_FACTORS = (-2.5, 4.0)  # the range of the search: from a twelfth of the usual sd to 55 times it
LOG_FACTOR_TOLERANCE = 0.1


def prior_factor(fits: Fits, alpha: float) -> float:
    """The factor on the prior's sd, which is 1 if the usual prior will do."""
    if not 0 < alpha < math.inf or not fits.spectrum.rank:
        return 1.0
    if (target := fits.debiased()) is not None:
        return _centring(fits, alpha, target)
    return _widening(fits, alpha) if fits.has_minimiser else 1.0


def _widening(fits: Fits, alpha: float) -> float:
    """Where columns are so collinear that their effects can exceed the response's sd."""
    information = fits.information()
    sds = 1 / np.sqrt(alpha * information.d)  # without a prior, along the Hessian's axes
    shift_in_sds = float(np.linalg.norm(sds * (fits.minimiser @ information.V)))
    excess = max(sds.max(initial=0) ** 2 / MOST_PRIOR_WEIGHT, shift_in_sds / MOST_SHIFT)
    return math.sqrt(max(excess, 1))


def _centring(fits: Fits, alpha: float, target: Estimate) -> float:
    """With a binary response, a flat prior is no help: the posterior mean lies too far from 0.

    So the prior is the one that brings that mean closest to an estimate without this bias.
    """
    from scipy.optimize import minimize_scalar

    def squared_shift(log_factor: float) -> float:
        factor = math.exp(log_factor)
        rescaled = fits if factor == 1 else fits.with_rows(fits.rows._replace(X=factor * fits.X))
        gap = factor * rescaled.fit(alpha).mean - target.coefficients
        return alpha * float(gap @ target.hessian @ gap)

    if squared_shift(0) <= MOST_SHIFT**2:
        return 1.0
    options = {"xatol": LOG_FACTOR_TOLERANCE}
    return math.exp(minimize_scalar(squared_shift, bounds=LOG_FACTORS, options=options).x)
