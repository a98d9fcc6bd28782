"""One replication's data, guarded so that no method's evaluation changes what another sees."""

import copy
import math
from collections.abc import Callable, Iterable
from functools import cache
from types import FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np

from ..contracts.copies import copy_maker
from ..contracts.errors import InputError
from ..contracts.task import Task

DATA_LEVELS = 2  # of containers and attributes, down to which the data's numbers are watched
MOST_WATCHED = 10_000  # entries of an array, or rows of a frame; of more, an even sample is
WITHOUT_DATA = (NoneType, int, float, str, FunctionType)  # so not worth looking into
PROTOCOL = 4  # of pickle: the last in which a copy of a read-only array can be written to


class Replicate:
    """Methods get read-only arrays, and copies of all else. `draw` always gives the same data."""

    def __init__(self, task: Task, draw: Callable[[], Any]) -> None:
        self.task = task
        self.draw = draw
        self._take(draw())

    def _take(self, data: Any) -> None:
        self.data = data
        self.inputs = self.task.inputs(data)
        self.arrays = [each for each in self.inputs if _can_be_locked(each)]
        for each in self.arrays:
            each.flags.writeable = False
        self.pristine = [(each.shape, each.tobytes()) for each in self.arrays]
        self.watched = [(each, _sample(each)) for each in _writable_numbers([data], DATA_LEVELS)]

    def lent(self) -> tuple[Any, ...]:
        """The inputs for one call."""
        return self.inputs if len(self.arrays) == len(self.inputs) else own_copies(self.inputs)

    def intact(self) -> bool:
        """Compiled code can write to a read-only array, so the bytes are compared."""
        for array, (shape, content) in zip(self.arrays, self.pristine, strict=True):
            if array.shape != shape or not _holds(array, content):
                return False
        return True

    def renew_if_changed(self) -> None:
        """For the next method, if a metric has worked in place on an array or a frame of the data.

        What changed may belong to the process, so it is put back before the data is drawn again.
        """
        changed = [(each, kept) for each, kept in self.watched if not _is_as_kept(each, kept)]
        for each, kept in changed:
            if isinstance(each, np.ndarray) and each.size == kept.size:
                each.flat = kept
        if changed:
            self._take(self.draw())


def named_inputs(task: Task, inputs: tuple[Any, ...]) -> dict[str, Any]:
    names = task.input_names or [f"input_{i}" for i in range(len(inputs))]
    if len(names) != len(inputs):
        raise InputError(
            f"the task '{task.name}' has {len(names)} `input_names`, for {len(inputs)} inputs"
        )
    return dict(zip(names, inputs, strict=True))


def own_copies(inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """Of what cannot be made read-only, such as a data frame or a list, each call gets a copy."""
    return tuple(each if _can_be_locked(each) else _copied(each) for each in inputs)


def _can_be_locked(value: object) -> bool:
    """The flag covers neither the objects in an array, nor a mask."""
    is_array = isinstance(value, np.ndarray) and not value.dtype.hasobject
    return is_array and not hasattr(value, "mask")


def _holds(array: np.ndarray, content: bytes) -> bool:
    if array.flags.c_contiguous and array.dtype.kind == "f":  # `startswith` needs no copy
        return array.nbytes == len(content) and content.startswith(array.data)
    return array.tobytes() == content


def _writable_numbers(values: Iterable[Any], levels: int) -> list[Any]:
    """The arrays, frames and columns among the values, and so many levels within them."""
    found = []
    for value in values:
        kind: type = type(value)
        if isinstance(value, np.ndarray):
            is_frozen = value.flags.owndata and not value.flags.writeable
            if _can_be_locked(value) and not is_frozen:
                found.append(value)
        elif _is_a_frame(kind):
            found.append(value)
        elif levels and not isinstance(value, WITHOUT_DATA):
            found += _writable_numbers(_members(value), levels - 1)
    return found


def _members(value: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return value.values()
    if isinstance(value, list) and value and np.isscalar(value[0]):  # it may be very long
        return ()
    if isinstance(value, list | tuple):
        return value
    kind: type = type(value)
    try:  # asking in the usual way could run a user's `__getattr__`
        if slots := _slots(kind):
            return [object.__getattribute__(value, name) for name in slots]
        return object.__getattribute__(value, "__dict__").values()
    except AttributeError:
        return ()


@cache
def _is_a_frame(kind: type) -> bool:
    return hasattr(kind, "iloc")


@cache
def _slots(kind: type) -> Iterable[str]:
    return getattr(kind, "__slots__", ())


def _sample(numbers: Any) -> Any:
    """A copy of an array's entries, or of a frame's rows."""
    if isinstance(numbers, np.ndarray):
        return np.asarray(numbers).flat[:: math.ceil(numbers.size / MOST_WATCHED) or 1]
    return numbers.iloc[:: math.ceil(len(numbers) / MOST_WATCHED) or 1].copy()


def _is_as_kept(numbers: Any, kept: Any) -> bool:
    if isinstance(numbers, np.ndarray):
        return _sample(numbers).tobytes() == kept.tobytes()
    return _sample(numbers).equals(kept)


def _copied(value: Any) -> Any:
    try:
        return copy.deepcopy(value)
    except TypeError, RuntimeError:
        return copy_maker(value, _has_no_copy, protocol=PROTOCOL)()


def _has_no_copy(obj: object) -> bool:
    """As with a lock or an open file."""
    if isinstance(obj, type | FunctionType | ModuleType):
        return True
    try:
        obj.__reduce_ex__(PROTOCOL)
    except Exception:
        return True
    return False
