"""The predictive grid with a denser inner section.

With b = min(4r(1 + r)/(1 + 2r), 1) and J = 1 + ⌈2b^(−3/2)⌉, the inner atoms λ_f(1 + b(j − 1)) have
the weights η^((j − 1)b²v), j = 1..J. The outer ones follow λ_f apart, each with η^v times the
weight of the one before.
"""

import math

import numpy as np

from ..decorator import prde
from ..priors.atoms import Atoms
from ..priors.prior import Prior
from ..setting import Setting
from . import CLUSTERED


@prde("bi-grid", citation=f"Mukherjee and Johnstone (2017), as in {CLUSTERED}")
def bi_grid(eta: float, r: float) -> Prior:
    """A grid prior with an inner and an outer spacing."""
    setting = Setting(eta, r)
    gap = setting.lambda_f
    decay = -setting.v * math.log(eta)  # −log η^v
    b = min(4 * r * (1 + r) / (1 + 2 * r), 1)
    J = 1 + math.ceil(2 * b**-1.5)
    j = np.arange(1, J + 1)
    positions = gap * (1 + b * (j - 1))
    log_weights = -decay * b**2 * (j - 1)

    outer_weight = math.exp(log_weights[-1] - decay) / -math.expm1(-decay)  # a geometric series
    total_weight = np.exp(log_weights).sum() + outer_weight
    log_masses = log_weights + math.log(eta / 2 / total_weight)
    inner = Atoms(positions, log_masses)
    outer = Atoms(positions[-1] + gap, log_masses[-1] - decay, period=gap, decay=decay)
    return Prior(1 - eta, inner, outer)
