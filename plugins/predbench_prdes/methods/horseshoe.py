"""The horseshoe: θ ~ N(0, σ²), with σ half-Cauchy of scale τ. By default τ = η.

The σ that are too small to tell from zero form the spike, so that ρ(0) keeps its relative accuracy.
"""

from typing import Annotated

from annotated_types import Ge, Le

from ..decorator import prde
from ..priors.horseshoe import Horseshoe
from ..priors.prior import Prior

# The spike takes every σ below min(NARROW_PRODUCT/τ, NARROW_SD).
NARROW_PRODUCT = 1e-10
NARROW_SD = 1e-3


class _WithoutAtom(Prior):
    """Its spike only stands in for the narrowest normals."""

    mass_at_zero = 0.0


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
    tau = tau or eta
    slab = Horseshoe(tau, narrowest=min(NARROW_PRODUCT / tau, NARROW_SD))
    return _WithoutAtom(1 - slab.mass, slab)
