"""Where the NPMLE's components may lie.

Near the median of x, at the multiples of 0.2. Far from it they are ever further apart, and as wide
as their gaps, so that an outlier or a very spread vector needs only hundreds of them. A far cluster
of values, which those would blur, gets a small grid of the same kind for itself.
"""

import math
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy import ndarray
lazy from scipy.special import rel_entr

STEP = 0.2
CORE = 40.0  # the distance from the median, up to which the step stays the same
GROWTH = 0.05  # of the step, for each further unit of distance
CLUSTER_CORE = 4.0  # the same two for a far cluster, which then adds under 200 components
CLUSTER_GROWTH = 0.2
MOST_CLUSTERS = 20
# A cluster has more values within this distance than its surroundings explain...
CLUSTER_RADIUS = 2.0
SURROUNDINGS = 3  # ...which reach so many of the grid's steps further
CANDIDATES = 5000  # the most far values that are tried as a cluster's centre


class Grid(NamedTuple):
    means: ndarray
    variances: ndarray  # 0 in a core

    @classmethod
    def spanning(cls, x: ndarray) -> Grid:
        main, *of_clusters = _ladders(x)
        grids = [main.between(x.min(), x.max())]
        for ladder in of_clusters:
            centre = STEP * ladder.centre
            # Beyond this, the main grid is the finer one.
            reach = ladder.core + main.spacing(np.array(centre)) / ladder.growth
            grids.append(ladder.between(max(centre - reach, x.min()), min(centre + reach, x.max())))
        return cls(*np.hstack(grids))

    def components(self, width: float) -> tuple[ndarray, ndarray]:
        """The means and variances of the spike, and then of the grid widened by N(0, width²)."""
        variances = self.variances + width**2
        others = (self.means != 0) | (variances != 0)
        return np.append(0, self.means[others]), np.append(0, variances[others])


def spacing(x: ndarray) -> ndarray:
    """The grid's step at each x."""
    return reduce(np.minimum, (ladder.spacing(x) for ladder in _ladders(x)))


class _Ladder(NamedTuple):
    """Places that are evenly spaced around a centre, and ever further apart beyond its core."""

    centre: int  # in steps
    core: float
    growth: float

    def spacing(self, x: ndarray) -> ndarray:
        beyond = np.maximum(np.abs(x - STEP * self.centre) - self.core, 0)
        return STEP + self.growth * beyond

    def between(self, low: float, high: float) -> Grid:
        numbers = np.arange(math.floor(self._number(low)), math.ceil(self._number(high)) + 1)
        beyond = np.maximum(np.abs(numbers) - round(self.core / STEP), 0)
        stretched = np.expm1(self.growth * beyond) / self.growth
        means = STEP * (self.centre + numbers + np.sign(numbers) * (stretched - beyond))
        gaps = STEP * np.exp(self.growth * beyond)
        return Grid(means, np.where(beyond > 0, gaps**2, 0))

    def _number(self, x: float) -> float:
        """How many places lie between the centre and x, with a sign."""
        steps = x / STEP - self.centre
        beyond = max(abs(steps) - round(self.core / STEP), 0)
        number = abs(steps) - beyond + math.log1p(self.growth * beyond) / self.growth
        return math.copysign(number, steps)


def _ladders(x: ndarray) -> list[_Ladder]:
    """The one around the median, and then one for each far cluster, the clearest first."""
    median = float(np.median(x))
    ladders = [_Ladder(round(median / STEP), CORE, GROWTH)]
    if median - CORE <= x.min() and x.max() <= median + CORE:
        return ladders
    rising = np.sort(x)
    far = rising[np.abs(rising - median) > CORE]
    candidates = far[:: len(far) // CANDIDATES + 1]
    steps = ladders[0].spacing(candidates)
    for _ in range(MOST_CLUSTERS):
        evidence = _crowding(rising, candidates, steps)
        if not evidence.max(initial=0) > math.log(len(x)):
            break
        centre = round(candidates[evidence.argmax()] / STEP)
        ladders.append(_Ladder(centre, CLUSTER_CORE, CLUSTER_GROWTH))
        steps = np.minimum(steps, ladders[-1].spacing(candidates))
        is_served = np.abs(candidates - STEP * centre) <= CLUSTER_CORE + CLUSTER_RADIUS
        candidates = candidates[~is_served]
        steps = steps[~is_served]
    return ladders


def _crowding(rising: ndarray, centres: ndarray, steps: ndarray) -> ndarray:
    """The log likelihood ratio for a cluster at each centre, against even surroundings."""

    def others_within(radius: ndarray | float) -> ndarray:
        ends = np.searchsorted(rising, [centres - radius, centres + radius])
        return ends[1] - ends[0] - 1

    wide_radius = CLUSTER_RADIUS + SURROUNDINGS * steps
    near = others_within(CLUSTER_RADIUS)
    total = others_within(wide_radius)
    expected = total * CLUSTER_RADIUS / wide_radius
    evidence = rel_entr(near, expected) + rel_entr(total - near, total - expected)
    return np.where(near > expected, evidence, 0)
