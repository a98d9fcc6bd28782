"""A spike, and a slab of mass η with the density (a/2)·exp(−a|θ|)."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from ..decorator import prde
from ..gaussian import log_normal_cdf
from ..priors.prior import Prior, Slab


@dataclass
class Laplace(Slab):
    mass: float
    rate: float

    def log_marginal(self, x: np.ndarray, s: float) -> np.ndarray:
        a = self.rate
        sd = math.sqrt(s)
        positive = log_normal_cdf((x - a * s) / sd) - a * x
        negative = log_normal_cdf((-x - a * s) / sd) + a * x
        return math.log(self.mass * a / 2) + a * a * s / 2 + np.logaddexp(positive, negative)


@prde("spike-laplace", citation="Johnstone and Silverman (2004), as in the R package EbayesThresh")
def spike_laplace(eta: float, r: float, rate: Annotated[float, Ge(1e-3), Le(20)] = 0.5) -> Prior:
    """A spike and a Laplace slab.

    Args:
        eta: The share of the means that is not zero.
        r: The future's variance over the past's.
        rate: a.
    """
    return Prior(1 - eta, Laplace(eta, rate))
