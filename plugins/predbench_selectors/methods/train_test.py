"""One split: fit on round(share·n) rows, and minimise mean ℓ(x'm, y) on the others."""

from typing import Annotated

import numpy as np
from annotated_types import Gt, Lt

import predbench

from ..decorator import selector
from ..models.fits import Fits
from ..models.scores import point_loss
from ..search import Grid, Loss
from . import TEMPERING


@selector("train-test", citation=TEMPERING)
def train_test(
    fits: Fits,
    rng: np.random.Generator,
    share: Annotated[float, Gt(0), Lt(1)] = 0.7,
    shuffle: bool = True,
    grid: Grid = None,
) -> Loss:
    """Loss at the posterior mean, on a held-out share of the rows.

    Args:
        share: Of the rows that are fitted.
        shuffle: Whether to split at random, and not in the rows' order.
        grid: The only α to try; by default, all of them.
    """
    n = fits.n
    if n < 2:
        raise predbench.Skip("a split needs two rows or more")
    if shuffle:
        fits = fits.shuffled(rng)
    cut = min(max(round(share * n), 1), n - 1)
    return fits.held_out(point_loss, [slice(cut, n)]).within(grid)
