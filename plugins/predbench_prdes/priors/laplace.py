"""The Laplace slab."""

import math
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from ..arrays import Real
from ..gaussian import log_add, log_normal_cdf
from .prior import Slab


def log_laplace_marginal(x: ndarray, s: Real, rate: Real) -> ndarray:
    """The log of (a/2)·exp(a²s/2)·Σ± exp(∓ax)·Φ((±x − as)/√s), with a the rate; broadcasting."""
    a = rate
    sd = np.sqrt(s)
    positive = log_normal_cdf((x - a * s) / sd) - a * x
    negative = log_normal_cdf((-x - a * s) / sd) + a * x
    return np.log(a / 2) + a * a * s / 2 + log_add(positive, negative)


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

    def log_marginal(self, x: ndarray, s: Real) -> ndarray:
        return math.log(self.mass) + log_laplace_marginal(x, s, self.rate)

    def scaled(self, factor: float) -> "Laplace":
        return Laplace(self.mass, self.rate / factor)
