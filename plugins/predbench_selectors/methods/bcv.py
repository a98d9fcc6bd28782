"""Bayesian cross-validation, the paper's (10): minimise −mean log p(yᵢ | xᵢ, the other rows, α)."""

from ..decorator import selector
from ..models.fits import Fits
from ..models.scores import log_score
from ..search import Grid, Loss
from . import TEMPERING


@selector("bcv", citation=TEMPERING)
def bcv(fits: Fits, grid: Grid = None) -> Loss:
    """Leave-one-out log predictive density.

    Args:
        grid: The only α to try; by default, all of them.
    """
    return fits.leave_one_out(log_score).within(grid)
