"""The laws that are tilted, and the results."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import ndarray

LossFunction = Callable[[ndarray, ndarray], ndarray]
Bends = Callable[[ndarray, ndarray], list[ndarray]]  # of y and the power

BLOCK = 32768  # nodes that are held at once, so that they stay in the processor's cache


class Cavities(NamedTuple):
    """Laws to tilt, with a guess at each result. Every field has an entry for each."""

    mean: ndarray
    variance: ndarray
    y: ndarray
    power: ndarray
    guess_mean: ndarray
    guess_sd: ndarray

    @classmethod
    def unguessed(
        cls, mean: ndarray, variance: ndarray, y: ndarray, power: ndarray | float
    ) -> Cavities:
        """From arrays that broadcast, with the laws themselves for the guesses."""
        arrays = np.broadcast_arrays(mean, np.maximum(variance, 1e-200), y, power)
        mean, variance, y, power = (np.array(each, float).ravel() for each in arrays)
        return cls(mean, variance, y, power, mean, np.sqrt(variance))

    def take(self, which: slice | ndarray) -> Cavities:
        return Cavities(*[each[which] for each in self])


class Moments(NamedTuple):
    log_mass: ndarray
    mean: ndarray
    variance: ndarray
