"""Match the information of the posterior to that of the loss-likelihood bootstrap.

    α = tr(JK⁻¹J) / tr J,

with J the Hessian of the loss at its minimiser, and K the sum of the scores' outer products.

A direction that only exactly fitted rows have, such as a level seen once, makes K singular and says
nothing about the noise. Both traces then leave it out. With no residual at all, α = ∞.
"""

import numpy as np

from ..decorator import selector
from ..models.fits import Fits

SINGULAR = 1e-12  # an eigenvalue of K below this share of the largest is 0


@selector("lyddon", citation="Lyddon, Holmes and Walker (2019)")
def lyddon(fits: Fits) -> float:
    """Fisher information matching with the sandwich covariance."""
    information = fits.information()
    scores = information.scores  # in coordinates in which J = I
    noise, axes = np.linalg.eigh(scores @ scores.T)
    informed = noise > SINGULAR * noise.max(initial=0)
    if not informed.any():
        return fits.max_alpha
    parts_of_trace = (information.d @ axes**2)[informed]
    return min(float(np.average(1 / noise[informed], weights=parts_of_trace)), fits.max_alpha)
