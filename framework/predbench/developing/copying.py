"""Copies of a method that each start from its module's present state, to expose state it keeps."""

import sys
from collections.abc import Callable
from dataclasses import replace

import cloudpickle

from ..contracts.copies import copy_maker
from ..contracts.method import Method


def copier(method: Method) -> Callable[[], Method]:
    """Classes are shared, not copied: unpickling one by value would overwrite the original."""
    module = sys.modules.get(getattr(method.function, "__module__", ""))
    try:
        if module:
            cloudpickle.register_pickle_by_value(module)
        new_copy = copy_maker(method.function, lambda x: isinstance(x, type), cloudpickle.Pickler)
    except Exception:  # it holds a lock or a file; repeated calls still show most state
        return lambda: method
    finally:
        if module:
            cloudpickle.unregister_pickle_by_value(module)
    return lambda: replace(method, function=new_copy())
