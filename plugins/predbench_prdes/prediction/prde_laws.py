"""A prde on a whole vector.

A prior is made once, for the median r, and Bayes' theorem takes care of unequal variances. A
density holds for one r and a past variance of 1, so it is made for each distinct r, and applied to
each coordinate in units of its own past standard deviation.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from predbench import Method, Skip

from ..arrays import Real, equal_groups
from ..densities import Density, Switching, as_density
from ..priors.prior import Prior
from ..setting import R_RANGE
from .bayes_laws import BayesLaws
from .density_laws import NormalLaws, PointwiseLaws
from .laws import PROBES, Laws
from .observed import Observed

MAX_RATIOS = 1000  # with more distinct values, r is rounded
LOG_RATIO_STEP = 0.002  # to within 0.1%


class Group(NamedTuple):
    """The coordinates that share an r, and the density for it."""

    places: ndarray
    r: float
    density: Density


class Groups(list[Group]):
    """A prde's densities for a whole vector."""


def told(
    method: Method, eta: float, r: Real, size: int, rng: np.random.Generator | None
) -> Prior | Groups:
    """What a prde that is told `eta` makes for a vector of `size` coordinates."""

    def output_for(ratio: float) -> object:
        low, high = R_RANGE
        if not low <= ratio <= high:
            raise Skip(f"{method.label} needs r from {low:g} to {high:g}, got {ratio:g}")
        return method.apply_one((eta, ratio), rng)

    median = float(np.median(r))
    output = output_for(median)
    if isinstance(output, Prior):
        return output
    if not isinstance(r, ndarray):
        return Groups([Group(np.arange(size), r, as_density(output, r))])
    if len(np.unique(r)) > MAX_RATIOS:
        rounded = np.exp(LOG_RATIO_STEP * np.round(np.log(r) / LOG_RATIO_STEP))
        r = np.clip(rounded, r.min(), r.max())  # so that rounding takes none beyond the limits
    groups = Groups()
    for places in equal_groups(r):
        ratio = float(r[places[0]])
        groups.append(Group(places, ratio, as_density(output_for(ratio), ratio)))
    return groups


class _Piece(NamedTuple):
    places: ndarray
    laws: Laws  # in units of the past's standard deviations


def _pieces(group: Group, distances: ndarray) -> Iterator[_Piece]:
    rule = group.density.log_density
    observed = Observed(distances[group.places], 1.0, group.r)
    if not isinstance(rule, Switching) or rule.r != group.r:
        yield _Piece(group.places, PointwiseLaws(rule, observed))
        return
    small = np.abs(observed.x) <= rule.threshold
    below = observed.at(small)
    above = observed.at(~small)
    if rule.prior:
        yield _Piece(group.places[small], BayesLaws(rule.prior, below))
    else:
        yield _Piece(group.places[small], NormalLaws(np.zeros(len(below.x)), rule.r, below))
    yield _Piece(group.places[~small], NormalLaws(above.x, rule.variance, above))


class GroupedLaws:
    """Laws that are put together from those of groups of coordinates."""

    def __init__(self, groups: Groups, observed: Observed) -> None:
        self.observed = observed
        self.sd = np.sqrt(observed.s)
        distances = observed.x / self.sd
        pieces = (piece for group in groups for piece in _pieces(group, distances))
        self.pieces = [each for each in pieces if len(each.places)]

    def _gathered(self, rows: int, compute: Callable[[Laws, ndarray], ndarray]) -> ndarray:
        found = np.empty((rows, len(self.observed.x)))
        for places, laws in self.pieces:
            found[:, places] = compute(laws, places)
        return found

    def log_density(self, y: ndarray) -> ndarray:
        scaled = y / self.sd
        found = self._gathered(len(y), lambda laws, places: laws.log_density(scaled[:, places]))
        return found - np.log(self.sd)

    def means(self) -> ndarray:
        return self.sd * self._gathered(1, lambda laws, _: laws.means())[0]

    def quantiles(self, levels: ndarray) -> ndarray:
        return self.sd * self._gathered(len(levels), lambda laws, _: laws.quantiles(levels))

    def inverted(self, levels: ndarray) -> ndarray:
        found = self._gathered(len(levels), lambda laws, places: laws.inverted(levels[:, places]))
        return self.sd * found

    def kl_losses(self, theta: ndarray) -> ndarray:
        scaled = theta / self.sd
        return self._gathered(1, lambda laws, places: laws.kl_losses(scaled[places]))[0]

    def require_valid(self) -> None:
        """The same code made every piece, so some of them stand for all."""
        for piece in self.pieces[:: len(self.pieces) // PROBES + 1]:
            piece.laws.require_valid()
