"""The plug-in rule in its usual sense: N(θ̂, r), with θ̂ = x if |x| > λₑ and 0 otherwise."""

from ..decorator import prde
from ..densities import Density, switching
from ..setting import Setting
from . import CLUSTERED


@prde("plugin-narrow", citation=f"a variant of the plug-in rule in {CLUSTERED}")
def plugin_narrow(eta: float, r: float) -> Density:
    """Hard thresholding, with N(x, r) above the threshold."""
    return switching(Setting(eta, r).lambda_e, prior=None, r=r, variance=r)
