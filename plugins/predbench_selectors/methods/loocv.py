"""Leave-one-out cross-validation: minimise mean ℓ(xᵢ'm₋ᵢ, yᵢ); for squares, Allen's PRESS."""

from ..decorator import selector
from ..models.fits import Fits
from ..models.scores import point_loss
from ..search import Grid, Loss
from . import TEMPERING


@selector("loocv", citation=TEMPERING)
def loocv(fits: Fits, grid: Grid = None) -> Loss:
    """Leave-one-out loss at the posterior mean.

    Args:
        grid: The only α to try; by default, all of them.
    """
    return fits.leave_one_out(point_loss).within(grid)
