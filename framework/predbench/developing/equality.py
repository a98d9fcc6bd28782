"""Whether two values hold the same, even if their class defines no equality, or one by entries."""

from collections.abc import Iterator, Mapping
from types import FunctionType
from typing import Any

import numpy as np

PLAIN = (np.ndarray, np.generic, int, float, complex, str, bytes, set, frozenset)
PICKLE_PROTOCOL = 4
MOST_LEVELS = 8  # of objects within objects, which may lead back to each other


def same_content(first: Any, second: Any, levels: int = MOST_LEVELS) -> bool:
    """NaN equals NaN. What cannot be looked into counts as the same."""
    if first is second or not levels:
        return True
    if isinstance(first, PLAIN) or isinstance(second, PLAIN):
        return _same_entries(first, second)
    if type(first).__qualname__ != type(second).__qualname__:  # a class may be made in each call
        return False
    if hasattr(first, "equals"):  # a data frame, or one of its columns
        return bool(first.equals(second))
    one = _parts(first)
    other = _parts(second)
    if len(one) != len(other):
        return False
    return all(same_content(*pair, levels - 1) for pair in zip(one, other, strict=True))


def _same_entries(first: object, second: object) -> bool:
    try:
        np.testing.assert_equal(first, second)
    except AssertionError, ValueError:
        return False
    return True


def _parts(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return [*value, *value.values()]
    if isinstance(value, list | tuple):
        return list(value)
    try:
        if isinstance(value, FunctionType):
            held = [cell.cell_contents for cell in value.__closure__ or ()]
            return [value.__qualname__, value.__defaults__, *held]
        _, *parts = value.__reduce_ex__(PICKLE_PROTOCOL)  # its arguments, its state and its items
        return [list(each) if isinstance(each, Iterator) else each for each in parts]
    except Exception:  # it holds a lock or an open file, or is a class
        return []
