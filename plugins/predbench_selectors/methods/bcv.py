"""Bayesian cross-validation: minimise the leave-one-out log loss, the paper's (10).

mean ½[log 2πvᵢ + rᵢ²/vᵢ],        vᵢ = 1 + Σⱼ Uᵢⱼ² dⱼcⱼ / (1 − hᵢ)
"""

from functools import partial
from typing import Any

import numpy as np
from numpy import ndarray

from ..algebra.blocks import BLOCK, add_log_loss, scratch, shrunk
from ..algebra.leave_one_out import residuals
from ..algebra.spectrum import spectrum
from ..compiling import compiled
from ..decorator import selector
from ..search import Grid, Loss
from . import TEMPERING


@selector("bcv", citation=TEMPERING)
def bcv(X: ndarray, y: ndarray, grid: Grid = None) -> Loss:
    """Leave-one-out log predictive density."""
    fit = spectrum(X, y)
    fits = fit.leave_one_out
    low, high = fits.span
    high += 1 / fits.least_q - 1  # vᵢ − 1 falls to 1 at about α = hᵢ/(1 − hᵢ)
    return Loss(partial(_loss, fits.terms, np.zeros(len(y))), (low, high), slopes=True, grid=grid)


@compiled
def _loss(terms: Any, zeros: ndarray, alphas: ndarray) -> ndarray:
    total, work = np.zeros((2, len(alphas))), scratch(6, BLOCK)
    squares, d = terms[1], terms[3]
    for start in range(0, len(zeros), BLOCK):
        for a in range(len(alphas)):
            r, dr, inverse_gap, dgap = residuals(terms, alphas[a], start, work)
            v, dv = shrunk(zeros, squares, d, d, alphas[a], start, work[4:], np.False_)
            for i in range(len(r)):
                spread = v[i] * inverse_gap[i]
                v[i], dv[i] = 1 + spread, (dv[i] - spread * dgap[i]) * inverse_gap[i]
            add_log_loss(r, dr, v, dv, zeros, total, a)
    return total / len(zeros)
