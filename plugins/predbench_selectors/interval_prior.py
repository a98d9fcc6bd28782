"""How much wider or narrower a prior that is scaled to the data must be, for intervals to cover.

α sets the intervals' width, but it is the prior that decides where they are centred.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy import ndarray
lazy from scipy.optimize import minimize_scalar

from .models.fits import Estimate, Fits

# A prior leaves intervals their coverage if it has at most this weight beside the data, and moves
# the estimates by at most this many sds.
MOST_PRIOR_WEIGHT = 0.1
MOST_SHIFT = 0.25
GROSS = 2.0  # a move in sds at which an interval no longer holds the estimate without a prior
# Where the posterior has more than this times the target's sd, only the prior bounds it. So it is
# for a factor's level whose responses are all alike, and no prior would centre that.
WIDEST = 2.5
NARROWEST = -2.5  # the least log factor: a twelfth of the usual sd
MOST_DOUBLINGS = 16  # of that sd
LOG_FACTOR_TOLERANCE = 0.1


def prior_factor(fits: Fits, alpha: float) -> float:
    """The factor on the prior's sd, which is 1 if the usual prior will do."""
    if not 0 < alpha < math.inf or not fits.spectrum.rank:
        return 1.0
    if (target := fits.debiased()) is not None:
        return _centring(fits, alpha, target)
    return _widening(fits, alpha) if fits.has_minimiser else 1.0


def fit_under(fits: Fits, alpha: float, factor: float) -> tuple[ndarray, ndarray]:
    """The posterior mean, and a root of its covariance, with this factor on the prior's sd."""
    if factor != 1:
        fits = fits.with_rows(fits.rows._replace(X=factor * fits.X))
    fit = fits.fit(alpha)
    return factor * fit.mean, fit.times_root(factor * np.eye(len(fit.mean)))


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
    Distances are in the posterior's own sds, since a prior that is too narrow also narrows those.
    """

    @cache
    def under(log_factor: float) -> tuple[ndarray, ndarray]:
        """The posterior mean less the target, and a root of the posterior's covariance."""
        mean, root = fit_under(fits, alpha, math.exp(log_factor))
        return mean - target.coefficients, root

    precision = alpha * target.hessian
    _, usual = under(0.0)
    bounded = _bounded_directions(precision, usual)

    def squared_shift(log_factor: float) -> float:
        gap, root = under(log_factor)
        return float(np.sum(np.linalg.lstsq(bounded @ root, bounded @ gap)[0] ** 2))

    if squared_shift(0) <= MOST_SHIFT**2:
        return 1.0
    reported = fits.reported
    variances = np.sum(reported @ np.linalg.pinv(precision, hermitian=True) * reported, axis=1)
    reported = reported[np.sum((reported @ usual) ** 2, axis=1) < WIDEST**2 * variances]

    def shifts(log_factor: float) -> ndarray:
        gap, root = under(log_factor)
        return reported @ gap / np.linalg.norm(reported @ root, axis=1)

    return math.exp(_short_of_harm(_least(squared_shift), shifts))


def _bounded_directions(precision: ndarray, usual: ndarray) -> ndarray:
    """Turns a gap into the target's sds, along the directions that the data bound."""
    sizes, axes = np.linalg.eigh(precision)
    in_sds = (axes * np.sqrt(np.maximum(sizes, 0))).T
    directions, widths, _ = np.linalg.svd(in_sds @ usual, full_matrices=False)
    return directions.T[widths < WIDEST] @ in_sds


def _least(squared_shift: Callable[[float], float]) -> float:
    """The best log factor, but no wider a prior than is needed."""
    step = math.log(2)
    log = 0.0
    for _ in range(MOST_DOUBLINGS):
        if squared_shift(log + step) > squared_shift(log):
            bounds = (log - step if log else NARROWEST, log + step)
            options = {"xatol": LOG_FACTOR_TOLERANCE}
            return float(minimize_scalar(squared_shift, bounds=bounds, options=options).x)
        log += step
        if squared_shift(log) <= MOST_SHIFT**2:
            break
    return log


def _short_of_harm(log_factor: float, shifts: Callable[[float], ndarray]) -> float:
    """The nearest to this log factor at which no coefficient is moved into a bias of its own.

    But one that the usual prior moves grossly comes first, if no other ends up as far out.
    """
    if np.abs(shifts(0)).max(initial=0) > max(GROSS, np.abs(shifts(log_factor)).max(initial=0)):
        return log_factor
    low = np.minimum(shifts(0), 0) - MOST_SHIFT
    high = np.maximum(shifts(0), 0) + MOST_SHIFT

    def is_harmless(log_factor: float) -> bool:
        return bool(np.all((low <= shifts(log_factor)) & (shifts(log_factor) <= high)))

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
