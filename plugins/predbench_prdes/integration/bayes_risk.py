"""The risk of a Bayes rule from its prior's marginals mₛ, with Z standard normal:

    ρ(θ) = ½ log(1/v) + E log m₁(θ + Z) − E log m_v(θ + √v Z)

Both terms are Gaussian averages of one function, so one table of each gives the whole curve.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy import ndarray

from predbench import Bounded, Invalid

from ..arrays import Real
from ..gaussian import SIGMAS, log_normal, normal_kernel
from ..priors.prior import Prior
from ..returned_code import require_pointwise
from ..setting import Setting
from .panels import ROUNDING, Panels, refine, spaced
from .risk_curve import Rule, Table

TOLERANCE = 1e-9  # of a panel, in a Gaussian average
RELATIVE_TOLERANCE = 1e-10  # of a panel, in an integral as small as η
PROBES = 64  # values of x on which pooling is looked for
TAIL_EDGES = 1.3 ** np.arange(120)  # times where the tail begins: enough for a Cauchy tail to end


class GaussianAverage:
    """θ ↦ E f(θ + √s Z) and its error, for rising θ in [low, high], from one table of f."""

    def __init__(
        self,
        function: Callable[[ndarray], ndarray],
        low: float,
        high: float,
        s: float,
        jumps: Sequence[float],
    ) -> None:
        sd = math.sqrt(s)
        self.s = s
        self.margin = SIGMAS * sd
        edges = spaced(low - self.margin, high + self.margin, 2 * sd, jumps)
        self.panels = _finite(refine(function, edges, TOLERANCE * sd))

    def __call__(self, thetas: ndarray) -> tuple[ndarray, ndarray]:
        x = self.panels.x.ravel()
        near = slice(*np.searchsorted(x, [thetas[0] - self.margin, thetas[-1] + self.margin]))
        weights = self.panels.weights.ravel()[near]
        values = self.panels.values.ravel()[near]
        kernel = normal_kernel(x[near], thetas, self.s)
        # Over the weights' own sum, lest their rounding far out be multiplied by a large value.
        means = (kernel @ (weights * values)) / (kernel @ weights)
        return means, self.panels.smoothed_errors(thetas, self.s) + ROUNDING * np.abs(means)


class BayesRule(Rule):
    span = 60.0
    prior: Prior
    is_bayes = True

    def __init__(self, prior: Prior, setting: Setting) -> None:
        super().__init__(setting)
        self.prior = prior
        self.reach = prior.reach
        points = np.linspace(0, setting.lambda_e + SIGMAS, PROBES)
        require_pointwise("the prior's marginal", partial(prior.log_slabs, s=1.0), points)

    def log_density(self, y: ndarray, x: ndarray) -> ndarray:
        return self.prior.log_predictive(y, x, self.setting.r)

    def _share_in_use(self, x: ndarray, s: float) -> Real:
        """The weight of log mₛ(x) in the risk, for subclasses that use the prior only in part."""
        return 1.0

    def _risk_of_the_spike(self, theta: float) -> float:
        """The risk if the prior had no slabs."""
        return theta**2 / (2 * self.setting.r)

    def _mean_log_marginal(self, low: float, high: float, s: float) -> GaussianAverage:
        def function(x: ndarray) -> ndarray:
            return self._share_in_use(x, s) * self.prior.checked_log_marginal(x, s)

        return GaussianAverage(function, low, high, s, self.jumps)

    def table(self, low: float, high: float) -> Table:
        v = self.setting.v
        past = self._mean_log_marginal(low, high, 1.0)
        pooled = self._mean_log_marginal(low, high, v)

        def evaluate(thetas: ndarray) -> ndarray:
            first, first_errors = past(thetas)
            second, second_errors = pooled(thetas)
            return np.array([first - second - math.log(v) / 2, first_errors + second_errors])

        return evaluate

    def small_risk(self, theta: float) -> Bounded:
        """The paper's (2.2): θ²/2r + E log(1 + N₁) − E log(1 + N_v); Nₛ is slabs over spike."""
        if not self.prior.spike:
            value, error = self.table(theta, theta)(np.array([theta]))[:, 0].tolist()
            return Bounded(value, error)
        past = self._mean_log_odds(theta, 1.0)
        pooled = self._mean_log_odds(theta, self.setting.v)
        value = self._risk_of_the_spike(theta) + past.value - pooled.value
        return Bounded(value, past.error + pooled.error + ROUNDING * past.value)

    def _mean_log_odds(self, theta: float, s: float) -> Bounded:
        """E log(1 + Nₛ(θ + √s Z)). Nₛ is even, so both signs are integrated over x ≥ 0."""

        def integrand(x: ndarray) -> ndarray:
            log_odds = self.prior.log_slabs(x, s) - self.prior.log_spike(x, s)
            weight = np.exp(log_normal(x, theta, s)) + np.exp(log_normal(x, -theta, s))
            return weight * self._share_in_use(x, s) * np.logaddexp(0, log_odds)

        sd = math.sqrt(s)
        return _integral(
            integrand, spaced(0, sd * (self.setting.lambda_e + SIGMAS), sd, self.jumps)
        )

    def bayes_risk(self) -> Bounded:
        """The risk averaged over the prior, divided by η."""
        eta = self.setting.eta
        v = self.setting.v
        past = self._slabs_mean_log_marginal(1.0)
        pooled = self._slabs_mean_log_marginal(v)
        slabs_share = sum(each.mass for each in self.prior.slabs) / eta
        from_slabs = past.value - pooled.value - slabs_share * math.log(v) / 2
        from_spike = self.prior.spike * self.origin_risk.value / eta
        error = past.error + pooled.error + self.origin_risk.error / eta
        return Bounded(float(from_slabs + from_spike), error)

    def _slabs_mean_log_marginal(self, s: float) -> Bounded:
        """E log mₛ over the slabs, divided by η: log mₛ against the slabs' own marginal."""

        def integrand(x: ndarray) -> ndarray:
            log_slabs = self.prior.log_slabs(x, s)
            log_marginal = np.logaddexp(log_slabs, self.prior.log_spike(x, s))
            return 2 * np.exp(log_slabs - math.log(self.setting.eta)) * log_marginal

        sd = math.sqrt(s)
        core = spaced(0, self.reach + SIGMAS * sd, 3 * sd)
        tail = core[-1] * TAIL_EDGES
        matters = np.abs(integrand(tail) * tail) > ROUNDING
        return _integral(integrand, np.concatenate([core, tail[1:][matters[:-1]]]))


def _integral(integrand: Callable[[ndarray], ndarray], edges: ndarray) -> Bounded:
    panels = _finite(refine(integrand, edges, relative=RELATIVE_TOLERANCE))
    return Bounded(panels.integral().item(), float(panels.errors.sum()))


def _finite(panels: Panels) -> Panels:
    if not np.isfinite(panels.values).all():
        x = panels.x[~np.isfinite(panels.values[..., 0])][0]
        raise Invalid(f"the prior's marginal is not finite at x = {x:g}")
    return panels
