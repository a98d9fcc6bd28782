"""K-fold cross-validation: minimise mean ℓ(xᵢ'm, yᵢ) over all rows, with m from the other folds."""

from typing import Annotated

import numpy as np
from annotated_types import Ge

import predbench

from ..decorator import selector
from ..models.fits import Fits
from ..models.scores import point_loss
from ..search import Grid, Loss


@selector("k-fold", citation="folds as in scikit-learn's KFold")
def k_fold(
    fits: Fits,
    rng: np.random.Generator,
    folds: Annotated[int, Ge(2)] = 10,
    shuffle: bool = True,
    grid: Grid = None,
) -> Loss:
    """Loss at the posterior mean, in k-fold cross-validation.

    Args:
        folds: How many.
        shuffle: Whether to split at random, and not in the rows' order.
        grid: The only α to try; by default, all of them.
    """
    if fits.n < 2:
        raise predbench.Skip("cross-validation needs two rows or more")
    if shuffle:
        fits = fits.shuffled(rng)
    parts = np.array_split(np.arange(fits.n), min(folds, fits.n))
    return fits.held_out(point_loss, parts).within(grid)
