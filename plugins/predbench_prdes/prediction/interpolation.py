"""A smooth function at very many points, from its values on a grid.

The grid's fourth differences measure the error of cubic interpolation. A point at which that is too
large, or which lies off the grid, gets the function itself, so the result is right either way.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy import ndarray

from ..arrays import chunks

CUBIC_ERROR = 3 / 128  # at most this times the fourth difference
MARGIN = 3  # nodes beyond the points: one marks the edge, and two give the first difference
POINTS_PER_NODE = 3  # with fewer, a grid saves too little
SAMPLE = 2000  # about so many points set the grid's range,
STRAYS = 1  # apart from so many at each end, lest one outlier stretch it


def interpolated(
    function: Callable[..., ndarray],
    points: Sequence[ndarray],
    steps: Sequence[float],
    tolerance: float,
) -> ndarray:
    """`function(*points)`, to an absolute tolerance.

    Args:
        function: Takes a vector for each dimension, and gives rows with a column for each point.
        points: A vector for each dimension.
        steps: The grid's step in each dimension.
        tolerance: For the error in each dimension.
    """
    count = len(points[0])
    if count < POINTS_PER_NODE * (2 * MARGIN + 1) ** len(points):
        return function(*points)
    ranges = [_range(each, step) for each, step in zip(points, steps, strict=True)]
    if count < POINTS_PER_NODE * math.prod(map(len, ranges)):
        return function(*points)

    axes = [step * np.array(each) for each, step in zip(ranges, steps, strict=True)]
    nodes = np.meshgrid(*axes, indexing="ij")
    values = function(*(each.ravel() for each in nodes)).reshape(-1, *nodes[0].shape)
    tables = [_without_rough_nodes(table, tolerance) for table in values]
    found = np.empty((len(tables), count))
    for part in chunks(count, 2):
        positions = [
            each[part] / step - extent.start
            for each, step, extent in zip(points, steps, ranges, strict=True)
        ]
        for row, table in enumerate(tables):
            found[row, part] = cubic(table, positions)
    missing = np.flatnonzero(np.isnan(found).any(axis=0))
    if len(missing):
        found[:, missing] = function(*(each[missing] for each in points))
    return found


def _range(values: ndarray, step: float) -> range:
    """The multiples of `step` that cover nearly all the values."""
    sample = np.sort(values[:: math.ceil(len(values) / SAMPLE)])
    first = math.floor(sample[STRAYS] / step) - MARGIN
    last = math.ceil(sample[-1 - STRAYS] / step) + MARGIN
    return range(first, last + 1)


def _without_rough_nodes(table: ndarray, tolerance: float) -> ndarray:
    """The table with NaN at its edges, and wherever interpolation would be too rough."""
    marked = table.copy()
    for axis in range(table.ndim):
        along = np.moveaxis(marked, axis, 0)
        errors = CUBIC_ERROR * np.abs(np.diff(np.moveaxis(table, axis, 0), 4, axis=0))
        along[2:-2][~(errors <= tolerance)] = np.nan
        along[[0, -1]] = np.nan
    return marked


def cubic(table: ndarray, positions: Sequence[ndarray]) -> ndarray:
    """Interpolate between the four nearest nodes in each dimension; positions count from 0."""
    corner = np.zeros(len(positions[0]), np.intp)
    weights = []
    for position, length in zip(positions, table.shape, strict=True):
        position = np.clip(position, 1, length - 2)
        second = np.minimum(position.astype(np.intp), length - 3)
        weights.append(_lagrange(position - second))
        corner *= length
        corner += second - 1

    def summed(values: ndarray, axis: int) -> ndarray:
        if axis == table.ndim:
            return values.take(corner)
        stride = math.prod(table.shape[axis + 1 :])
        total = weights[axis][0] * summed(values, axis + 1)
        for k in (1, 2, 3):
            total += weights[axis][k] * summed(values[k * stride :], axis + 1)
        return total

    return summed(table.ravel(), 0)


def _lagrange(f: ndarray) -> list[ndarray]:
    """The weights of the nodes −1, 0, 1 and 2 at f."""
    inner = f * (f - 1)
    last = inner * (f + 1) / 6
    first = inner / 2 - last
    third = f + first - 2 * last
    return [first, 1 - first - third - last, third, last]
