"""Searches over α in [0, ∞], ends included."""

import numpy as np

import predbench

from . import by_slopes, by_values
from .crossing import last_below_one
from .loss import HUGE, Cap, Costly, Grid, Loss

__all__ = ["HUGE", "Cap", "Costly", "Grid", "Loss", "last_below_one", "minimise"]


def minimise(loss: Loss, span: tuple[float, float]) -> float:
    """The best α. A NaN never wins; among equals, the largest α does."""
    if loss.grid is not None:
        return _best_of_grid(loss)
    if loss.costly is not None:
        return by_values.minimise(loss, loss.costly, span)
    return by_slopes.minimise(loss, span)


def _best_of_grid(loss: Loss) -> float:
    allowed = [each for each in loss.grid or () if each <= loss.max_alpha]
    if not allowed:
        raise predbench.Invalid(f"the grid has no alpha up to the cap of {loss.max_alpha:g}")
    grid = np.array(sorted(allowed, reverse=True), float)
    values = loss.varying(grid)
    if np.isnan(values).all():
        raise predbench.Invalid("the loss is NaN at every alpha of the grid")
    return float(grid[np.flatnonzero(values == np.nanmin(values))[0]])
