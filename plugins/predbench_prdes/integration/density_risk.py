"""The risk of a rule that is given only as log p(y | x), from the definition.

One table over (x, y) serves a range of θ. In y it is an even grid, on which the trapezoid rule
converges geometrically; in x it has adaptive panels, which also close in on undeclared jumps.
A sum with alternating signs is the gap between the trapezoid rule and that of twice the step.
"""

import math
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from predbench import Bounded, Invalid

from ..arrays import chunks
from ..densities import Density
from ..gaussian import SIGMAS, log_normal, normal_kernel
from ..returned_code import UNDERFLOW, UNDERFLOWS, log_density_values, require_pointwise
from ..setting import Setting
from .panels import ROUNDING, refine, spaced
from .risk_curve import Rule, Table
from .tabulation import require_mass_one

TOLERANCE = 1e-8  # of a panel in x
GAP_TOLERANCE = 1e-7  # of the gap in y, which is the error of the coarser rule
MAX_HALVINGS = 7  # of the step in y; only a kink needs them all
WIDEST_SPAN = 16.0  # of θ in one table, and at most
SPAN_IN_SDS = 100  # so many of the future's standard deviations: its size is span² / √r
PROBES = 24  # values of x, and of y, in the table on which pooling is looked for
ODD_SHIFT = 0.1  # keeps trial points off zero and off round numbers, where rules are special
EVEN_TOLERANCE = 1e-11
SMALL_LOSS = 1e-6  # below this, rounding in the log density would show in the eighth digit
MASS_ROUNDING = 4e-15  # a smaller shortfall in a density's mass is only rounding


class _Vanishes(Exception):
    """The density is 0 where the truth is not, so the risk is infinite."""


class _FutureGrid(NamedTuple):
    """Even steps in y around θ."""

    y: ndarray
    log_truth: ndarray  # log N(y; θ, r)
    weights: ndarray  # two columns: those of the trapezoid rule, and those of its gap

    @classmethod
    def around(cls, theta: float, r: float, half_width: float, step: float) -> _FutureGrid:
        count = math.ceil(half_width / step)
        places = np.arange(-count, count + 1)
        y = theta + step * places
        signs = np.column_stack([np.ones(len(y)), (-1.0) ** places])
        return cls(y, log_normal(y, theta, r), step * signs)


class DensityRule(Rule):
    def __init__(self, density: Density, setting: Setting) -> None:
        super().__init__(setting)
        self.density = density
        self.prior = density.prior
        self.jumps = [sign * float(each) for each in np.ravel(density.jumps) for sign in (-1, 1)]
        self.reach = max(self.jumps, default=0.0)
        self.sd = math.sqrt(setting.r)
        self.span = min(WIDEST_SPAN, SPAN_IN_SDS * self.sd)
        self.first_step = self.sd / 2.5  # in y: twice this still integrates a Gaussian to 1e-13
        limit = setting.lambda_e + 4  # X is seldom further than 4 from θ
        self._require_pointwise(-limit, limit + ODD_SHIFT)
        self._require_mass(np.concatenate([np.linspace(-limit, limit, 12), [0, 3 * ODD_SHIFT]]))

    def log_density(self, y: ndarray, x: ndarray) -> ndarray:
        return log_density_values(self.density.log_density, y, x)

    def _require_pointwise(self, low: float, high: float) -> None:
        points = np.linspace(low, high, PROBES)
        function = self.density.log_density
        require_pointwise("the log density", function, points[None, :], points[:, None])

    def _require_mass(self, x: ndarray) -> None:
        require_mass_one(self.log_density, x, self.setting)

    def _rows(self, y: ndarray, x: ndarray) -> ndarray:
        """log p(y | x), with a row for each x."""
        rows = np.empty((len(x), len(y)))
        for part in chunks(len(x), len(y)):
            rows[part] = self.log_density(y[None, :], x[part, None])
        return rows

    def _finite_rows(self, y: ndarray, x: ndarray) -> ndarray:
        rows = self._rows(y, x)
        if rows.min(initial=0) > -np.inf:
            return rows
        if UNDERFLOW[0] < rows[rows > -np.inf].min(initial=0) < UNDERFLOW[1]:
            raise Invalid(UNDERFLOWS.format("the log density"))
        raise _Vanishes

    @cached_property
    def even(self) -> bool:
        x = np.sinh(np.linspace(0.01, 6, 120))  # points of every scale, from 0.01 to 200
        y = np.concatenate([-x[::10], x[::10]])
        return np.allclose(self._rows(y, x), self._rows(-y, -x), EVEN_TOLERANCE, EVEN_TOLERANCE)

    def table(self, low: float, high: float) -> Table:
        try:
            return self._table(low, high)
        except _Vanishes:
            return lambda thetas: np.outer([np.inf, 0], np.ones(len(thetas)))

    def _table(self, low: float, high: float) -> Table:
        r = self.setting.r
        trial_x = spaced(low - 3 - ODD_SHIFT, high + 3, 0.5)  # where X usually falls
        self._require_pointwise(low - SIGMAS, high + SIGMAS)
        self._require_mass(trial_x[::-4])
        y, averages, worst_gap = self._fine_enough_y(low, high, trial_x)
        edges = spaced(low - SIGMAS, high + SIGMAS, 2, self.jumps)
        panels = refine(partial(self._finite_rows, y), edges, TOLERANCE + worst_gap, watch=averages)
        x = panels.x.ravel()
        values = panels.values.reshape(-1, len(y))
        signs = (-1.0) ** np.arange(len(y))
        entropy = math.log(2 * math.pi * math.e * r) / 2

        def evaluate(thetas: ndarray) -> ndarray:
            x_weights = _normalised(normal_kernel(x, thetas, 1) * panels.weights.ravel())
            y_weights = _normalised(normal_kernel(y, thetas, r))
            by_y = x_weights @ values
            means = np.einsum("ij,ij->i", by_y, y_weights)
            gaps = np.abs(((by_y - means[:, None]) * y_weights) @ signs)
            errors = gaps + panels.smoothed_errors(thetas, 1) + ROUNDING * np.abs(means)
            return np.array([-means - entropy, errors])

        return evaluate

    def _fine_enough_y(
        self, low: float, high: float, trial_x: ndarray
    ) -> tuple[ndarray, ndarray, float]:
        """A grid of y; a matrix that averages over it, for some θ; and the worst gap left."""
        thetas = spaced(low, high, 2 * self.sd)
        margin = SIGMAS * self.sd
        for halvings in range(MAX_HALVINGS + 1):
            y = spaced(low - margin, high + margin, self.first_step / 2**halvings)
            averages = _normalised(normal_kernel(y, thetas, self.setting.r)).T
            rows = self._finite_rows(y, trial_x)
            centred = rows - (rows @ averages[:, len(thetas) // 2])[:, None]
            signs = (-1.0) ** np.arange(len(y))
            gaps = np.abs((centred * signs) @ averages) / (1 + np.abs(centred @ averages))
            if gaps.mean(axis=0).max() < GAP_TOLERANCE:
                break
        return y, averages, gaps.max()

    def small_risk(self, theta: float) -> Bounded:
        limit = self.setting.lambda_e + 7  # X lies beyond it with a chance below 1e-11 η
        if self.even and not theta:
            edges = spaced(0, limit, 1.5, self.jumps)
            sides = 2
        else:
            edges = spaced(-limit, limit, 1.5, self.jumps)
            sides = 1
        for halvings in range(MAX_HALVINGS + 1):
            losses = partial(self._losses, theta=theta, step=self.first_step / 2**halvings)
            try:
                panels = refine(losses, edges, relative=TOLERANCE)
            except _Vanishes:
                return Bounded(math.inf, 0.0)
            value, gap = sides * panels.integral()
            if abs(gap) <= GAP_TOLERANCE * value:
                break
        return Bounded(float(value), float(abs(gap) + 2 * panels.errors.sum() + ROUNDING * value))

    def _losses(self, x: ndarray, theta: float, step: float) -> ndarray:
        """The KL loss at each x times x's density, and its gap, as two columns."""
        grid = _FutureGrid.around(theta, self.setting.r, SIGMAS * self.sd, step)
        log_ratios = grid.log_truth - self._finite_rows(grid.y, x)
        losses = (log_ratios * np.exp(grid.log_truth)) @ grid.weights
        small = losses[:, 0] < SMALL_LOSS
        if small.any():
            losses[small] = self._small_losses(x[small], theta, step)
        return losses * np.exp(log_normal(x, theta, 1))[:, None]

    def _small_losses(self, x: ndarray, theta: float, step: float) -> ndarray:
        """The KL loss at each x, and its gap, to a relative accuracy.

        With δ = log(p/truth), the loss is −E δ, and rounding in δ would drown a loss of 1e-12. As p
        has mass 1 it is also E(e^δ − 1 − δ), in which that rounding is squared. This form needs a
        grid wide enough to hold all of p.
        """
        r = self.setting.r
        grid = _FutureGrid.around(theta, r, np.abs(x).max() + SIGMAS * math.sqrt(1 + r), step)
        truth = np.exp(grid.log_truth)
        log_p = self._rows(grid.y, x)
        delta = log_p - grid.log_truth
        # p − truth: by expm1 where they are close, and directly where expm1 could overflow.
        excess = np.where(delta < 1, truth * np.expm1(np.minimum(delta, 1)), np.exp(log_p) - truth)
        finite_delta = np.where(delta > -np.inf, delta, 0)  # p may vanish where the truth has
        losses = (excess - truth * finite_delta) @ grid.weights
        beyond_the_grid = -excess @ grid.weights[:, 0]  # the mass of heavy tails
        losses[:, 0] += np.where(beyond_the_grid > MASS_ROUNDING, beyond_the_grid, 0)
        return losses


def _normalised(weights: ndarray) -> ndarray:
    return weights / weights.sum(axis=1, keepdims=True)
