"""Atoms at iλₑ, each sign with mass (1 − η)ηⁱ/2, for i = 1, 2, …"""

import math

from ..decorator import prde
from ..priors.atoms import Atoms
from ..priors.prior import Prior
from ..setting import Setting
from . import CLUSTERED


@prde("e-grid", citation=f"Johnstone (1994), as in {CLUSTERED}")
def e_grid(eta: float, r: float) -> Prior:
    """The grid prior that is minimax for estimation."""
    gap = Setting(eta, r).lambda_e
    log_first_mass = math.log((1 - eta) * eta / 2)
    return Prior(1 - eta, Atoms(gap, log_first_mass, period=gap, decay=-math.log(eta)))
