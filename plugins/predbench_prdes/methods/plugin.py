"""Hard thresholding: N(0, r) if |x| ≤ λₑ, and a normal around x otherwise."""

from ..decorator import prde
from ..densities import Density, switching
from ..setting import Setting
from . import CLUSTERED


@prde("plugin", citation=CLUSTERED)
def plugin(eta: float, r: float) -> Density:
    """Hard thresholding, with N(x, 1 + r) above the threshold."""
    return switching(Setting(eta, r).lambda_e, prior=None, r=r, variance=1 + r)
