"""Whether two values hold the same, even if their class defines no equality, or one by entries."""

from collections.abc import Iterator, Mapping
from types import FunctionType
from typing import Any

import numpy as np

PLAIN = (np.ndarray, np.generic, int, float, complex, str, bytes, set, frozenset)
PICKLE_PROTOCOL = 4


def same_content(first: object, second: object) -> bool:
    """NaN equals NaN. What cannot be looked into, such as a lock, counts as the same."""
    waiting: list[tuple[Any, Any]] = [(first, second)]
    met = {}  # objects may lead back to each other; they are kept, so that no id is used again
    while waiting:
        one, other = waiting.pop()
        if one is other or (id(one), id(other)) in met:
            continue
        met[id(one), id(other)] = one, other
        pairs = _pairs_of_parts(one, other)
        if pairs is None:
            return False
        waiting += pairs
    return True


def _pairs_of_parts(one: Any, other: Any) -> list[tuple[Any, Any]] | None:
    """What is left to compare, or None if the two already differ."""
    if isinstance(one, PLAIN) or isinstance(other, PLAIN):
        return [] if _same_entries(one, other) else None
    if type(one).__qualname__ != type(other).__qualname__:  # a class may be made in each call
        return None
    if hasattr(type(one), "equals"):  # a data frame, or one of its columns
        return [] if one.equals(other) else None
    own_parts = _parts(one)
    other_parts = _parts(other)
    if len(own_parts) != len(other_parts):
        return None
    return list(zip(own_parts, other_parts, strict=True))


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
    except Exception:  # it refuses to be pickled, and may still have attributes
        return [] if isinstance(value, type) else [object.__getstate__(value)]
