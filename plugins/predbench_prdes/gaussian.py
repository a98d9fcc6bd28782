"""Normal densities, and sums of terms that are given by their logs."""

import math

import numpy as np
from numpy import ndarray
lazy from scipy.special import log_ndtr

from .arrays import Real

SIGMAS = 9.0  # a Gaussian weight is below 1e-17 beyond so many standard deviations
LOG_NEGLIGIBLE = -200.0  # as good as the log of zero in a sum, and much faster than underflow


def log_normal(y: Real, mean: Real, variance: Real) -> ndarray:
    """log N(y; mean, variance), broadcasting."""
    return -0.5 / variance * np.square(y - mean) - 0.5 * np.log(2 * math.pi * variance)


def log_normal_cdf(z: ndarray) -> ndarray:
    """log Φ(z)."""
    return log_ndtr(z)


def normal_kernel(x: ndarray, centres: ndarray, variance: float) -> ndarray:
    """N(x; centre, variance), with a row for each centre."""
    exponent = np.subtract.outer(centres, x)
    exponent *= exponent
    exponent *= -0.5 / variance
    np.maximum(exponent, LOG_NEGLIGIBLE, out=exponent)
    return np.exp(exponent, out=exponent) / math.sqrt(2 * math.pi * variance)


def scaled_exp(logs: ndarray) -> tuple[ndarray, ndarray]:
    """exp(logs) over its largest value along the first axis, and the log of that value."""
    top = logs.max(axis=0)
    scaled = logs - top
    np.maximum(scaled, LOG_NEGLIGIBLE, out=scaled)
    return np.exp(scaled, out=scaled), top


def log_sum_exp(logs: ndarray) -> ndarray:
    """log Σ exp(logs), over the first axis."""
    scaled, top = scaled_exp(logs)
    return top + np.log(scaled.sum(axis=0))


def log_add(first: Real, second: Real) -> ndarray:
    """log(exp(first) + exp(second)), in a third of the time that `np.logaddexp` takes."""
    larger = np.maximum(first, second)
    with np.errstate(invalid="ignore"):  # both may be −∞; fmax then drops the NaN
        gap = np.fmax(np.minimum(first, second) - larger, LOG_NEGLIGIBLE)
    return larger + np.log1p(np.exp(gap))
