"""Leave-one-out cross-validation: minimise mean rᵢ², Allen's PRESS."""

from functools import partial
from typing import Any

import numpy as np
from numpy import ndarray

from ..algebra.blocks import BLOCK, add_squares, scratch
from ..algebra.leave_one_out import residuals
from ..algebra.spectrum import spectrum
from ..compiling import compiled
from ..decorator import selector
from ..search import Grid, Loss
from . import TEMPERING


@selector("loocv", citation=TEMPERING)
def loocv(X: ndarray, y: ndarray, grid: Grid = None) -> Loss:
    """Leave-one-out squared error."""
    fits = spectrum(X, y).leave_one_out
    return Loss(partial(_loss, fits.terms, len(y)), fits.span, slopes=True, grid=grid)


@compiled
def _loss(terms: Any, n: int, alphas: ndarray) -> ndarray:
    total, work = np.zeros((2, len(alphas))), scratch(4, BLOCK)
    for start in range(0, n, BLOCK):
        for a in range(len(alphas)):
            r, dr, _, _ = residuals(terms, alphas[a], start, work)
            add_squares(r, dr, total, a)
    return total / n
