"""The largest α at which every credible interval is as wide as a robust confidence interval.

With H the Hessian of the loss at its minimiser, coefficient j has the posterior variance Vⱼ/α,
where V is the diagonal of H⁻¹. Its HC2 sandwich variance is Σⱼ = Σᵢ wᵢⱼ, where wᵢⱼ is the square
of row i's influence on it, over 1 − hᵢ. By Satterthwaite's rule, that has νⱼ = 2Σⱼ²/Σᵢ wᵢⱼ²
degrees of freedom, or n − p if that is less. So, with the normal and Student quantiles z and t,

    α = minⱼ (z / t(νⱼ))² Vⱼ/Σⱼ.

Under a likelihood, α is at most (z / t(n − p))², as the classical t interval has it. Without
one, no squared slope is corrected to more than four times the largest.

Counts have their largest residuals where the leverage is. For them, 1 − hᵢ gets the power of HC4,
which is hᵢ over the mean leverage, held between 2 and 4. But that correction stops where a row adds
1 to the variance of its own η. A posterior much wider than that can spread only downwards, since
exp(η) walls it in, and so would leave the minimiser behind.

Under a lopsided loss, as for an outer quantile, a small α skews the posterior and moves its mean.
There, coefficients with νⱼ below 5 can make the others' intervals only twice as wide as they need.
`interval_alpha` bounds that skew, and allows for a quantile of tied responses.
"""

from typing import Annotated

import numpy as np
from annotated_types import Gt, Lt

from ..decorator import selector
from ..interval_alpha import allowing_for_jumps, short_of_skew
from ..models.fits import Fits
from ..models.information import Information
from ..quantiles import half_width, squared_radius, student_squared_radius

FULL_LEVERAGE = 1 - 1e-9  # such a row has no residual, and counts with the model's own variance
HC4_POWERS = (2, 4)
MOST_OWN_VARIANCE = 1.0  # of η; exp(η) is far from a parabola over a wider range
MOST_GAIN = 4  # over the largest squared slope; at a kink, leverage does not shrink a slope
LOPSIDED = 1.0  # a skewness of the slopes; the check loss exceeds it from about the quartiles out
ENOUGH_DEGREES = 5  # below so many, Student's quantile soars
MOST_EXCESS = 4  # over the variance that the well-known coefficients need: twice their width


@selector("sandwich", for_intervals=True)
def sandwich(fits: Fits, level: Annotated[float, Gt(0), Lt(1)] = 0.95) -> float:
    """Credible intervals at least as wide as the robust confidence intervals.

    Args:
        level: Of the intervals.
    """
    information = fits.information()
    freedom = fits.n - len(information.d)
    if not freedom:
        return 1.0
    root = fits.reported @ information.root
    root = root[root.any(axis=1)]
    V = np.sum(root**2, axis=1)

    influence = (root @ information.whitened) ** 2
    has_residual = information.leverages < FULL_LEVERAGE
    w = influence * np.where(has_residual, _corrected_squares(fits, information), 0)
    robust = w.sum(axis=1) + influence @ (~has_residual * information.curvatures)
    with np.errstate(divide="ignore", invalid="ignore"):
        degrees = np.fmin(2 / np.sum((w / robust[:, None]) ** 2, axis=1), freedom)

    needs = student_squared_radius(level, 1, degrees) * robust / V
    needed = np.max(needs, initial=0)
    is_lopsided = needed and not fits.is_likelihood and _is_lopsided(information.slopes)
    if is_lopsided:
        well_known = degrees >= min(ENOUGH_DEGREES, degrees.max())
        needed = min(needed, MOST_EXCESS * needs[well_known].max())
    if fits.is_likelihood or not needed:
        needed = max(needed, squared_radius(level, 1, freedom))
    alpha = min(squared_radius(level, 1) / float(needed), fits.max_alpha)
    if is_lopsided:
        alpha = short_of_skew(fits, alpha)
    return allowing_for_jumps(fits, alpha, half_width(level))


@np.errstate(divide="ignore", invalid="ignore")
def _corrected_squares(fits: Fits, information: Information) -> np.ndarray:
    """Each row's squared slope, allowing for its leverage."""
    squares = information.slopes**2
    h = information.leverages
    if not fits.is_likelihood:
        return np.fmin(squares / (1 - h), MOST_GAIN * squares.max())
    if not fits.has_skewed_scores:
        return squares / (1 - h)
    power = np.clip(h / h.mean(), *HC4_POWERS)
    ceiling = MOST_OWN_VARIANCE * (information.curvatures / h) ** 2
    return np.fmin(squares / (1 - h) ** power, np.maximum(squares, ceiling))


def _is_lopsided(slopes: np.ndarray) -> bool:
    return bool(abs(np.mean(slopes**3)) > LOPSIDED * np.mean(slopes**2) ** 1.5)
