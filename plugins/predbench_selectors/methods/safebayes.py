"""SafeBayes: minimise the mean loss of predicting each row from the posterior of those before it.

R-log     E ℓ(θ; xᵢ, yᵢ) over that posterior. With known variance it is R-square,
          (yᵢ − xᵢ'm)² + xᵢ'Sxᵢ.
I-log     ℓ(E θ; xᵢ, yᵢ). With known variance it is I-square, (yᵢ − xᵢ'm)².
"""

import numpy as np

from ..decorator import selector
from ..models.fits import Fits
from ..models.scores import expected_loss, plug_in_log_score, point_loss
from ..search import Cap, Grid, Loss
from . import TEMPERING

IN_R = "as in the R package SafeBayes (de Heide)"


@selector("safebayes", citation=TEMPERING)
def safebayes(
    fits: Fits,
    rng: np.random.Generator,
    max_alpha: Cap = 1.0,
    shuffle: bool = True,
    grid: Grid = None,
) -> Loss:
    """Posterior-expected loss, predicting each row from those before it.

    Args:
        max_alpha: The largest α that may be chosen.
        shuffle: Whether to take the rows in a random order.
        grid: The only α to try; by default, all of them.
    """
    if shuffle:
        fits = fits.shuffled(rng)
    return fits.sequential(expected_loss).within(grid, max_alpha)


@selector("safebayes-i-log", citation=IN_R, models=["unknown-variance", "convex"])
def safebayes_i_log(
    fits: Fits,
    rng: np.random.Generator,
    max_alpha: Cap = 1.0,
    shuffle: bool = True,
    grid: Grid = None,
) -> Loss:
    """Log loss at the posterior mean, predicting each row from those before it.

    Args:
        max_alpha: The largest α that may be chosen.
        shuffle: Whether to take the rows in a random order.
        grid: The only α to try; by default, all of them.
    """
    if shuffle:
        fits = fits.shuffled(rng)
    return fits.sequential(plug_in_log_score).within(grid, max_alpha)


@selector("safebayes-i-square", citation=IN_R, models="gaussian")
def safebayes_i_square(
    fits: Fits,
    rng: np.random.Generator,
    max_alpha: Cap = 1.0,
    shuffle: bool = True,
    grid: Grid = None,
) -> Loss:
    """Squared error of the posterior mean, predicting each row from those before it.

    Args:
        max_alpha: The largest α that may be chosen.
        shuffle: Whether to take the rows in a random order.
        grid: The only α to try; by default, all of them.
    """
    if shuffle:
        fits = fits.shuffled(rng)
    return fits.sequential(point_loss).within(grid, max_alpha)
