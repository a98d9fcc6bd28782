"""The distribution function and the quantiles of a Poisson count whose log mean η is normal.

P(Y ≤ k) = P(η < log G), with G ~ Gamma(k + 1). The narrower of η and log G is integrated out,
by the trapezoid rule.
"""

import numpy as np
from numpy import ndarray

from ..quantiles import special

NORMAL_NODES = np.arange(-7, 7.1, 0.5)  # in sds
GAMMA_NODES = np.arange(-24, 7.1, 0.4)  # likewise; log G has a long lower tail
LARGEST = 1e65  # count; the means are held there too
RESOLUTION = 1e-12  # of a huge count, relatively


def chance_of_at_most(k: ndarray, mean: ndarray, spread: ndarray) -> ndarray:
    """For η ~ N(mean, spread)."""
    shape, mean, sd = np.broadcast_arrays(k + 1, mean, np.sqrt(spread))
    chances = np.empty(shape.shape)
    is_narrow = sd**2 * shape < 1
    for own, integral in ((is_narrow, _over_eta), (~is_narrow, _over_gamma)):
        chances[own] = integral(shape[own, None], mean[own, None], sd[own, None])
    return chances


def _over_eta(shape: ndarray, mean: ndarray, sd: ndarray) -> ndarray:
    with np.errstate(over="ignore"):
        chances = special().gammaincc(shape, np.exp(mean + sd * NORMAL_NODES))
    return np.average(chances, axis=1, weights=np.exp(-(NORMAL_NODES**2) / 2))


def _over_gamma(shape: ndarray, mean: ndarray, sd: ndarray) -> ndarray:
    offsets = GAMMA_NODES / np.sqrt(shape)  # of log G from its mode
    weights = np.exp(shape * (offsets - np.expm1(offsets)))
    chances = special().ndtr((np.log(shape) + offsets - mean) / sd)
    return np.sum(weights * chances, axis=1) / weights.sum(axis=1)


def least_count(level: ndarray, mean: ndarray, spread: ndarray) -> ndarray:
    """At which the chance reaches the level, by bisection in log(2 + k)."""
    level, mean, spread = np.broadcast_arrays(level, mean, spread)
    low = np.full(level.shape, -1.0)
    high = np.full(level.shape, LARGEST)
    while (is_open := high - low > np.maximum(1, RESOLUTION * high)).any():
        middle = np.maximum(np.floor(np.sqrt((low + 2) * (high + 2))) - 2, low + 1)
        is_enough = chance_of_at_most(middle, mean, spread) >= level
        high = np.where(is_open & is_enough, middle, high)
        low = np.where(is_open & ~is_enough, middle, low)
    return high
