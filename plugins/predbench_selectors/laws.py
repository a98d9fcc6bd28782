"""Test rows, and the true laws of their responses as quadrature rules."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np
from numpy import ndarray

ORDER = 5  # Gauss–Legendre nodes in a panel
HERMITE_ORDER = 7  # nodes for the normal law, where one panel would do
GROWTH = 3.0  # of the panels on each side of a bend, from its width up to the law's sd...
MOST_GROWTHS = 12  # ...but no more often than this
BULK = 8.0  # standard deviations from the mean, beyond which a bend has too little weight to matter
ADDED_PANEL = 2.0  # sds of an added normal draw: the longest panel of its rule


class Nodes(NamedTuple):
    """Values that responses may take, each with its row. A row's weights add up to 1."""

    rows: ndarray
    values: ndarray
    weights: ndarray

    def expected(self, scores: ndarray) -> ndarray:
        """Each row's mean of `scores`, which has one for each node."""
        return np.bincount(self.rows, self.weights * scores)


class Law(Protocol):
    """The law of each row's response."""

    def nodes(self, bend: ndarray, width: ndarray) -> Nodes:
        """A rule for functions that are smooth, except within `width` of each row's `bend`."""

    def standardised(self, origin: ndarray | float, unit: float) -> Law:
        """The law of (y − origin)/unit."""


class TestSet(NamedTuple):
    """Rows to predict, in the data's own units.

    Attributes:
        X: Their covariates.
        mean: The mean of each response, or its observed value.
        variance: The variance of each response, or 0 for an observed value.
        entropy: The responses' mean entropy given their covariates. `kl_risk` needs it.
        law: Their whole law, such as `Outcomes`. Every model but `known-variance` needs it, unless
            the values are observed.
        offset: A known part of each row's linear predictor.
    """

    X: ndarray
    mean: ndarray
    variance: ndarray | float = 0.0
    entropy: float | None = None
    law: Law | None = None
    offset: ndarray | None = None


class Outcomes:
    """A law on finitely many values, which may be the nodes of a quadrature rule.

    Args:
        values: What the response may be: one list for all rows, or a row of them for each.
        probabilities: A row of them for each test row.
    """

    def __init__(self, values: ndarray, probabilities: ndarray) -> None:
        rows, places = np.nonzero(probabilities)
        listed = np.broadcast_to(np.asarray(values, float), probabilities.shape)
        self._nodes = Nodes(rows, listed[rows, places], probabilities[rows, places])

    @classmethod
    def of_nodes(cls, nodes: Nodes) -> Outcomes:
        law = cls.__new__(cls)
        law._nodes = nodes
        return law

    def nodes(self, bend: ndarray, width: ndarray) -> Nodes:
        return self._nodes

    def standardised(self, origin: ndarray | float, unit: float) -> Outcomes:
        rows, values, weights = self._nodes
        origins = origin[rows] if isinstance(origin, ndarray) else origin
        return self.of_nodes(Nodes(rows, (values - origins) / unit, weights))

    def moments(self) -> tuple[ndarray, ndarray]:
        """Each row's mean and variance."""
        rows, values, _ = self._nodes
        mean = self._nodes.expected(values)
        return mean, self._nodes.expected((values - mean[rows]) ** 2)

    def entropy(self) -> float:
        """The mean over the rows."""
        return float(self._nodes.expected(-np.log(self._nodes.weights)).mean())


class Shape(Protocol):
    """A continuous law with mean 0 and variance 1."""

    def __hash__(self) -> int: ...

    def edges(self) -> Sequence[float]:
        """Of panels that hold all of its mass, on each of which its density is smooth."""

    def density(self, z: ndarray) -> ndarray:
        """Up to a constant factor."""


@dataclass(frozen=True)
class Normal:
    def edges(self) -> Sequence[float]:
        return -6.5, -4.5, -3, -1.5, 0, 1.5, 3, 4.5, 6.5

    def density(self, z: ndarray) -> ndarray:
        return np.exp(-z * z / 2)


@cache
def _legendre() -> tuple[ndarray, ndarray]:
    """On (0, 1)."""
    points, weights = np.polynomial.legendre.leggauss(ORDER)
    return (points + 1) / 2, weights / 2


def _panels(shape: Shape, edges: ndarray) -> tuple[ndarray, ndarray]:
    """Nodes and weights between the edges, which rise along the last axis."""
    points, weights = _legendre()
    lengths = np.diff(edges)[..., None]
    z = (edges[..., :-1, None] + lengths * points).reshape(*edges.shape[:-1], -1)
    masses = (lengths * weights).reshape(z.shape) * shape.density(z)
    return z, masses / masses.sum(axis=-1, keepdims=True)


@cache
def even_rule(shape: Shape, longest: float = math.inf) -> tuple[ndarray, ndarray]:
    """Nodes and weights for all rows alike, with no panel in the bulk above `longest`."""
    if shape == Normal() and longest >= BULK:
        nodes, weights = np.polynomial.hermite_e.hermegauss(HERMITE_ORDER)
        return nodes, weights / weights.sum()
    edges = [np.array(shape.edges()[:1])]
    for low, high in pairwise(shape.edges()):
        in_bulk = max(abs(low), abs(high)) <= BULK
        pieces = max(1, math.ceil((high - low) / longest)) if in_bulk else 1
        edges.append(np.linspace(low, high, pieces + 1)[1:])
    return _panels(shape, np.concatenate(edges))


def _around_bend(width: ndarray, sd: ndarray) -> ndarray:
    """Edges of panels, in widths from the bend."""
    ratio = (sd[width > 0] / width[width > 0]).max(initial=1)
    count = min(math.ceil(math.log(ratio, GROWTH)), MOST_GROWTHS)
    positive = GROWTH ** np.arange(count + 1)
    return np.concatenate([-positive, [0], positive])


@dataclass(frozen=True)
class Component:
    """With probability `share`, y = mean + sd × a draw from `shape` + N(0, added_sd²)."""

    mean: ndarray
    sd: ndarray
    shape: Shape
    share: float = 1.0
    added_sd: float = 0.0

    @property
    def variance(self) -> ndarray:
        return self.sd**2 + self.added_sd**2

    def without_added(self) -> Iterator[Component]:
        """The same law, as components to which nothing is added."""
        if not self.added_sd:
            yield self
        elif self.shape == Normal():
            yield Component(self.mean, np.sqrt(self.variance), self.shape, self.share)
        else:
            for z, weight in zip(*self._rule_of_narrower(), strict=True):
                yield self._given(z, self.share * weight)

    def with_one_draw(self, uniforms: ndarray) -> Component:
        """One component in the place of those many. It is right on average over the rows."""
        if not self.added_sd or self.shape == Normal():
            return self
        z, weights = self._rule_of_narrower()
        drawn = z[np.searchsorted(np.cumsum(weights)[:-1], uniforms)]
        return self._given(drawn, self.share)

    @cached_property
    def _adds_little(self) -> bool:
        return self.added_sd < np.median(self.sd)

    def _rule_of_narrower(self) -> tuple[ndarray, ndarray]:
        """Of the two draws. The wider one then smooths over the gaps between the nodes."""
        return even_rule(Normal(), ADDED_PANEL) if self._adds_little else even_rule(self.shape)

    def _given(self, z: ndarray | float, share: float) -> Component:
        """What is left once the narrower draw is known."""
        if self._adds_little:
            return Component(self.mean + self.added_sd * z, self.sd, self.shape, share)
        added = np.full(len(self.mean), self.added_sd)
        return Component(self.mean + self.sd * z, added, Normal(), share)


@dataclass(frozen=True)
class Mixture:
    """A continuous law."""

    components: Sequence[Component]

    def plain_components(self) -> Iterator[Component]:
        for each in self.components:
            yield from each.without_added()

    def nodes(self, bend: ndarray, width: ndarray) -> Nodes:
        return self.nodes_around([bend], width)

    def nodes_around(self, bends: Sequence[ndarray], width: ndarray) -> Nodes:
        """The same, with any number of bends in each row."""
        values = []
        weights = []
        for each in self.plain_components():
            own = np.tile(each.shape.edges(), (len(width), 1))
            around = width[:, None] * _around_bend(width, each.sd)
            distances = np.hstack([(bend - each.mean)[:, None] + around for bend in bends])
            further = distances / np.where(each.sd > 0, each.sd, 1)[:, None]
            edges = np.hstack([own, further.clip(own[0, 0], own[0, -1])])
            z, masses = _panels(each.shape, np.sort(edges))
            values.append(each.mean[:, None] + each.sd[:, None] * z)
            weights.append(each.share * masses)
        return Outcomes(np.hstack(values), np.hstack(weights)).nodes(bends[0], width)

    def standardised(self, origin: ndarray | float, unit: float) -> Mixture:
        return Mixture(
            [
                replace(
                    x, mean=(x.mean - origin) / unit, sd=x.sd / unit, added_sd=x.added_sd / unit
                )
                for x in self.components
            ]
        )

    def moments(self) -> tuple[ndarray, ndarray]:
        """Each row's mean and variance."""
        if len(self.components) == 1:
            return self.components[0].mean, self.components[0].variance
        shares = [each.share for each in self.components]
        mean = np.dot(shares, [each.mean for each in self.components])
        spreads = [each.variance + (each.mean - mean) ** 2 for each in self.components]
        return mean, np.dot(shares, spreads)
