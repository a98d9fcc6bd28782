"""Generalised cross-validation: minimise (RSS + Σ cⱼ²zⱼ²) / (n − Σ (1 − cⱼ))²."""

import numpy as np
from numpy import ndarray

from ..decorator import selector
from ..models.fits import Fits
from ..search import Grid, Loss


@selector(
    "gcv", citation="as lm.ridge in the R package MASS (Venables and Ripley)", models="gaussian"
)
def gcv(fits: Fits, grid: Grid = None) -> Loss:
    """Generalised cross-validation.

    Args:
        grid: The only α to try; by default, all of them.
    """
    spectrum = fits.spectrum
    rss = np.sum(spectrum.residuals() ** 2)
    z_squared = spectrum.z**2

    def loss(alphas: ndarray) -> ndarray:
        gain = alphas[:, None] * spectrum.d
        c = 1 / (1 + gain)
        c_slope = -c * (gain * c)
        error = rss + c**2 @ z_squared
        freedom = fits.n - spectrum.rank + c.sum(axis=1)
        slope = 2 * ((c * c_slope) @ z_squared - error * (c_slope.sum(axis=1) / freedom))
        return np.array([error, slope]) / freedom**2

    return Loss(loss, spectrum.span, slopes=True, grid=grid)
