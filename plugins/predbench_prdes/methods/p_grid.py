"""Atoms at iλ_f, each sign with mass η(1 − η^v)η^((i − 1)v)/2, for i = 1, 2, …"""

import math

from ..decorator import prde
from ..priors.atoms import Atoms
from ..priors.prior import Prior
from ..setting import Setting
from . import CLUSTERED


@prde("p-grid", citation=f"Mukherjee and Johnstone (2017), as in {CLUSTERED}")
def p_grid(eta: float, r: float) -> Prior:
    """The grid prior for prediction."""
    setting = Setting(eta, r)
    gap = setting.lambda_f
    log_first_mass = math.log(eta * (1 - eta**setting.v) / 2)
    decay = -setting.v * math.log(eta)  # −log η^v
    return Prior(1 - eta, Atoms(gap, log_first_mass, period=gap, decay=decay))
