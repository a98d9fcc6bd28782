"""Symmetric priors: a spike at zero, and slabs."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from predbench import Invalid

from .densities import log_normal
from .returned_code import evaluated

ENTRIES = 1 << 16  # of a table of components × points, at a time


def log_sum_exp(terms: ndarray) -> ndarray:
    """Over the first axis. Overwrites `terms`."""
    top = terms.max(axis=0)
    terms -= top
    np.maximum(terms, -100, out=terms)  # far too small to count, and slow to underflow
    return top + np.log(np.exp(terms, out=terms).sum(axis=0))


def log_normal_cdf(z: ndarray) -> ndarray:
    from scipy.special import log_ndtr

    return log_ndtr(z)


def in_chunks(function: Callable[[ndarray], ndarray], x: ndarray, components: int) -> ndarray:
    step = max(16, ENTRIES // components)
    pieces = [function(x[start : start + step]) for start in range(0, len(x), step)]
    return np.concatenate(pieces) if pieces else x


class Slab(ABC):
    """A symmetric part of a prior, with its total `mass`. Beyond `reach` it holds no surprise."""

    mass: float
    reach: float = 0.0

    @abstractmethod
    def log_marginal(self, x: ndarray, s: float) -> ndarray:
        """The log of this part convolved with N(0, s), at a vector of x ≥ 0."""


class Atoms(Slab):
    """Atoms at ±`positions`, each sign with exp(`log_masses`).

    With a `period`, they repeat outwards for ever, and each repeat has exp(−`decay`) times the mass
    of the one before.
    """

    def __init__(
        self, positions: ArrayLike, log_masses: ArrayLike, period: float = 0.0, decay: float = 0.0
    ) -> None:
        self.positions = np.atleast_1d(np.asarray(positions, float))
        self.log_masses = np.zeros_like(self.positions) + log_masses
        self.period, self.decay = period, decay
        if not (
            np.all((self.positions >= 0) & (self.positions < np.inf))
            and np.isfinite(self.log_masses).any()
        ):
            raise Invalid("atoms need finite positions that are not negative, and some mass")
        if period < 0 or (period > 0) != (decay > 0):
            raise Invalid("repeating atoms need a positive period and a positive decay")
        self.mass = (
            2 * float(np.exp(self.log_masses).sum()) / (-math.expm1(-decay) if period else 1)
        )
        self.reach = float(self.positions.max()) + (2 * period + decay / period if period else 0)

    def log_marginal(self, x: ndarray, s: float) -> ndarray:
        near = far = np.zeros(1)  # the repeats to sum, on x's side of zero and on the other
        if self.period:
            count = math.ceil((9 * math.sqrt(s) + np.ptp(self.positions)) / self.period) + 1
            near, far = np.arange(2.0 * count), np.arange(float(count))

        def summed(x: ndarray) -> ndarray:
            first = np.zeros(1)
            if self.period:  # the largest term lies short of x, where decay and distance balance
                centre = (x - s * self.decay / self.period - self.positions.mean()) / self.period
                first = np.maximum(np.floor(centre) - len(far) + 1, 0)
            sides = [self._terms(x, first + near[:, None], s), self._terms(-x, far[:, None], s)]
            return log_sum_exp(np.concatenate(sides))

        components = len(self.positions) * (len(near) + len(far))
        return in_chunks(summed, x, components) - math.log(2 * math.pi * s) / 2

    def _terms(self, x: ndarray, repeats: ndarray, s: float) -> ndarray:
        terms = (x - repeats * self.period) - self.positions[:, None, None]
        terms *= terms
        terms *= -0.5 / s
        terms += self.log_masses[:, None, None] - self.decay * repeats
        return terms.reshape(-1, len(x))

    def listed(self, limit: float) -> tuple[ndarray, ndarray]:
        """The positions up to `limit`, and their log masses."""
        repeats = np.arange(1 + int(limit / self.period) if self.period else 1)[:, None]
        positions = (self.positions + repeats * self.period).ravel()
        return positions[positions <= limit], (self.log_masses - repeats * self.decay).ravel()[
            positions <= limit
        ]


class Prior:
    """A mass `spike` at zero, and slabs. All the masses must add up to 1."""

    def __init__(self, spike: float, *slabs: Slab) -> None:
        self.spike, self.slabs = spike, slabs
        if not slabs or not all(isinstance(each, Slab) for each in slabs):
            raise Invalid("a prior needs one slab or more, such as Atoms")
        self.mass = spike + sum(each.mass for each in slabs)
        self.reach = max(each.reach for each in slabs)
        if not (spike >= 0 and abs(self.mass - 1) < 1e-9):
            raise Invalid(f"the prior has mass {self.mass:.10g}, not 1")

    def log_slabs(self, x: Any, s: float) -> ndarray:
        """The log of all but the spike, convolved with N(0, s)."""
        flat = np.abs(np.ravel(x), dtype=float)
        first, *others = (
            evaluated("a slab's log marginal", each.log_marginal, flat, s) for each in self.slabs
        )
        for other in others:
            first = np.logaddexp(first, other)
        return first.reshape(np.shape(x))

    def log_marginal(self, x: Any, s: float) -> ndarray:
        """log mₛ(x): the whole prior convolved with N(0, s)."""
        return self.with_spike(self.log_slabs(x, s), x, s)

    def with_spike(self, slabs: ndarray, x: Any, s: float) -> ndarray:
        return (
            np.logaddexp(slabs, math.log(self.spike) + log_normal(x, 0, s)) if self.spike else slabs
        )

    def log_predictive(self, y: Any, x: Any, r: float) -> ndarray:
        """The Bayes rule. X and Y tell of θ only through (rX + Y)/(1 + r), which has variance v."""
        joint = self.log_marginal((r * x + y) / (1 + r), r / (1 + r)) + log_normal(y, x, 1 + r)
        return joint - self.log_marginal(x, 1)
