"""Where the NPMLE's components may lie.

Near the median of x, at the multiples of 0.2. Far from it they are ever further apart, and as wide
as their gaps, so that an outlier or a very spread vector needs only hundreds of them.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

STEP = 0.2
CORE = 40.0  # the distance from the median, up to which the step stays the same
GROWTH = 0.05  # of the step, for each further unit of distance
CORE_STEPS = round(CORE / STEP)


def _centre(x: ndarray) -> int:
    """The median, in steps."""
    return round(float(np.median(x)) / STEP)


def spacing(x: ndarray) -> ndarray:
    """The grid's step at each x."""
    beyond = np.maximum(np.abs(x - STEP * _centre(x)) - CORE, 0)
    return STEP + GROWTH * beyond


class Grid(NamedTuple):
    means: ndarray
    variances: ndarray  # 0 in the core

    @classmethod
    def spanning(cls, x: ndarray) -> "Grid":
        centre = _centre(x)
        first = math.floor(_number(x.min() / STEP - centre))
        last = math.ceil(_number(x.max() / STEP - centre))
        numbers = np.arange(first, last + 1)
        beyond = np.maximum(np.abs(numbers) - CORE_STEPS, 0)
        stretched = np.expm1(GROWTH * beyond) / GROWTH
        means = STEP * (centre + numbers + np.sign(numbers) * (stretched - beyond))
        gaps = STEP * np.exp(GROWTH * beyond)
        return cls(means, np.where(beyond > 0, gaps**2, 0))

    def components(self, width: float) -> tuple[ndarray, ndarray]:
        """The means and variances of the spike, and then of the grid widened by N(0, width²)."""
        variances = self.variances + width**2
        others = (self.means != 0) | (variances != 0)
        return np.append(0, self.means[others]), np.append(0, variances[others])


def _number(steps: float) -> float:
    """How many components lie within so many steps of the centre, with its sign."""
    beyond = max(abs(steps) - CORE_STEPS, 0)
    return math.copysign(abs(steps) - beyond + math.log1p(GROWTH * beyond) / GROWTH, steps)
