"""A spike, and a slab of mass η with the density (a/2)·exp(−a|θ|)."""

from typing import Annotated

from annotated_types import Ge, Le

from ..decorator import prde
from ..priors.laplace import Laplace
from ..priors.prior import Prior


@prde("spike-laplace", citation="Johnstone and Silverman (2004), as in the R package EbayesThresh")
def spike_laplace(eta: float, r: float, rate: Annotated[float, Ge(1e-3), Le(20)] = 0.5) -> Prior:
    """A spike and a Laplace slab.

    Args:
        eta: The share of the means that is not zero.
        r: The future's variance over the past's.
        rate: a.
    """
    return Prior(1 - eta, Laplace(eta, rate))
