"""Bayesian cross-validation of the mean-field posterior, the paper's (11).

mean ½[log 2πvᵢ + rᵢ²/vᵢ],        vᵢ = 1 + Σⱼ xᵢⱼ² / (1 + α Σₖ≠ᵢ xₖⱼ²)
"""

from functools import partial
from typing import Any

import numpy as np
from numpy import ndarray

from ..algebra.blocks import BLOCK, add_log_loss, scratch
from ..algebra.leave_one_out import residuals
from ..algebra.spectrum import spectrum
from ..compiling import compiled
from ..decorator import selector
from ..search import Grid, Loss
from . import TEMPERING


@selector("bcv-vi", citation=TEMPERING, mean_field=True)
def bcv_vi(X: ndarray, y: ndarray, grid: Grid = None) -> Loss:
    """Leave-one-out log predictive density of the mean-field posterior."""
    fits = spectrum(X, y).leave_one_out
    own = np.square(X.T, order="C", dtype=float)
    others, reach = _others(own)
    low, high = fits.span
    return Loss(
        partial(_loss, fits.terms, own, others), (low, high + reach), slopes=True, grid=grid
    )


@compiled
def _others(own: ndarray) -> tuple[ndarray, float]:
    """Each column's sum over the other rows, and an α above which every vᵢ has settled."""
    others, reach = np.empty_like(own), 0.0
    for j in range(len(own)):
        column, top = own[j], np.argmax(own[j])
        largest, rest = column[top], column[:top].sum() + column[top + 1 :].sum()
        for i in range(len(column)):
            others[j, i] = rest + largest - column[i]
        others[j, top] = rest  # the one row for which subtracting could cancel
        if rest > 0:
            reach += (1 + largest) / rest
    return others, reach


@compiled
def _loss(terms: Any, own: ndarray, others: ndarray, alphas: ndarray) -> ndarray:
    total, work, zeros = np.zeros((2, len(alphas))), scratch(6, BLOCK), np.zeros(BLOCK)
    p, n = own.shape
    for start in range(0, n, BLOCK):
        for a in range(len(alphas)):
            r, dr, _, _ = residuals(terms, alphas[a], start, work)
            v, dv, alpha = work[4], work[5], alphas[a]
            for i in range(len(r)):
                v[i], dv[i] = 1.0, 0.0
            for j in range(p):
                x2, rest = own[j, start:], others[j, start:]
                for i in range(len(r)):
                    c = 1 / (1 + alpha * rest[i])
                    v[i] += x2[i] * c
                    dv[i] -= (x2[i] * c) * (alpha * rest[i] * c)
            add_log_loss(r, dr, v, dv, zeros, total, a)
    return total / n
