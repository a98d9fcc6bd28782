"""A spike, and a uniform slab of mass η on [−l, l]. Its risk grows without bound beyond l."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from ..decorator import prde
from ..gaussian import log_normal_cdf
from ..priors.prior import Prior, Slab
from ..setting import Setting
from . import CLUSTERED


@dataclass
class Uniform(Slab):
    mass: float
    reach: float
    broadcasts = True

    def log_marginal(self, x: np.ndarray, s: float | np.ndarray) -> np.ndarray:
        sd = np.sqrt(s)
        upper = log_normal_cdf((self.reach - x) / sd)
        lower = log_normal_cdf((-self.reach - x) / sd)
        share_between = np.maximum(-np.expm1(lower - upper), np.finfo(float).tiny)
        return math.log(self.mass / (2 * self.reach)) + upper + np.log(share_between)


@prde("sus", citation=CLUSTERED)
def sus(eta: float, r: float, width_lambda_f: Annotated[float, Ge(0.01), Le(100)] = 5.0) -> Prior:
    """A spike and a uniform slab.

    Args:
        eta: The share of the means that is not zero.
        r: The future's variance over the past's.
        width_lambda_f: l, in units of λ_f.
    """
    return Prior(1 - eta, Uniform(eta, width_lambda_f * Setting(eta, r).lambda_f))
