"""Components' marginal densities at many points, without the entries that are all but 0.

Most of the NPMLEs' components lie far from any one point. So the points are taken in blocks of
neighbours, and each block keeps only the components that reach it.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ...arrays import at
from .binning import Marginals, Points

POINTS = 1024  # in a block
NOISE_STEP = 2.0  # in log s; points whose variances differ by more are not neighbours
# Of a point's largest entry. Its fitted marginal is at least 1/n of that, so less cannot matter.
NEGLIGIBLE = 1e-20


class Block(NamedTuple):
    points: slice
    components: ndarray  # their numbers
    scaled: ndarray  # a row for each of them


class Table:
    """It is built from the `Marginals` of the same components at one run of points after another.

    Attributes:
        size: The number of components.
        log_scale: At each point, the log of the density that its entries are shares of.
        counts: How many observations each point stands for.
    """

    def __init__(self, parts: Iterable[Marginals]) -> None:
        self.blocks: list[Block] = []
        log_scales = []
        counts = []
        start = 0
        for part in parts:
            end = start + len(part.counts)
            reaching = np.flatnonzero(part.scaled.max(axis=1) > NEGLIGIBLE)
            self.blocks.append(Block(slice(start, end), reaching, part.scaled[reaching]))
            log_scales.append(part.log_scale)
            counts.append(part.counts)
            start = end
        self.size = len(part.scaled)
        self.log_scale = np.concatenate(log_scales)
        self.counts = np.concatenate(counts)

    @classmethod
    def of_normals(cls, points: Points, means: ndarray, variances: ndarray) -> Table:
        """For the components N(mean, variance). The points change their order."""
        x, s, counts = points
        noise_class = np.broadcast_to(np.log(s) // NOISE_STEP, x.shape)
        order = np.lexsort([x, noise_class])
        runs = np.split(order, range(POINTS, len(order), POINTS))
        return cls(Points(x[i], at(s, i), counts[i]).normals(means, variances) for i in runs)

    def mixed(self, weights: ndarray) -> ndarray:
        """At each point, the sum of the components with these weights."""
        sums = np.empty(len(self.counts))
        for points, components, scaled in self.blocks:
            sums[points] = weights[components] @ scaled
        return sums

    def summed(self, factors: ndarray) -> ndarray:
        """For each component, the sum of its entries, each times its point's factor."""
        sums = np.zeros(self.size)
        for points, components, scaled in self.blocks:
            sums[components] += scaled @ factors[points]
        return sums

    def products(self, chosen: ndarray, factors: ndarray) -> ndarray:
        """AA', where A has the `chosen` components' entries, each times its point's factor."""
        place = np.cumsum(chosen) - 1
        sums = np.zeros((place[-1] + 1, place[-1] + 1))
        for points, components, scaled in self.blocks:
            rows = chosen[components]
            A = scaled[rows] * factors[points]
            own = place[components[rows]]
            sums[own[:, None], own] += A @ A.T
        return sums
