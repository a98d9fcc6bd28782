"""Choices of α that ignore the responses."""

import math
from typing import Annotated

from annotated_types import Ge, Le

from ..decorator import selector
from ..models.fits import Fits
from . import TEMPERING


@selector("bayes")
def bayes(fits: Fits) -> float:
    """The ordinary posterior: α = 1."""
    return 1.0


@selector("mle")
def mle(fits: Fits) -> float:
    """Maximum likelihood, or the least loss: α = ∞."""
    return math.inf


@selector("schedule", citation=TEMPERING)
def schedule(
    fits: Fits,
    gamma: Annotated[float, Ge(-10), Le(10)] = 0.5,
    c: Annotated[float, Ge(0)] = 1.0,
) -> float:
    """A fixed schedule: α = c·n^−γ.

    Args:
        gamma: The rate γ.
        c: The factor.
    """
    return c * fits.n**-gamma
