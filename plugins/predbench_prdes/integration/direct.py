"""The risk of a rule that is given only as log p(y | x), from the definition.

One table over (x, y) serves a range of θ. In y it is an even grid, on which the trapezoid rule
converges geometrically; in x it has adaptive panels, which also close in on undeclared jumps.
"""

from __future__ import annotations

import math
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy import ndarray

from predbench import Bounded, Invalid

from ..densities import Density, log_normal
from ..returned_code import evaluated, require_pointwise
from ..setting import Setting
from .laws import masses
from .panels import SIGMAS, gaussian, refine, smoothed_errors, spaced
from .rule import Rule, Table

TOLERANCE = 1e-8
MASS_TOLERANCE = 1e-6
HALVINGS = 7
PROBES = 24  # values of x, and of y, in the table on which pooling is looked for
ENTRIES = 1 << 15  # handed to the rule's function at a time


class _Vanishes(Exception):
    """The density is 0 where the truth is not, so the risk is infinite."""


class DensityRule(Rule):
    def __init__(self, density: Density, setting: Setting) -> None:
        super().__init__(setting)
        self.density, self.prior = density, density.prior
        self.jumps = [sign * float(each) for each in np.ravel(density.jumps) for sign in (-1, 1)]
        self.reach = max(self.jumps, default=0.0)
        self.span = min(16.0, 100 * math.sqrt(setting.r))
        self.step = math.sqrt(setting.r) / 2.5  # in y, to begin with
        limit = setting.lambda_e + 4
        self._require_pointwise(-limit, 1.3 * limit)
        self._require_mass(np.concatenate([np.linspace(-limit, limit, 12), [0, 0.3]]))

    def log_density(self, y: Any, x: Any) -> ndarray:
        values = evaluated("the log density", self.density.log_density, y, x)
        shape = values.shape
        if values.size and not values.max() < np.inf:
            place = np.unravel_index(np.argmin(values < np.inf), shape)
            at = [np.broadcast_to(each, shape)[place] for each in (y, x)]
            raise Invalid(f"the log density is {values[place]} at y = {at[0]:.6g}, x = {at[1]:.6g}")
        return values

    def _require_pointwise(self, low: float, high: float) -> None:
        points = np.linspace(low, high, PROBES)
        function = self.density.log_density
        require_pointwise("the log density", function, points[None, :], points[:, None])

    def _require_mass(self, x: ndarray) -> None:
        mass = masses(self.log_density, x, self.setting)
        if abs(mass[worst := np.abs(mass - 1).argmax()] - 1) > MASS_TOLERANCE:
            raise Invalid(
                f"the density integrates to {mass[worst]:.7g}, not 1, at x = {x[worst]:.6g}"
            )

    def _rows(self, y: ndarray, x: ndarray, positive: bool = True) -> ndarray:
        rows, step = np.empty((len(x), len(y))), max(1, ENTRIES // len(y))
        for start in range(0, len(x), step):
            rows[start : start + step] = self.log_density(y[None, :], x[start : start + step, None])
        if positive and rows.min(initial=0) == -np.inf:
            if -750 < rows[rows > -np.inf].min(initial=0) < -690:
                raise Invalid("the log density underflows to -inf in its tails; compute it in logs")
            raise _Vanishes
        return rows

    @cached_property
    def even(self) -> bool:  # type: ignore[override]
        """Whether p(−y | −x) = p(y | x), on points of every scale."""
        points = np.sinh(np.linspace(0.01, 6, 120))
        y = np.concatenate([-points[::10], points[::10]])
        return np.allclose(
            self._rows(y, points, False), self._rows(-y, -points, False), 1e-11, 1e-11
        )

    def table(self, low: float, high: float) -> Table:
        try:
            return self._table(low, high)
        except _Vanishes:
            return lambda thetas: np.outer([np.inf, 0], np.ones(len(thetas)))

    def _table(self, low: float, high: float) -> Table:
        r, step = self.setting.r, self.step
        edges, margin = spaced(low - SIGMAS, high + SIGMAS, 2, self.jumps), SIGMAS * math.sqrt(r)
        probes = spaced(low, high, 2 * math.sqrt(r))
        trial_x = spaced(low - 3.1, high + 3, 0.5)
        self._require_pointwise(low - SIGMAS, high + SIGMAS)
        self._require_mass(trial_x[-1::-4])
        for _ in range(HALVINGS + 1):
            y = spaced(low - margin, high + margin, step)
            watch = _normalised(gaussian(y, probes, r)).T
            # A sum with alternating signs is the gap between this step and twice it.
            signs, rows = (-1.0) ** np.arange(len(y)), self._rows(y, trial_x)
            rows -= np.einsum("ij,j->i", rows, watch[:, len(probes) // 2])[:, None]
            gaps = np.abs((rows * signs) @ watch) / (1 + np.abs(rows @ watch))
            if gaps.mean(axis=0).max() < 10 * TOLERANCE:
                break
            step /= 2
        panels = refine(lambda x: self._rows(y, x), edges, TOLERANCE + gaps.max(), watch=watch)
        x, values = panels.x.ravel(), panels.values.reshape(-1, len(y))

        def evaluate(thetas: ndarray) -> ndarray:
            by_y = _normalised(gaussian(x, thetas, 1) * panels.weights.ravel()) @ values
            weights = _normalised(gaussian(y, thetas, r))
            mean = np.einsum("ij,ij->i", by_y, weights)
            gap = np.abs(((by_y - mean[:, None]) * weights) @ signs)
            errors = gap + smoothed_errors(panels, thetas, 1) + 1e-14 * np.abs(mean)
            return np.array([-mean - math.log(2 * math.pi * math.e * r) / 2, errors])

        return evaluate

    def small_risk(self, theta: float) -> Bounded:
        limit, step = self.setting.lambda_e + 7, self.step
        edges = spaced(0 if self.even and not theta else -limit, limit, 1.5, self.jumps)
        for _ in range(HALVINGS + 1):
            try:
                panels = refine(partial(self._losses, theta=theta, step=step), edges, 0, TOLERANCE)
            except _Vanishes:
                return Bounded(math.inf, 0.0)
            value, gap = panels.integral() * (1 if edges[0] else 2)
            if abs(gap) <= 10 * TOLERANCE * value:
                break
            step /= 2
        return Bounded(float(value), float(abs(gap) + 2 * panels.errors.sum() + 1e-14 * value))

    def _losses(self, x: ndarray, theta: float, step: float) -> ndarray:
        """The KL loss at each x times x's density, and its gap from twice the step, as columns.

        With δ = log(p/truth), the loss is −E δ, and rounding in δ would drown a loss of 1e-12. As p
        has mass 1 it is also E(e^δ − 1 − δ), in which that rounding is squared. Small losses use
        the second form, on a grid wide enough to hold all of p.
        """
        r = self.setting.r

        def grid(half_width: float) -> tuple[ndarray, ndarray, ndarray]:
            places = np.arange(-(count := math.ceil(half_width / step)), count + 1)
            y = theta + step * places
            return y, log_normal(y, theta, r), step * np.column_stack([places**0, (-1.0) ** places])

        y, log_truth, weights = grid(SIGMAS * math.sqrt(r))
        losses = ((log_truth - self._rows(y, x)) * np.exp(log_truth)) @ weights
        if (small := losses[:, 0] < 1e-6).any():
            y, log_truth, weights = grid(np.abs(x[small]).max() + SIGMAS * math.sqrt(1 + r))
            log_p = np.maximum(self._rows(y, x[small], positive=False), log_truth - 1e300)
            delta, truth, p = log_p - log_truth, np.exp(log_truth), np.exp(log_p)
            excess = np.where(delta < 1, truth * np.expm1(np.minimum(delta, 1)), p - truth)
            losses[small] = (excess - truth * np.where(delta > -1e299, delta, 0)) @ weights
            outside = -excess @ weights[:, 0]  # the mass of heavy tails, beyond even this grid
            losses[small, 0] += np.where(outside > 4e-15, outside, 0)
        return losses * np.exp(log_normal(x, theta, 1))[:, None]


def _normalised(weights: ndarray) -> ndarray:
    return weights / weights.sum(axis=1, keepdims=True)
