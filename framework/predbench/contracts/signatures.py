"""One number that stands for some arrays, to tell whether two datasets or two fits are the same.

A hash would not do: another processor or NumPy release changes the last bits of the same data.
"""

import math
from collections.abc import Iterable

import numpy as np

TOLERANCE = 1e-10  # a signature is a sum of logarithms, so this is a relative difference


def signature(values: Iterable[object]) -> float:
    """Of the values that are numbers or arrays of them. NaN if none is."""
    sizes = []
    for value in values:
        try:
            numbers = np.asarray(value, float).ravel()
        except TypeError, ValueError, OverflowError:
            continue
        sizes.append(_log_size(numbers))
    if not sizes:
        return math.nan
    return sum(size * math.sqrt(place) for place, size in enumerate(sizes, 1))


def _log_size(numbers: np.ndarray) -> float:
    """The log of a sum in which each entry's place and sign count, and nothing cancels."""
    finite = np.nan_to_num(numbers, nan=1e100, posinf=2e100, neginf=-2e100)
    weights = 1 + np.arange(len(finite)) * math.pi % 1
    with np.errstate(over="ignore"):
        total = weights @ (2 * np.abs(finite) + finite)
    return math.log(min(max(total, 1e-300), 1e300))


def agree(first: np.ndarray, second: np.ndarray) -> bool | None:
    """Whether two rows of signatures agree wherever both have one. None if that is nowhere."""
    count = min(len(first), len(second))
    gaps = np.abs(first[:count] - second[:count])
    known = gaps[~np.isnan(gaps)]
    return bool(known.max() <= TOLERANCE) if len(known) else None
