"""The Bayes rule of the least favourable prior at this η and r, computed by `..minimax`."""

from ..decorator import prde
from ..minimax.prior import least_favourable_prior
from ..priors.prior import Prior
from ..setting import Setting


@prde("least-favourable", citation="computed by predbench")
def least_favourable(eta: float, r: float) -> Prior:
    """The minimax rule at a finite sparsity."""
    return least_favourable_prior(Setting(eta, r))
