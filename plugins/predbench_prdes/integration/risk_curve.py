"""A rule's risk at any θ, pieced together from tables. Subclasses make the tables."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy import ndarray

from predbench import Bounded

from ..priors.prior import Prior
from ..setting import Setting

Table = Callable[[ndarray], ndarray]  # rising θ ↦ the risks, and their errors, as two rows
NEAR_ZERO = 0.003  # below this |θ| the risk can be tiny, and needs relative accuracy
NEIGHBOURS = 1.0  # two θ that are further apart than this need no table between them
BLOCK = 128  # θ evaluated at a time, which bounds the memory of a table's kernel


class Rule(ABC):
    """An estimator at one setting."""

    span: float  # the widest range of θ that one table should serve
    reach: float  # beyond this the rule has no declared feature
    prior: Prior | None
    jumps: Sequence[float] = ()  # the x at which its density is known to jump

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    @cached_property
    def even(self) -> bool:
        """Whether p(−y | −x) = p(y | x), so that ρ(−θ) = ρ(θ)."""
        return True

    @abstractmethod
    def log_density(self, y: ndarray, x: ndarray) -> ndarray:
        """log p(y | x), broadcasting."""

    @abstractmethod
    def table(self, low: float, high: float) -> Table:
        """The risk on [low, high], to an absolute accuracy."""

    @abstractmethod
    def small_risk(self, theta: float) -> Bounded:
        """The risk at a θ near zero, to a relative accuracy."""

    @cached_property
    def origin_risk(self) -> Bounded:
        return self.small_risk(0.0)

    def curve(self, thetas: ndarray) -> Table:
        """A table for these rising θ, and for all that lie between neighbours."""
        starts = []
        tables = []
        first = 0
        while first < len(thetas):
            last = int(np.searchsorted(thetas, thetas[first] + self.span, "right")) - 1
            starts.append(thetas[first])
            tables.append(self.table(thetas[first], thetas[last]))
            if first < last < len(thetas) - 1 and thetas[last + 1] - thetas[last] < NEIGHBOURS:
                first = last  # the next table covers the gap
            else:
                first = last + 1

        def evaluate(points: ndarray) -> ndarray:
            found = np.empty((2, len(points)))
            cuts = [0, *np.searchsorted(points, starts[1:]), len(points)]
            for table, begin, end in zip(tables, cuts, cuts[1:], strict=False):
                for start in range(begin, end, BLOCK):
                    block = slice(start, min(start + BLOCK, end))
                    found[:, block] = table(points[block])
            return found

        return evaluate

    def risk(self, thetas: ndarray) -> ndarray:
        """The risks and their errors, as two rows, at any vector of θ."""
        if self.even:
            thetas = np.abs(thetas)
        distinct, places = np.unique(thetas, return_inverse=True)
        found = np.empty((2, len(distinct)))
        small = np.abs(distinct) < NEAR_ZERO
        found[:, ~small] = self.curve(distinct[~small])(distinct[~small])
        for place in np.flatnonzero(small):
            theta = distinct[place]
            found[:, place] = self.small_risk(theta) if theta else self.origin_risk
        return found[:, places]
