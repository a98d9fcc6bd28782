"""A prior: a spike at zero, and slabs."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from numpy import ndarray

from predbench import Invalid

from ..gaussian import Real, log_normal
from ..returned_code import evaluated

MASS_TOLERANCE = 1e-9
CACHED_ENTRIES = 1 << 15  # a table of so many numbers stays in the processor's cache
SHORTEST_CHUNK = 16  # with fewer points at a time, Python's own overhead would dominate


class Slab(ABC):
    """A symmetric part of a prior. Subclass it to define one by its marginal density.

    Attributes:
        mass: Its total mass.
        reach: Beyond this |θ| it holds no surprise, such as an atom or an edge.
    """

    mass: float
    reach: float = 0.0

    @abstractmethod
    def log_marginal(self, x: ndarray, s: float) -> ndarray:
        """The log of this part convolved with N(0, s).

        Args:
            x: A vector of points that are not negative.
            s: The variance.
        """


def chunks(points: int, components: int) -> Iterator[slice]:
    """Runs of points, each short enough for a table of components × points to be quick."""
    step = max(SHORTEST_CHUNK, CACHED_ENTRIES // components)
    for start in range(0, points, step):
        yield slice(start, start + step)


class Prior:
    """A prior on one mean. A method that returns one gets its Bayes predictive density.

    Args:
        spike: The mass at zero.
        *slabs: The other parts. All the masses must add up to 1.
    """

    def __init__(self, spike: float, *slabs: Slab) -> None:
        if not slabs or not all(isinstance(each, Slab) for each in slabs):
            raise Invalid("a prior needs one slab or more, such as Atoms")
        self.spike = spike
        self.slabs = slabs
        self.mass = spike + sum(each.mass for each in slabs)
        self.reach = max(each.reach for each in slabs)
        if not (spike >= 0 and abs(self.mass - 1) < MASS_TOLERANCE):
            raise Invalid(f"the prior has mass {self.mass:.10g}, not 1")
        if not math.isfinite(self.reach):
            raise Invalid(f"a slab's reach must be finite, not {self.reach}")

    def log_slabs(self, x: Real, s: float) -> ndarray:
        """The log of all but the spike, convolved with N(0, s), at `x`."""
        distances = np.abs(np.ravel(x), dtype=float)
        total, *others = (
            evaluated("a slab's log marginal", each.log_marginal, distances, s)
            for each in self.slabs
        )
        for other in others:
            total = np.logaddexp(total, other)
        return total.reshape(np.shape(x))

    def log_spike(self, x: Real, s: float) -> Real:
        """The log of the spike, convolved with N(0, s), at `x`."""
        if not self.spike:
            return -math.inf
        return math.log(self.spike) + log_normal(x, 0, s)

    def log_marginal(self, x: Real, s: float) -> ndarray:
        """log mₛ(x): the whole prior, convolved with N(0, s), at `x`."""
        return np.logaddexp(self.log_slabs(x, s), self.log_spike(x, s))

    def log_predictive(self, y: Real, x: Real, r: float) -> ndarray:
        """The Bayes rule's log p(y | x), broadcasting.

        X and Y tell of θ only through (rX + Y)/(1 + r), which has the variance v = r/(1 + r).

        Args:
            y: The future value, from N(θ, r).
            x: The past value, from N(θ, 1).
            r: The future's variance.
        """
        pooled = (r * x + y) / (1 + r)
        joint = self.log_marginal(pooled, r / (1 + r)) + log_normal(y, x, 1 + r)
        return joint - self.log_marginal(x, 1)
