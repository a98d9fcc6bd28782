"""Copies of a method that each start from its module's present state, to expose state it keeps."""

import io
import pickle
import sys
from collections.abc import Callable
from dataclasses import replace

import cloudpickle

from ..contracts.method import Method


def copier(method: Method) -> Callable[[], Method]:
    """Classes are shared, not copied: unpickling one by value would overwrite the original."""
    classes: list[type] = []

    class Pickler(cloudpickle.Pickler):
        def persistent_id(self, obj: object) -> int | None:
            if not isinstance(obj, type):
                return None
            classes.append(obj)
            return len(classes) - 1

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, place: int) -> type:
            return classes[place]

    stream = io.BytesIO()
    module = sys.modules.get(getattr(method.function, "__module__", ""))
    try:
        if module:
            cloudpickle.register_pickle_by_value(module)
        Pickler(stream).dump(method.function)
    except Exception:  # it holds a lock or a file; repeated calls still show most state
        return lambda: method
    finally:
        if module:
            cloudpickle.unregister_pickle_by_value(module)
    return lambda: replace(method, function=Unpickler(io.BytesIO(stream.getvalue())).load())
