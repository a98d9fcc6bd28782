"""The paper's (11): Bayesian cross-validation of the mean-field posterior of its (12)."""

from ..decorator import selector
from ..models.fits import Fits
from ..models.scores import log_score
from ..search import Grid, Loss
from . import TEMPERING


@selector("bcv-vi", citation=TEMPERING, models="gaussian", mean_field=True)
def bcv_vi(fits: Fits, grid: Grid = None) -> Loss:
    """Leave-one-out log predictive density of the mean-field posterior.

    Args:
        grid: The only α to try; by default, all of them.
    """
    return fits.mean_field().leave_one_out(log_score).within(grid)
