"""The horseshoe: θ ~ N(0, σ²), with σ half-Cauchy of scale τ. By default τ = η.

The mixture over log σ is summed by the trapezoid rule, which is accurate to about 1e-10 here. The
terms too narrow to tell from zero form the spike, so that ρ(0) keeps its relative accuracy.
"""

import math
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from ..decorator import prde
from ..gaussian import log_sum_exp
from ..priors.prior import Prior, Slab, chunks

STEP = 0.2  # in log σ
# The sum starts at σ = min(NARROW_PRODUCT/τ, NARROW_SD). Narrower terms act as zero does.
NARROW_PRODUCT = 1e-10
NARROW_SD = 1e-3
WIDE = 1e5  # the sum ends at this times the largest x; further terms add its inverse squared
WIDEST = 1e20  # for the total mass, to which further terms add only rounding


class Mixture(Slab):
    def __init__(self, tau: float) -> None:
        self.tau = tau
        _, log_weights = self._terms(WIDEST)
        self.mass = float(np.exp(log_weights).sum())

    def _terms(self, widest: float) -> tuple[np.ndarray, np.ndarray]:
        """The variances σ², and their log weights."""
        narrowest = min(NARROW_PRODUCT / self.tau, NARROW_SD)
        log_sd = np.arange(math.log(narrowest), math.log(widest), STEP)
        log_ratio = log_sd - math.log(self.tau)
        log_weights = math.log(2 * STEP / math.pi) - np.logaddexp(log_ratio, -log_ratio)
        return np.exp(2 * log_sd), log_weights

    def log_marginal(self, x: np.ndarray, s: float) -> np.ndarray:
        variances, log_weights = self._terms(WIDE * (1 + x.max(initial=0) + self.tau))
        spreads = (s + variances)[:, None]
        log_heights = log_weights[:, None] - np.log(2 * math.pi * spreads) / 2
        found = np.empty(len(x))
        for part in chunks(len(x), len(spreads)):
            found[part] = log_sum_exp(log_heights - 0.5 / spreads * x[part] ** 2)
        return found


@prde("horseshoe", citation="Carvalho et al. (2010), as in arXiv 2604.01266")
def horseshoe(
    eta: float, r: float, tau: Annotated[float, Ge(1e-300), Le(100)] | None = None
) -> Prior:
    """The horseshoe prior with a fixed global scale.

    Args:
        eta: The share of the means that is not zero.
        r: The future's variance over the past's.
        tau: τ, in place of η.
    """
    mixture = Mixture(tau or eta)
    return Prior(1 - mixture.mass, mixture)
