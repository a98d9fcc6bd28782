"""The scale that maximises a profile likelihood, which may have several peaks."""

import math
from collections.abc import Callable

import numpy as np
from numpy import ndarray

SCAN_STEP = 0.4  # in the log of the scale; a likelihood's peaks are wider than this
ZOOM = 4  # each round divides the step by this
ZOOM_POINTS = np.linspace(-1, 1, 2 * ZOOM + 1)
LAST_STEP = 0.007  # a parabola through three such points then finds the peak to about 1e-5


def best_scale(log_likelihoods: Callable[[ndarray], ndarray], low: float, high: float) -> float:
    """Scan [low, high], and zoom in on the best point.

    Args:
        log_likelihoods: Gives ℓ for each of a vector of scales.
        low: The smallest scale.
        high: The largest.
    """
    if high <= low:
        return low
    count = math.ceil(math.log(high / low) / SCAN_STEP) + 2
    logs = np.linspace(math.log(low), math.log(high), count)
    while True:
        values = log_likelihoods(np.exp(logs))
        middle = min(max(int(values.argmax()), 1), len(logs) - 2)
        step = logs[1] - logs[0]
        if step <= LAST_STEP:
            break
        logs = logs[middle] + step * ZOOM_POINTS

    before, at, after = values[middle - 1 : middle + 2]
    curvature = 2 * at - before - after
    peak = logs[values.argmax()]
    if curvature > 0:
        peak = logs[middle] + step * (after - before) / (2 * curvature)
    return math.exp(min(max(peak, math.log(low)), math.log(high)))
