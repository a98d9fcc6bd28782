"""How much wider or narrower a prior that is scaled to the data must be, for intervals to cover.

α sets the intervals' width, but it is the prior that decides where they are centred.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy import ndarray

from .models.fits import Estimate, Fit, Fits

# A prior leaves intervals their coverage if it has at most this weight beside the data, and moves
# the estimates by at most this many sds.
MOST_PRIOR_WEIGHT = 0.1
MOST_SHIFT = 0.25
WIDEST = 1.5  # times the target's sd; a direction in which the posterior is wider counts less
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

    So the prior is the one that brings that mean closest to an estimate without this bias. But it
    is one prior for all coefficients, and those that few rows decide must not spoil the others.
    """
    from scipy.optimize import minimize_scalar

    @cache
    def gap(log_factor: float) -> ndarray:
        factor = math.exp(log_factor)
        rescaled = fits if factor == 1 else fits.with_rows(fits.rows._replace(X=factor * fits.X))
        return factor * rescaled.fit(alpha).mean - target.coefficients

    precision = alpha * target.hessian
    weighing = _weighing(precision, fits.fit(alpha))

    def squared_shift(log_factor: float) -> float:
        return float(np.sum((weighing @ gap(log_factor)) ** 2))

    if squared_shift(0) <= MOST_SHIFT**2:
        return 1.0
    options = {"xatol": LOG_FACTOR_TOLERANCE}
    best = minimize_scalar(squared_shift, bounds=LOG_FACTORS, options=options).x
    return math.exp(_short_of_harm(best, gap, fits.reported, precision))


def _weighing(precision: ndarray, usual: Fit) -> ndarray:
    """Turns a gap into the target's sds. A direction counts less if the posterior is far wider.

    That happens for a factor's level whose responses are all alike: only the prior bounds it.
    """
    sizes, axes = np.linalg.eigh(precision)
    in_sds = (axes * np.sqrt(np.maximum(sizes, 0))).T
    directions, widths, _ = np.linalg.svd(usual.times_root(in_sds), full_matrices=False)
    return (directions / np.maximum(widths / WIDEST, 1) ** 2).T @ in_sds


def _short_of_harm(
    log_factor: float, gap: Callable[[float], ndarray], reported: ndarray, precision: ndarray
) -> float:
    """The nearest to this log factor at which no coefficient is moved into a bias of its own."""
    variances = np.sum(reported @ np.linalg.pinv(precision, hermitian=True) * reported, axis=1)
    harmless = MOST_SHIFT * np.sqrt(np.maximum(variances, 0))
    usual = reported @ gap(0)
    low = np.minimum(usual, 0) - harmless
    high = np.maximum(usual, 0) + harmless

    def is_harmless(log_factor: float) -> bool:
        shifts = reported @ gap(log_factor)
        return bool(np.all((low <= shifts) & (shifts <= high)))

    if is_harmless(log_factor):
        return log_factor
    safe = 0.0
    while abs(log_factor - safe) > LOG_FACTOR_TOLERANCE:
        middle = (safe + log_factor) / 2
        if is_harmless(middle):
            safe = middle
        else:
            log_factor = middle
    return safe
