"""For |x| ≤ λₑ, the Bayes rule of one cluster on each side; otherwise N(x, 1 + r).

The cluster has K equal atoms min(λ_f(1 + 2r)ᵏ, λₑ), k = 0..K − 1. Read literally, the paper's K is
0 for r ≥ ½; here it is at least 1.
"""

import math

import numpy as np

from ..decorator import prde
from ..densities import Density, switching
from ..priors.atoms import Atoms
from ..priors.prior import Prior
from ..setting import Setting
from . import CLUSTERED


@prde("thresholded", citation=f"Mukherjee and Johnstone (2015), as in {CLUSTERED}")
def thresholded(eta: float, r: float) -> Density:
    """A cluster prior below the threshold, and the flat prior above it."""
    setting = Setting(eta, r)
    K = max(1, math.ceil(math.log(1 + 1 / r) / (2 * math.log(1 + 2 * r))))
    cluster = np.minimum(setting.lambda_f * (1 + 2 * r) ** np.arange(K), setting.lambda_e)
    prior = Prior(1 - eta, Atoms(cluster, math.log(eta / (2 * K))))
    return switching(setting.lambda_e, prior, r, variance=1 + r)
