"""The predictive laws of a prior's Bayes rule."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy import ndarray

from ..arrays import Places, Real, at, chunks
from ..gaussian import SIGMAS, log_normal
from ..integration.smooth_tabulation import LEAST_SMOOTH_R, tabulate_smooth
from ..integration.tabulation import Tabulated
from ..interpolation import Cubic, interpolated
from ..priors.atoms import Atoms
from ..priors.horseshoe import Horseshoe
from ..priors.laplace import Laplace
from ..priors.normals import Normals
from ..priors.prior import Prior
from ..returned_code import require_pointwise
from .laws import LOSS_GAP, LOSS_SDS, MAX_HALVINGS, IntegratedLaws
from .observed import Observed

TESTED_SLABS = (Atoms, Horseshoe, Laplace, Normals)  # these need no check at each use
# Long vectors are interpolated from a grid with these steps. Both x and the tolerances are in
# each coordinate's own standard deviations.
GRID_STEPS = {"x": 1 / 32, "log s": 1 / 12, "log r": 1 / 8}
MEAN_TOLERANCE = 1e-6
QUANTILE_TOLERANCE = 1e-5
CHANCE_TOLERANCE = 1e-6  # of its log, so that a small chance keeps its digits
ROUNDING = 1e-12  # variances that differ by no more than this share are equal
STEPS_PER_KAPPA = 8  # at first, in the table behind the losses
MAX_NODES_EACH = 30  # a longer table for each coordinate is no quicker than their own integrals


class BayesLaws(IntegratedLaws):
    def __init__(self, prior: Prior, observed: Observed) -> None:
        super().__init__(observed)
        self.prior = prior

    def log_density_at(self, y: ndarray, places: Places) -> ndarray:
        x, s, r = self.observed.at(places)
        return self.prior.log_predictive(y, x, r, s)

    def require_valid(self) -> None:
        if len(self) and any(type(each) not in TESTED_SLABS for each in self.prior.slabs):
            points = np.linspace(self.observed.x.min() - 1, self.observed.x.max() + SIGMAS)
            require_pointwise("the prior's marginal", partial(self.prior.log_slabs, s=1.0), points)
            x, s, _ = self.observed
            furthest = np.argmax(x**2 / s, keepdims=True)
            self.prior.checked_log_marginal(x[furthest], at(s, furthest))
            super().require_valid()

    def log_marginals(self) -> ndarray:
        return self._each(self.prior.log_marginal, self.observed)

    def chances_non_zero(self) -> ndarray:
        """Where the slabs are all that is not 0, their share keeps the digits of a small chance."""
        at_zero = self.prior.mass_at_zero
        if not at_zero:
            return np.ones(len(self))
        if at_zero != self.prior.spike or not any(each.mass for each in self.prior.slabs):
            x, s, _ = self.observed
            log_chances_of_zero = math.log(at_zero) + log_normal(x, 0, s) - self.log_marginals()
            return np.abs(np.expm1(np.minimum(log_chances_of_zero, 0)))

        def exact(observed: Observed) -> ndarray:
            log_slabs = self._each(self.prior.log_slabs, observed)
            return (log_slabs - self._each(self.prior.log_marginal, observed))[None, :]

        without_r = self.observed._replace(r=1.0)
        logs = _through_a_grid(exact, without_r, CHANCE_TOLERANCE, has_units=False)[0]
        return np.exp(np.minimum(logs, 0))

    def means(self) -> ndarray:
        def exact(observed: Observed) -> ndarray:
            return self._each(self.prior.posterior_mean, observed)[None, :]

        without_r = self.observed._replace(r=1.0)  # it plays no part
        return _through_a_grid(exact, without_r, MEAN_TOLERANCE)[0]

    def quantiles(self, levels: ndarray) -> ndarray:
        def exact(observed: Observed) -> ndarray:
            return IntegratedLaws.quantiles(BayesLaws(self.prior, observed), levels)

        return _through_a_grid(exact, self.observed, QUANTILE_TOLERANCE)

    def _block_tables(self, places: ndarray, reach: float) -> Iterator[tuple[ndarray, Tabulated]]:
        x, s, r = self.observed.at(places)
        if np.min(r) >= LEAST_SMOOTH_R:
            centres = self.prior.posterior_mean(x, s) / np.sqrt(s)
            table, whole = tabulate_smooth(self._standard_log_density(places), centres, r, reach)
            if whole.any():
                yield places[whole], table.only(whole)
            places = places[~whole]
        if len(places):
            yield from self._whole_tables(places, reach)

    @staticmethod
    def _each(function: Callable[..., ndarray], observed: Observed) -> ndarray:
        """function(x, s), in parts that take little memory."""
        found = np.empty(len(observed.x))
        for part in chunks(len(found)):
            x, s, _ = observed.at(part)
            found[part] = function(x, s)
        return found

    def kl_losses(self, theta: ndarray) -> ndarray:
        """With s = 1 and one r, a single table of log m_v serves every coordinate:

        loss = ½ log(1/v) + ((x − θ)² − 1)/(2(1 + r)) + log m₁(x) − E log m_v(u + κZ),

        where u = (rx + θ)/(1 + r) and κ = √r/(1 + r).
        """
        x, s, r = self.observed
        if isinstance(s, ndarray) or isinstance(r, ndarray) or s != 1 or not len(x):
            return super().kl_losses(theta)
        v = r / (1 + r)
        kappa = math.sqrt(r) / (1 + r)
        u = (r * x + theta) / (1 + r)
        smoothed = _smoothed(partial(self.prior.log_marginal, s=v), u, kappa)
        if smoothed is None:
            return super().kl_losses(theta)
        flat_rule = -math.log(v) / 2 + ((x - theta) ** 2 - 1) / (2 * (1 + r))
        return flat_rule + self.log_marginals() - smoothed


def _smoothed(
    function: Callable[[ndarray], ndarray], centres: ndarray, sd: float
) -> ndarray | None:
    """E function(centre + sd Z), by the trapezoid rule on one grid, and interpolation.

    None if that grid would be too long.
    """
    for halvings in range(MAX_HALVINGS + 1):
        steps_per_sd = STEPS_PER_KAPPA * 2**halvings
        step = sd / steps_per_sd
        if np.ptp(centres) / step > MAX_NODES_EACH * len(centres):
            return None
        places = np.arange(-LOSS_SDS * steps_per_sd, LOSS_SDS * steps_per_sd + 1)
        kernel = np.exp(-((places / steps_per_sd) ** 2) / 2)
        kernel /= kernel.sum()
        first = math.floor(centres.min() / step) - 1  # the interpolation needs a node on each side
        last = math.ceil(centres.max() / step) + 2
        values = function(step * np.arange(first + places[0], last + places[-1] + 1))
        gaps = np.convolve(values, kernel * (-1.0) ** places, "valid")  # from twice the step
        if not np.abs(gaps).max() > LOSS_GAP:
            break
    return Cubic(np.convolve(values, kernel, "valid"))([centres / step - (first + 1)])


def _shared_future(s: Real, r: Real) -> float | None:
    """The repeats' one variance, if r varies only because s does."""
    if not (isinstance(s, ndarray) and isinstance(r, ndarray)):
        return None
    futures = r * s
    least = float(futures.min())
    return least if np.ptp(futures) <= ROUNDING * least else None


def _through_a_grid(
    exact: Callable[[Observed], ndarray],
    observed: Observed,
    tolerance: float,
    has_units: bool = True,
) -> ndarray:
    """Rows of values that depend smoothly on x, s and r. Any units are those of x."""
    x, s, r = observed
    if isinstance(s, ndarray):
        sd = np.sqrt(s)
        varying = {"x": x / sd, "log s": np.log(s)}
    else:
        varying = {"x": x}  # a shared s is 1
    future = _shared_future(s, r)
    if isinstance(r, ndarray) and future is None:
        varying["log r"] = np.log(r)

    def in_sds(*points: ndarray) -> ndarray:
        given = dict(zip(varying, points, strict=True))
        r_there = np.exp(given["log r"]) if "log r" in given else r
        if future is not None:
            r_there = future * np.exp(-given["log s"])
        if "log s" not in given:
            return exact(Observed(given["x"], s, r_there))
        sd_there = np.exp(given["log s"] / 2)
        values = exact(Observed(given["x"] * sd_there, sd_there**2, r_there))
        return values / sd_there if has_units else values

    steps = [GRID_STEPS[name] for name in varying]
    found = interpolated(in_sds, list(varying.values()), steps, tolerance)
    if isinstance(s, ndarray) and has_units:
        found *= sd
    return found
