"""Adaptive Clenshaw–Curtis panels, whose table of values serves many integrals.

`scipy.integrate.quad` calls its integrand point by point and keeps nothing. Here each round of
refinement is one vectorised call, and the nodes include the panels' ends, so no jump can hide.
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ..gaussian import normal_kernel

ORDER = 16  # of the polynomial on each panel
_ANGLES = np.linspace(math.pi, 0, ORDER + 1)
NODES = np.cos(_ANGLES)
TO_CHEBYSHEV = np.linalg.inv(np.cos(np.outer(_ANGLES, np.arange(ORDER + 1))))
_CHEBYSHEV_INTEGRALS = np.array([0 if k % 2 else 2 / (1 - k * k) for k in range(ORDER + 1)])
WEIGHTS = _CHEBYSHEV_INTEGRALS @ TO_CHEBYSHEV
_TO_LAST_TERMS = TO_CHEBYSHEV[-3:]  # their size measures what the polynomial misses

ROUNDING = 1e-14  # the relative error that rounding leaves in a long sum
INSET = 1 - 1e-13  # keeps the end nodes inside, so that each side of a jump has its own panel
MAX_DEPTH = 44  # halvings, after which a panel's nodes are hardly distinct numbers
MAX_SPLITS = 1500  # ends the work on a function that is rough everywhere


class Panels(NamedTuple):
    """A function on panels, in rising order."""

    x: ndarray  # panels × nodes
    weights: ndarray  # panels × nodes
    values: ndarray  # panels × nodes × the function's columns
    errors: ndarray  # of each panel's integral, in the worst column

    @property
    def widths(self) -> ndarray:
        return self.weights.sum(axis=1)

    @property
    def middles(self) -> ndarray:
        return self.x[:, ORDER // 2]

    def integral(self) -> ndarray:
        """Of each column."""
        return self.weights.ravel() @ self.values.reshape(self.x.size, -1)

    def smoothed_errors(self, centres: ndarray, variance: float) -> ndarray:
        """The error that the panels leave in a Gaussian average around each centre."""
        return normal_kernel(self.middles, centres, variance) @ self.errors


def spaced(low: float, high: float, width: float, cuts: Iterable[float] = ()) -> ndarray:
    """Edges from `low` to `high`, at most `width` apart, with one at each cut."""
    count = max(1, math.ceil((high - low) / width))
    even = np.linspace(low, high, count + 1)
    inner = [each for each in cuts if low < each < high]
    if not inner:
        return even
    return np.array(sorted({*even.tolist(), *inner}))


def refine(
    function: Callable[[ndarray], ndarray],
    edges: ndarray,
    absolute: float = 0.0,
    relative: float = 0.0,
    watch: ndarray | None = None,
    max_splits: int = MAX_SPLITS,
) -> Panels:
    """Halve panels until each one's error is within the tolerance.

    Args:
        function: Gives a value, or a row of them, for each point of a vector.
        edges: Those of the first panels.
        absolute: The tolerance.
        relative: A further tolerance, as a share of the integral of the function's size.
        watch: A matrix that turns the function's columns into those that must be resolved.
        max_splits: After so many halvings in all, the panels are returned as they are.
    """
    left = edges[:-1]
    right = edges[1:]
    total_size = 0.0
    splits = 0
    finished = []
    for depth in range(MAX_DEPTH + 1):
        half = (right - left) / 2
        x = (left + right)[:, None] / 2 + half[:, None] * (NODES * INSET)
        values = function(x.ravel()).reshape(*x.shape, -1)
        watched = values if watch is None else values @ watch

        errors = np.abs(_TO_LAST_TERMS @ watched).max(axis=(1, 2)) * 2 * half
        sizes = np.abs(watched).max(axis=2) @ WEIGHTS * half
        total_size = max(total_size, sizes.sum())
        from_rounded_nodes = np.abs(right) * np.ptp(watched, axis=1).max(axis=1)
        split = errors > absolute + relative * total_size + ROUNDING * (sizes + from_rounded_nodes)
        splits += int(split.sum())

        panels = Panels(x, half[:, None] * WEIGHTS, values, errors)
        if not split.any() or depth == MAX_DEPTH or splits > max_splits:
            finished.append(panels)
            break
        finished.append(Panels(*(each[~split] for each in panels)))
        middle = (left + half)[split]
        left = np.concatenate([left[split], middle])
        right = np.concatenate([middle, right[split]])
    return _joined(finished)


def _joined(rounds: list[Panels]) -> Panels:
    if len(rounds) == 1:
        return rounds[0]
    joined = Panels(*(np.concatenate(each) for each in zip(*rounds, strict=True)))
    order = np.argsort(joined.middles)
    return Panels(*(each[order] for each in joined))
