"""Losses of a posterior on rows that it has not seen, as functions of α."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy import ndarray

from ..compiling import compiled
from .blocks import BLOCK, add_log_loss, add_squares, scratch, shrunk
from .spectrum import Spectrum

Curve = Callable[[ndarray], ndarray]  # α ↦ the values, and the slopes, as two rows


def squared_error(fit: Spectrum, X: ndarray, y: ndarray) -> Curve:
    """The mean of (y − x'm)², where x'm = Σⱼ (V'x)ⱼ fⱼ zⱼ/√dⱼ."""
    return partial(_squared_error, np.array(y, float), fit.V.T @ X.T, -fit.coordinates, fit.d)


@compiled
def _squared_error(y: ndarray, W: ndarray, b: ndarray, d: ndarray, alphas: ndarray) -> ndarray:
    total, work = np.zeros((2, len(alphas))), scratch(2, BLOCK)
    for start in range(0, len(y), BLOCK):
        for a in range(len(alphas)):
            r, dr = shrunk(y, W, b, d, alphas[a], start, work, np.True_)
            add_squares(r, dr, total, a)
    return total / len(y)


def log_loss(
    fit: Spectrum, X: ndarray, mean: ndarray, variance: ndarray | float, mean_field: bool
) -> Curve:
    """The mean of −E log N(y; x'm, 1 + x'Sx), for responses with this mean and variance."""
    W, floor = fit.V.T @ X.T, np.ones(len(X))
    if mean_field:
        squares, precisions = np.ascontiguousarray(X.T) ** 2, (fit.V**2) @ fit.d
    else:
        squares, precisions = W * W, fit.d
        if fit.rank < X.shape[1]:  # the prior is kept where the data says nothing
            floor += np.sum((X.T - fit.V @ W) ** 2, axis=0)
    spread = floor, squares, np.ones(len(precisions)), precisions
    centre = np.array(mean, float), W, -fit.coordinates, fit.d
    return partial(_log_loss, *centre, *spread, np.zeros(len(X)) + variance)


@compiled
def _log_loss(
    mean: ndarray,
    W: ndarray,
    b: ndarray,
    d: ndarray,
    floor: ndarray,
    squares: ndarray,
    ones: ndarray,
    precisions: ndarray,
    variance: ndarray,
    alphas: ndarray,
) -> ndarray:
    total, work = np.zeros((2, len(alphas))), scratch(4, BLOCK)
    for start in range(0, len(mean), BLOCK):
        for a in range(len(alphas)):
            r, dr = shrunk(mean, W, b, d, alphas[a], start, work, np.True_)
            v, dv = shrunk(floor, squares, ones, precisions, alphas[a], start, work[2:], np.False_)
            add_log_loss(r, dr, v, dv, variance[start:], total, a)
    return total / len(mean)
