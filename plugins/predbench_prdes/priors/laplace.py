"""The Laplace slab."""

import math
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from predbench import Invalid

from ..arrays import Real
from ..gaussian import log_add, log_normal_cdf
from .prior import Slab


def _log_halves(x: ndarray, s: Real, a: Real) -> tuple[ndarray, ndarray]:
    """The logs of (a/2)·exp(a²s/2 ∓ ax)·Φ((±x − as)/√s): the marginal's parts from θ ≷ 0."""
    sd = np.sqrt(s)
    constant = np.log(a / 2) + a * a * s / 2
    positive = constant - a * x + log_normal_cdf((x - a * s) / sd)
    negative = constant + a * x + log_normal_cdf((-x - a * s) / sd)
    return positive, negative


def log_laplace_marginal(x: ndarray, s: Real, rate: Real) -> ndarray:
    """The log of Laplace(rate) convolved with N(0, s), broadcasting."""
    return log_add(*_log_halves(x, s, rate))


@dataclass
class Laplace(Slab):
    """A slab with the density mass × (rate/2)·exp(−rate·|θ|).

    Attributes:
        mass: Its total mass.
        rate: How fast it falls.
    """

    mass: float
    rate: float
    broadcasts = True

    def __post_init__(self) -> None:
        if not (self.mass > 0 and 0 < self.rate < math.inf):
            raise Invalid("a Laplace slab needs a positive mass and a positive rate")

    def log_marginal(self, x: ndarray, s: Real) -> ndarray:
        return math.log(self.mass) + log_laplace_marginal(x, s, self.rate)

    def posterior(self, x: ndarray, s: Real) -> tuple[ndarray, ndarray]:
        positive, negative = _log_halves(x, s, self.rate)
        mean_sign = np.tanh((positive - negative) / 2)
        return math.log(self.mass) + log_add(positive, negative), x - self.rate * s * mean_sign

    def scaled(self, factor: float) -> Laplace:
        return Laplace(self.mass, self.rate / factor)
