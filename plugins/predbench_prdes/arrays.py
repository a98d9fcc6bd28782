"""Taking long vectors in parts."""

from collections.abc import Iterator

import numpy as np
from numpy import ndarray

Real = float | ndarray  # one number for all the points, or one for each
Places = slice | ndarray

CACHED_ENTRIES = 1 << 15  # a table of so many numbers stays in the processor's cache
SHORTEST_CHUNK = 16  # with fewer points at a time, Python's own overhead would dominate


def at(values: Real, places: Places) -> Real:
    """The values at these places, or the one value that all places share."""
    if isinstance(values, ndarray):
        return values[places]
    return values


def chunks(points: int, entries_each: int = 1) -> Iterator[slice]:
    """Runs of points, each short enough for a table with so many entries a point to be quick."""
    step = max(SHORTEST_CHUNK, CACHED_ENTRIES // max(entries_each, 1))
    for start in range(0, points, step):
        yield slice(start, start + step)


def equal_groups(keys: ndarray) -> list[ndarray]:
    """For each distinct key, the places that have it."""
    if not len(keys):
        return []
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
