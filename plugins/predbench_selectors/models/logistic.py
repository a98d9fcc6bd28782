"""Logistic regression: P(y = 1) = 1/(1 + exp(−η)), so the loss is log(1 + exp((1 − 2y)η))."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray
lazy from scipy.stats import bernoulli
lazy from scipy.stats.distributions import rv_frozen

from ..elementary import exponential, softplus
from .convex.exponential import ExponentialFamily
from .convex.posterior import ConvexPrediction
from .convex.tilting import Cavities

STRAIGHT = 7.0  # |η| beyond which the loss is within 0.001 of a straight line


@dataclass(frozen=True)
class Logistic(ExponentialFamily):
    name = "logistic"
    response = "binary"
    prior_sd = 2.5

    def varying(self, eta: ndarray, y: ndarray) -> ndarray:
        return softplus((1 - 2 * y) * eta)

    def bends(self, y: ndarray) -> list[ndarray]:
        return [np.zeros(len(y))]

    def turn(self, y: ndarray, power: ndarray) -> list[ndarray]:
        sign = 1 - 2 * y
        return [-sign * (STRAIGHT + np.log1p(power)), sign * STRAIGHT]

    def responses(self, eta: ndarray) -> tuple[ndarray, ndarray]:
        odds = exponential(-np.abs(eta))  # of the less likely outcome
        likelier = 1 / (1 + odds)
        return np.where(eta > 0, likelier, odds * likelier), odds * likelier**2

    def derivatives(self, eta: ndarray, y: ndarray, width: float) -> tuple[ndarray, ndarray]:
        """By the chance of the other outcome, which does not round to 0 when the fit is sure."""
        sign = 1 - 2 * y
        other, variance = self.responses(sign * eta)
        return sign * other, variance

    def averaged(self, mean: ndarray, spread: ndarray) -> tuple[ndarray, ndarray, ndarray]:
        chance, square = (
            np.exp(self.tilted(Cavities.unguessed(mean, spread, np.ones(1), power)).log_mass)
            for power in (1.0, 2.0)
        )
        chance = np.minimum(chance, 1)
        return chance, np.maximum(square - chance**2, 0), np.maximum(chance - square, 0)

    def law(self, prediction: ConvexPrediction) -> rv_frozen:
        return bernoulli(prediction.response_moments()[0])
