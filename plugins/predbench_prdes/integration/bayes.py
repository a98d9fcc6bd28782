"""The risk of a Bayes rule from its prior's marginals mₛ, with Z standard normal:

    ρ(θ) = ½ log(1/v) + E log m₁(θ + Z) − E log m_v(θ + √v Z)

Both terms are Gaussian averages of one function, so one table of each gives the whole curve.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy import ndarray

from predbench import Bounded, Invalid

from ..densities import log_normal
from ..priors import Prior
from ..returned_code import require_pointwise
from ..setting import Setting
from .panels import SIGMAS, Panels, gaussian, refine, smoothed_errors, spaced
from .rule import Rule, Table

TOLERANCE = 1e-9
PROBES = 64  # values of x on which pooling is looked for


class BayesRule(Rule):
    span = 60.0
    prior: Prior

    def __init__(self, prior: Prior, setting: Setting) -> None:
        super().__init__(setting)
        self.prior, self.reach = prior, prior.reach
        points = np.linspace(0, setting.lambda_e + SIGMAS, PROBES)
        require_pointwise("the prior's marginal", partial(prior.log_slabs, s=1.0), points)

    def log_density(self, y: Any, x: Any) -> ndarray:
        return self.prior.log_predictive(y, x, self.setting.r)

    def table(self, low: float, high: float) -> Table:
        v = self.setting.v
        first, second = (self._average(low, high, s) for s in (1.0, v))

        def evaluate(thetas: ndarray) -> ndarray:
            (past, error), (both, other_error) = first(thetas), second(thetas)
            return np.array([past - both - math.log(v) / 2, error + other_error])

        return evaluate

    def _average(
        self, low: float, high: float, s: float
    ) -> Callable[[ndarray], tuple[ndarray, ndarray]]:
        """θ ↦ E log mₛ(θ + √s Z)."""
        margin = SIGMAS * math.sqrt(s)
        edges = spaced(low - margin, high + margin, 2 * math.sqrt(s))
        panels = _finite(
            refine(partial(self.prior.log_marginal, s=s), edges, TOLERANCE * math.sqrt(s))
        )
        x, weights, values = panels.x.ravel(), panels.weights.ravel(), panels.values.ravel()

        def average(thetas: ndarray) -> tuple[ndarray, ndarray]:
            near = slice(*np.searchsorted(x, [thetas[0] - margin, thetas[-1] + margin]))
            kernel = gaussian(x[near], thetas, s)
            # Over the weights' own sum, lest their rounding far out be multiplied by a large log m.
            mean = (kernel @ (weights[near] * values[near])) / (kernel @ weights[near])
            return mean, smoothed_errors(panels, thetas, s) + 1e-14 * np.abs(mean)

        return average

    def small_risk(self, theta: float) -> Bounded:
        """The paper's (2.2): θ²/2r + E log(1 + N₁) − E log(1 + N_v); Nₛ is slabs over spike."""
        prior, (_, r), v = self.prior, self.setting, self.setting.v
        if not prior.spike:
            return Bounded(*self.table(theta, theta)(np.array([theta]))[:, 0].tolist())

        def term(x: ndarray, s: float) -> ndarray:
            odds = prior.log_slabs(x, s) - math.log(prior.spike) - log_normal(x, 0, s)
            weight = np.exp(log_normal(x, theta, s)) + np.exp(log_normal(x, -theta, s))
            return weight * np.logaddexp(0, odds)

        limit = self.setting.lambda_e + SIGMAS
        past, both = (
            _finite(
                refine(
                    partial(term, s=s), math.sqrt(s) * spaced(0, limit, 1), relative=TOLERANCE / 10
                )
            )
            for s in (1.0, v)
        )
        value = theta**2 / (2 * r) + past.integral()[0] - both.integral()[0]
        return Bounded(
            float(value), float(past.errors.sum() + both.errors.sum() + 1e-14 * past.integral()[0])
        )

    def bayes_risk(self) -> Bounded:
        """The risk averaged over the prior, divided by η.

        Averaging E log mₛ over the slabs is integrating log mₛ against their own marginal.
        """
        prior, (eta, _), v = self.prior, self.setting, self.setting.v

        def term(x: ndarray, s: float) -> ndarray:
            slabs = prior.log_slabs(x, s)
            return 2 * np.exp(slabs - math.log(eta)) * prior.with_spike(slabs, x, s)

        tables = []
        for s in (1.0, v):
            core = spaced(0, self.reach + SIGMAS * math.sqrt(s), 3 * math.sqrt(s))
            tail = core[-1] * 1.3 ** np.arange(120)
            edges = np.concatenate([core, tail[1:][np.abs(term(tail, s) * tail)[:-1] > 1e-14]])
            tables.append(_finite(refine(partial(term, s=s), edges, relative=TOLERANCE / 10)))
        origin, slabs = self.origin_risk, sum(each.mass for each in prior.slabs) / eta
        value = tables[0].integral()[0] - tables[1].integral()[0] - slabs * math.log(v) / 2
        error = sum(each.errors.sum() for each in tables) + origin.error / eta
        return Bounded(float(value + prior.spike * origin.value / eta), float(error))


def _finite(panels: Panels) -> Panels:
    if not np.isfinite(panels.values).all():
        x = panels.x[~np.isfinite(panels.values[..., 0])][0]
        raise Invalid(f"the prior's marginal is not finite at x = {x:g}")
    return panels
