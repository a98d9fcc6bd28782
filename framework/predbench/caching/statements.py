"""Digest what a function itself says, whatever else its file holds."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import FunctionType, ModuleType

from ..contracts.streams import digest
from .definitions import PLAIN, codes_in, define, resolved
from .packages import SOURCE, Packages


def statements(function: object, packages: Packages) -> str:
    """With those of the user's functions that it names, and the user's constants."""

    def is_users(module: str) -> bool:
        return module == "__main__" or packages.kind_of_loaded(module) == SOURCE

    texts = []
    waiting = [function]
    seen = []
    while waiting:
        value = waiting.pop()
        if isinstance(value, PLAIN):
            with suppress(Exception):  # it holds something that has no digest
                texts.append(define(value, packages).digest)
        elif isinstance(value, partial):
            waiting += [value.func, value.args, value.keywords]
        elif isinstance(value, FunctionType) and value not in seen:
            seen.append(value)
            if value is function or is_users(value.__module__):
                texts.append(_own_text(value))
            if is_users(value.__module__):
                waiting += _named_by(value, is_users)
        elif callable(value) and "__wrapped__" in getattr(value, "__dict__", ()):
            waiting.append(vars(value)["__wrapped__"])
    return digest(texts)


def _own_text(function: FunctionType) -> str:
    """Without its docstring, its comments and its variables' names."""
    codes = list(codes_in(function.__code__))
    constants = [x for each in codes for x in each.co_consts if isinstance(x, PLAIN)]
    constants = [each for each in constants if each is not function.__doc__]
    return repr([[(each.co_code, each.co_names) for each in codes], constants])


def _named_by(function: FunctionType, is_users: Callable[[str], bool]) -> Iterator[object]:
    """Its defaults, its closure, its globals, and the members that it may take from modules."""
    yield function.__defaults__
    yield function.__kwdefaults__
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    names = sorted({name for code in codes_in(function.__code__) for name in code.co_names})
    names = [name for name in names if not name.startswith("__")]
    for value in (resolved(function.__globals__, x) for x in names if x in function.__globals__):
        if isinstance(value, ModuleType) and is_users(value.__name__):
            yield from (vars(value).get(name) for name in names)
        yield value
