"""One replication's data, guarded so that no method or metric changes what another one sees."""

import copy
import io
import pickle
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from ..contracts.errors import InputError
from ..contracts.task import Metric, Task

Scoring = Callable[[Sequence[Metric], Any, Any], Sequence[Any]]  # of metrics, a fit and the data

DATA_LEVELS = 2  # of containers and attributes, down to which a metric finds arrays read-only
PROTOCOL = 4  # of pickle: the last in which a copy of a read-only array can be written to
WRITING_REFUSED = re.compile(r"read-?only|not writ")  # as NumPy, Cython and numba word it


class Replicate:
    """Methods get read-only arrays, and copies of all else."""

    def __init__(self, task: Task, data: Any) -> None:
        self.data = data
        self.inputs = task.inputs(self.data)
        self.arrays = [each for each in self.inputs if _can_be_locked(each)]
        for each in self.arrays:
            each.flags.writeable = False
        self.pristine = [(each.shape, each.tobytes()) for each in self.arrays]
        self.numbers = _arrays_and_frames([data], DATA_LEVELS)

    def lent(self) -> tuple[Any, ...]:
        """The inputs for one call."""
        return self.inputs if len(self.arrays) == len(self.inputs) else own_copies(self.inputs)

    def intact(self) -> bool:
        """Compiled code can write to a read-only array, so the bytes are compared."""
        for array, (shape, content) in zip(self.arrays, self.pristine, strict=True):
            if array.shape != shape or not _holds(array, content):
                return False
        return True

    def scores(self, scoring: Scoring, metrics: Sequence[Metric], fit: Any) -> Sequence[Any]:
        """If a metric works in place on the data or the fit, each gets its own copy."""
        held = self.numbers + _arrays_and_frames([fit], 1)
        arrays = [each for each in held if isinstance(each, np.ndarray)]
        locked = [each for each in arrays if each.flags.writeable]
        for each in locked:
            each.flags.writeable = False
        try:
            if len(arrays) == len(held):
                return scoring(metrics, fit, self.data)
            return [scoring([x], *_with_own_frames((fit, self.data), held))[0] for x in metrics]
        except Exception as error:
            if not WRITING_REFUSED.search(str(error)):
                raise
        finally:
            _unlock(locked)
        return [scoring([metric], *_copied((fit, self.data)))[0] for metric in metrics]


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


def _arrays_and_frames(values: Iterable[Any], levels: int) -> list[Any]:
    """Among the values, and so many levels within them. A frame's column counts as a frame."""
    found = []
    for value in values:
        if isinstance(value, np.ndarray) or hasattr(type(value), "iloc"):
            found.append(value)
        elif levels:
            found += _arrays_and_frames(_members(value), levels - 1)
    return found


def _members(value: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return value.values()
    if isinstance(value, list) and value and np.isscalar(value[0]):  # it may be very long
        return ()
    if isinstance(value, list | tuple):
        return value
    if slots := getattr(value, "__slots__", None):
        return [getattr(value, name, None) for name in slots]
    return getattr(value, "__dict__", {}).values()


def _unlock(arrays: list[np.ndarray]) -> None:
    """A view can be unlocked only after its base, and not at all if that is a method's input."""
    for each in sorted(arrays, key=lambda array: array.base is not None):
        with suppress(ValueError):
            each.flags.writeable = True


def _with_own_frames(value: Any, held: list[Any]) -> Any:
    """It is cheap: arrays are shared, and pandas copies a frame's numbers only on writing."""
    ready = {id(x): x if isinstance(x, np.ndarray) else x.copy(deep=False) for x in held}
    return _copied(value, ready)


def _copied(value: Any, ready: dict[int, Any] | None = None) -> Any:
    try:
        return copy.deepcopy(value, ready)
    except TypeError, RuntimeError:
        return _copied_in_part(value)


def _copied_in_part(value: Any) -> Any:
    """Its parts that have no copy, such as a lock or an open file, are shared."""
    shared: list[object] = []

    class Pickler(pickle.Pickler):
        def persistent_id(self, obj: object) -> int | None:
            if _has_a_copy(obj):
                return None
            shared.append(obj)
            return len(shared) - 1

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, place: int) -> object:
            return shared[place]

    stream = io.BytesIO()
    Pickler(stream, PROTOCOL).dump(value)
    return Unpickler(io.BytesIO(stream.getvalue())).load()


def _has_a_copy(obj: object) -> bool:
    if isinstance(obj, type | FunctionType | ModuleType):
        return False
    try:
        obj.__reduce_ex__(PROTOCOL)
    except Exception:
        return False
    return True
