"""Empirical Bayes: take 1/α as the noise variance, and maximise the marginal likelihood.

Then y ~ N(0, XX' + I/α). So zⱼ has the variance dⱼ + 1/α, and the n − rank other directions, whose
squares add up to RSS, have 1/α. The loss is −2 log-likelihood, less a constant.
"""

import numpy as np
from numpy import ndarray

from ..decorator import selector
from ..models.fits import Fits
from ..search import Grid, Loss


@selector(
    "empirical-bayes",
    citation="MacKay (1992), as in scikit-learn's BayesianRidge",
    models="known-variance",
)
def empirical_bayes(fits: Fits, grid: Grid = None) -> Loss:
    """The noise precision with the highest marginal likelihood.

    Args:
        grid: The only α to try; by default, all of them.
    """
    spectrum = fits.spectrum
    rss = np.sum(spectrum.residuals() ** 2)
    others = fits.n - spectrum.rank

    @np.errstate(divide="ignore")
    def loss(alphas: ndarray) -> ndarray:
        variance = spectrum.d + 1 / alphas[:, None]
        ratio = spectrum.z**2 / variance
        value = (ratio + np.log(variance)).sum(axis=1)
        slope = ((ratio - 1) / (1 + alphas[:, None] * spectrum.d)).sum(axis=1)
        if others:
            value += alphas * rss - others * np.log(alphas)
            slope += alphas * rss - others
        return np.array([value, slope])

    precisions = [fits.n / squares for squares in (fits.y @ fits.y, rss) if squares > 0]
    marks = [*spectrum.span, *precisions]
    return Loss(loss, (min(marks) / fits.n, max(marks)), slopes=True, grid=grid)
