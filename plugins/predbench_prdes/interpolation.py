"""A smooth function at very many points, from its values on a grid.

The grid's fourth differences measure the error of cubic interpolation. A point at which that is too
large, or which lies off the grid, gets a finer grid and at last the function itself. So the result
is right either way.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy import ndarray

from .arrays import chunks

CUBIC_ERROR = 3 / 128  # at most this times the fourth difference
MARGIN = 3  # nodes beyond the points: one marks the edge, and two give the first difference
INSET = 1e-9  # keeps a position short of the last node but one, where no cubic starts
POINTS_PER_NODE = 2  # with fewer, a grid saves too little
SAMPLE = 2000  # about so many points show how thin the tails are
CALL_COST = 500  # of calling the function once more, in points
REFINEMENT = 4  # of the steps, where a quantile moves quickly from one mode to another
FURTHEST = 2.0**52  # steps from zero, beyond which floats cannot tell nodes apart
MOST_GRIDS = 3  # since no grid resolves a jump


def interpolated(
    function: Callable[..., ndarray],
    points: Sequence[ndarray],
    steps: Sequence[float],
    tolerance: float,
    grids: int = MOST_GRIDS,
) -> ndarray:
    """`function(*points)`, to an absolute tolerance.

    Args:
        function: Takes a vector for each dimension, and gives rows with a column for each point.
        points: A vector for each dimension.
        steps: The grid's step in each dimension.
        tolerance: For the error in each dimension.
        grids: How many ever finer ones may be tried.
    """
    count = len(points[0])
    if not grids or count < POINTS_PER_NODE * (2 * MARGIN + 1) ** len(points):
        return function(*points)
    ends = [(each.min(), each.max()) for each in points]
    reach = np.abs(ends).max(axis=1)
    if not np.all(reach / FURTHEST < steps):
        return function(*points)
    ranges = _ranges(points, ends, steps)
    if count < POINTS_PER_NODE * math.prod(map(len, ranges)):
        return function(*points)

    axes = [step * np.array(each) for each, step in zip(ranges, steps, strict=True)]
    nodes = np.meshgrid(*axes, indexing="ij")
    values = function(*(each.ravel() for each in nodes)).reshape(-1, *nodes[0].shape)
    tables = [Cubic(_without_rough_nodes(table, tolerance)) for table in values]
    found = np.empty((len(tables), count))
    for part in chunks(count):
        positions = [each[part] * (1 / step) for each, step in zip(points, steps, strict=True)]
        for position, extent in zip(positions, ranges, strict=True):
            position -= extent[1]
        for row, table in enumerate(tables):
            found[row, part] = table(positions)
    missing = np.flatnonzero(np.isnan(found).any(axis=0))
    if len(missing):
        rest = [each[missing] for each in points]
        finer = [step / REFINEMENT for step in steps]
        found[:, missing] = interpolated(function, rest, finer, tolerance, grids - 1)
    return found


def _ranges(
    points: Sequence[ndarray], ends: Sequence[tuple[float, float]], steps: Sequence[float]
) -> list[range]:
    """For each dimension, the multiples of its step that the grid takes.

    Tails are left off it where their points are fewer than the nodes that they would need.
    """
    ranges = [_covering(*both, step) for both, step in zip(ends, steps, strict=True)]
    for axis, (values, step) in enumerate(zip(points, steps, strict=True)):
        stride = math.ceil(len(values) / SAMPLE)
        sample = np.sort(values[::stride])
        sample[[0, -1]] = ends[axis]
        dropped = np.arange(len(sample) // 4)  # at each end
        nodes_a_step = math.prod(map(len, ranges)) / len(ranges[axis])
        costs = (sample[-1 - dropped] - sample[dropped]) / step * nodes_a_step
        costs[1:] += 2 * stride * dropped[1:] + CALL_COST
        best = costs.argmin()
        ranges[axis] = _covering(sample[best], sample[-1 - best], step)
    return ranges


def _covering(low: float, high: float, step: float) -> range:
    return range(math.floor(low / step) - MARGIN, math.ceil(high / step) + MARGIN + 1)


def _without_rough_nodes(table: ndarray, tolerance: float) -> ndarray:
    """The table with NaN at its edges, and wherever interpolation would be too rough."""
    marked = table.copy()
    for axis in range(table.ndim):
        along = np.moveaxis(marked, axis, 0)
        errors = CUBIC_ERROR * np.abs(np.diff(np.moveaxis(table, axis, 0), 4, axis=0))
        along[2:-2][~(errors <= tolerance)] = np.nan
        along[[0, -1]] = np.nan
    return marked


class Cubic:
    """Interpolates a table between the four nearest nodes in each dimension."""

    def __init__(self, table: ndarray) -> None:
        self.shape = table.shape
        # Along the last dimension, the cubic that starts from each node, highest power first.
        values = table.ravel()
        before, at, after, last = (values[k : len(values) - 3 + k] for k in range(4))
        cube = (last - before) / 6 + (at - after) / 2
        square = (before + after) / 2 - at
        self.coefficients = (cube, square, after - at - square - cube, at)

    def __call__(self, positions: Sequence[ndarray]) -> ndarray:
        """Positions count from the second node. One outside is moved to the nearest inside."""
        firsts = []
        fractions = []
        for position, length in zip(positions, self.shape, strict=True):
            fraction = np.clip(position, 0, length - 3 - INSET)
            first = np.floor(fraction)
            fraction -= first
            firsts.append(first.astype(np.intp))
            fractions.append(fraction)
        corner = firsts[0]
        for first, length in zip(firsts[1:], self.shape[1:], strict=True):
            corner = corner * length + first
        weights = [_lagrange(each) for each in fractions[:-1]]

        def summed(offset: int, axis: int) -> ndarray:
            if axis < len(weights):
                stride = math.prod(self.shape[axis + 1 :])
                parts = [summed(offset + k * stride, axis + 1) for k in range(4)]
                return np.einsum("kj,kj->j", weights[axis], parts)
            highest, *others = self.coefficients
            total = highest[offset:].take(corner)
            for each in others:  # Horner's rule
                total *= fractions[-1]
                total += each[offset:].take(corner)
            return total

        return summed(0, 0)


def _lagrange(f: ndarray) -> ndarray:
    """The weights of the nodes −1, 0, 1 and 2 at f."""
    inner = f * (f - 1) / 6
    outer = (f + 1) * (f - 2) / 2
    return np.array([-inner * (f - 2), outer * (f - 1), -outer * f, inner * (f + 1)])
