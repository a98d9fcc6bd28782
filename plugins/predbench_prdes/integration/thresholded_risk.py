"""The risk of a Bayes rule for |x| ≤ λ, and of the flat prior's N(x, 1 + r) beyond.

The two log densities differ by log m_v(W) − log m₁(X), where W = (rX + Y)/(1 + r). Given W, X is
N(W, 1 − v) whatever θ is. So with qₛ(w) = P(|N(w, 1 − s)| ≤ λ), the Bayes rule's formula holds with
qₛ log mₛ in place of log mₛ.
"""

import math

import numpy as np
from numpy import ndarray

from ..gaussian import log_normal, log_normal_cdf
from ..priors.prior import Prior
from ..setting import Setting
from .bayes_risk import BayesRule


class ThresholdedRule(BayesRule):
    is_bayes = False

    def __init__(self, prior: Prior, threshold: float, setting: Setting) -> None:
        super().__init__(prior, setting)
        self.threshold = threshold
        self.reach = threshold
        self.jumps = (-threshold, threshold)

    def log_density(self, y: ndarray, x: ndarray) -> ndarray:
        flat = log_normal(y, x, 1 + self.setting.r)
        return np.where(np.abs(x) <= self.threshold, super().log_density(y, x), flat)

    def _share_in_use(self, x: ndarray, s: float) -> ndarray:
        """qₛ(x)."""
        distance = np.abs(x)
        if s == 1:
            return distance <= self.threshold
        ends = np.array([[self.threshold], [-self.threshold]])
        upper, lower = np.exp(log_normal_cdf((ends - distance) / math.sqrt(1 - s)))
        return upper - lower

    def _risk_of_the_spike(self, theta: float) -> float:
        """That of N(0, r) below the threshold, and of N(x, 1 + r) above it."""
        r = self.setting.r
        distances = self.threshold + np.array([-theta, theta])
        chance_above = np.exp(log_normal_cdf(-distances)).sum()
        excess_square = distances @ np.exp(log_normal(distances, 0, 1))  # E(Z² − 1; above)
        above = -math.log(self.setting.v) / 2 * chance_above + excess_square / (2 * (1 + r))
        return float((1 - chance_above) * theta**2 / (2 * r) + above)
