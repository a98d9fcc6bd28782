"""Match the information that one row is expected to bring, under the fitted model and the data.

Information is the Fisher divergence from prior to posterior: the prior mean of ‖score‖². In an
exponential family, where μ(β) is the expected response, the score is x(μ(β) − y). So

    α² = Σ ‖xᵢ‖² E(μᵢ(β) − Yᵢ)² / Σ ‖xᵢ‖² E(μᵢ(β) − yᵢ)²,

with β from the prior, and Yᵢ from the model at the maximum-likelihood fit.
"""

import math

import numpy as np

from ..decorator import selector
from ..models.fits import Fits


@selector(
    "holmes-walker",
    citation="Holmes and Walker (2017), arXiv 1701.08515",
    models="exponential-family",
)
def holmes_walker(fits: Fits) -> float:
    """Expected information matching."""
    lengths = np.einsum("ij,ij->i", fits.X, fits.X)
    prior = fits.prior_responses()
    fitted = fits.fitted_responses()
    expected = lengths @ (prior.variance + (prior.mean - fitted.mean) ** 2 + fitted.variance)
    observed = lengths @ (prior.variance + (prior.mean - fits.y) ** 2)
    return math.sqrt(expected / observed) if observed else 1.0
