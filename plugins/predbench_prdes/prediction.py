"""The predictive distribution of a whole vector, in the data's own units."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from predbench import InputError

from .integration.panels import ORDER, TO_CHEBYSHEV, WEIGHTS, Panels
from .integration.risk_curve import Rule
from .integration.tabulation import tabulate

COORDINATES = 256  # tabulated at a time
DRAWS = 1 << 14  # inverted at a time


class Predictive:
    """Coordinates are independent. Every result ends with the shape of the observations."""

    def __init__(self, rule: Rule, x: ndarray, sd: float) -> None:
        self._rule, self._x, self._sd = rule, x, sd

    def log_density(self, y: ArrayLike) -> Any:
        """Of each coordinate. Their sum is that of the vector."""
        return self._rule.log_density(np.divide(y, self._sd), self._x) - np.log(self._sd)

    def _tables(self) -> Iterator[tuple[ndarray, ndarray, Panels]]:
        order = np.argsort(self._x, axis=None)  # neighbours need the same panels
        for start in range(0, len(order), COORDINATES):
            places = order[start : start + COORDINATES]
            yield (
                places,
                *tabulate(self._rule.log_density, self._x.ravel()[places], self._rule.setting),
            )

    @cached_property
    def mean(self) -> Any:
        means = np.empty(self._x.size)
        for places, modes, panels in self._tables():
            moments = panels._replace(weights=panels.weights * panels.x).integral()
            means[places] = modes + moments / panels.integral()
        return self._sd * means.reshape(self._x.shape)[()]

    def quantile(self, q: ArrayLike) -> Any:
        """For each level in `q`, each coordinate's quantile."""
        levels = np.asarray(q, float)
        if not np.all((levels > 0) & (levels < 1)):
            raise InputError("q: should lie strictly between 0 and 1")
        every = np.broadcast_to(levels.reshape(-1, 1), (levels.size, self._x.size))
        return self._inverted(every).reshape(levels.shape + self._x.shape)[()]

    def sample(self, size: int | None = None, seed: int | np.random.Generator | None = None) -> Any:
        """One vector, or `size` of them."""
        levels = np.random.default_rng(seed).random((1 if size is None else size, self._x.size))
        return self._inverted(levels).reshape((*([] if size is None else [size]), *self._x.shape))[
            ()
        ]

    def _inverted(self, levels: ndarray) -> ndarray:
        found = np.empty(levels.shape)
        for places, modes, panels in self._tables():
            step = max(1, DRAWS // len(places))
            masses = panels.values.transpose(2, 0, 1) * (panels.widths / 2)[:, None]
            masses /= panels.integral()[:, None, None]
            for start in range(0, len(levels), step):
                rows = slice(start, start + step)
                found[rows, places] = modes + _invert(panels, masses, levels[rows][:, places])
        return self._sd * found


def _invert(panels: Panels, masses: ndarray, levels: ndarray) -> ndarray:
    """Find each level's panel, and there invert the interpolant's integral by Newton's method."""
    inside, columns = masses @ WEIGHTS, np.arange(len(masses))
    upto = np.cumsum(inside, axis=1)
    panel = np.minimum(np.sum(upto < levels[..., None], axis=2), inside.shape[1] - 1)
    left = levels - (upto - inside)[columns, panel]
    density = np.moveaxis(masses[columns, panel] @ TO_CHEBYSHEV.T, -1, 0)
    cumulative = chebyshev.chebint(density, lbnd=-1)
    low, high = -np.ones(levels.shape), np.ones(levels.shape)
    t = np.zeros(levels.shape)
    for _ in range(50):
        excess = chebyshev.chebval(t, cumulative, tensor=False) - left
        low, high = np.where(excess < 0, t, low), np.where(excess < 0, high, t)
        with np.errstate(all="ignore"):
            newton = t - excess / chebyshev.chebval(t, density, tensor=False)
        before, t = t, np.where((newton >= low) & (newton <= high), newton, (low + high) / 2)
        if np.abs(t - before).max() < 1e-8:
            break
    return panels.x[panel, ORDER // 2] + t * panels.widths[panel] / 2
