"""The horseshoe slab: θ ~ N(0, σ²), with σ half-Cauchy.

The mixture over log σ is summed by the trapezoid rule, which is accurate to about 1e-10 here.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from ..arrays import Real
from .normals import Normals
from .prior import Slab

STEP = 0.2  # in log σ
WIDE = 1e5  # the sum ends at this times the largest x; further terms add its inverse squared
WIDEST = 1e20  # times τ + the first σ, for the total mass: further terms add only rounding


def log_sds(narrowest: float, largest: float) -> ndarray:
    """The terms' log σ, for values, standard deviations and τ up to `largest`."""
    return np.arange(math.log(narrowest), math.log(WIDE * largest), STEP)


def log_weights(log_sd: ndarray, tau: Real) -> ndarray:
    """The terms' log weights, broadcasting."""
    log_ratio = log_sd - np.log(tau)
    return math.log(2 * STEP / math.pi) - np.logaddexp(log_ratio, -log_ratio)


def narrow_mass(narrowest: float, taus: ndarray) -> ndarray:
    """For each τ, the mass of the terms below the first."""
    log_sd = math.log(narrowest) - np.arange(STEP, math.log(WIDEST), STEP)
    return np.exp(log_weights(log_sd, taus[:, None])).sum(axis=1)


@dataclass
class Horseshoe(Slab):
    """The horseshoe without its narrowest part, which acts as a mass at zero does.

    Attributes:
        tau: The scale of σ.
        narrowest: The smallest σ.
    """

    tau: float
    narrowest: float
    broadcasts = True

    def __post_init__(self) -> None:
        log_sd = log_sds(self.narrowest, WIDEST * (self.tau + self.narrowest))
        self.mass = float(np.exp(log_weights(log_sd, self.tau)).sum())

    def _normals(self, x: ndarray, s: Real) -> Normals:
        """The terms that count at these x."""
        largest = np.abs(x).max(initial=0) + math.sqrt(np.max(s)) + self.tau + self.narrowest
        log_sd = log_sds(self.narrowest, largest)
        return Normals(np.exp(log_weights(log_sd, self.tau)), 0, np.exp(2 * log_sd))

    def log_marginal(self, x: ndarray, s: Real) -> ndarray:
        return self._normals(x, s).log_marginal(x, s)

    def posterior(self, x: ndarray, s: Real) -> tuple[ndarray, ndarray]:
        return self._normals(x, s).posterior(x, s)

    def scaled(self, factor: float) -> Horseshoe:
        return Horseshoe(self.tau * factor, self.narrowest * factor)
