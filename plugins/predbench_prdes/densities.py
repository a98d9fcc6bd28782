"""Rules that are given by their log density."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from .gaussian import log_normal
from .priors.prior import Prior

LogDensity = Callable[[ndarray, ndarray], ndarray]


class Density(NamedTuple):
    """A log density with further facts about it.

    Attributes:
        log_density: log p(y | x), as a function of `(y, x)` that broadcasts.
        jumps: It jumps at ± each of these x.
        prior: A prior behind it, which is only drawn in figures.
    """

    log_density: LogDensity
    jumps: Sequence[float] = ()
    prior: Prior | None = None


def switching(
    threshold: float, inside: LogDensity, variance: float, prior: Prior | None = None
) -> Density:
    """The rule `inside` for |x| ≤ threshold, and N(x, variance) beyond."""

    def log_density(y: ndarray, x: ndarray) -> ndarray:
        values = np.array(log_normal(y, x, variance))
        small = np.abs(x) <= threshold
        is_table = np.ndim(x) == 2 and x.shape[1] == 1 and np.shape(y) == (1, values.shape[1])
        if is_table:  # what depends on x alone is then computed once a row
            values[small[:, 0]] = inside(y, x[small[:, 0]])
        else:
            y, x, small = np.broadcast_arrays(y, x, small)
            values[small] = inside(y[small], x[small])
        return values

    return Density(log_density, [threshold], prior)
