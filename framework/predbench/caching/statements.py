"""Digest what a function itself says, whatever else its file holds and wherever that file is."""

import dis
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType

from ..contracts.streams import digest
from .definitions import codes_in, define, resolved
from .packages import SOURCE, Packages

IsUsers = Callable[[str], bool]  # of a module's name
BY_VALUE = {*dis.hasconst, *dis.hasname}  # steps whose argument is only a place in a table


def statements(function: object, packages: Packages) -> str:
    """With those of the user's code that it names, and the values that it names.

    Bytecode differs between releases of Python, so the digest starts with the release and a colon.
    """

    def is_users(module: str) -> bool:
        return module == "__main__" or packages.kind_of_loaded(module) == SOURCE

    texts = []
    waiting = [function]
    seen: dict[int, object] = {}
    while waiting:
        value = waiting.pop()
        if id(value) in seen or isinstance(value, ModuleType) or _is_a_place(value):
            continue
        seen[id(value)] = value
        if isinstance(value, FunctionType) and is_users(value.__module__):
            texts.append(_own_text(value))
            waiting += _named_by(value, is_users)
        elif isinstance(value, FunctionType) and value is function:
            texts.append(_own_text(value))
        elif (parts := _parts(value, is_users)) is not None:
            waiting += parts
        else:
            with suppress(Exception):  # it holds a lock or an open file
                texts.append(define(value, packages).digest)
    return f"{sys.implementation.cache_tag}:{digest(texts)}"


def _is_a_place(value: object) -> bool:
    return isinstance(value, PurePath) or (isinstance(value, str) and os.path.isabs(value))


def _parts(value: object, is_users: IsUsers) -> list[object] | None:
    """Of a wrapper, or of a user's class or instance. None for any other value."""
    if isinstance(value, partial):
        return [value.func, *value.args, *value.keywords.values()]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, type):
        members = vars(value).items() if is_users(value.__module__) else ()
        return [x for name, x in members if callable(x) or not name.startswith("_")] or None
    try:
        attributes = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return None
    if is_users(type(value).__module__) and not isinstance(value, dict | list | tuple):
        return [type(value), *attributes.values()]
    wrapped = [x for x in attributes.values() if isinstance(x, FunctionType)]
    return [x for x in wrapped if is_users(x.__module__)] or None


def _instructions(function: FunctionType) -> Iterator[dis.Instruction]:
    for code in codes_in(function.__code__):
        yield from dis.get_instructions(code)


def _own_text(function: FunctionType) -> str:
    """Without its docstring, its comments and its variables' names."""
    steps = []
    for each in _instructions(function):
        argument = each.argval if each.opcode in BY_VALUE else each.arg
        if isinstance(argument, frozenset):
            argument = sorted(map(repr, argument))
        steps.append((each.opname, None if isinstance(argument, CodeType) else argument))
    return repr(steps)


def _named_by(function: FunctionType, is_users: IsUsers) -> Iterator[object]:
    """Its defaults, its closure, its globals, and what it takes from the user's modules."""
    yield from function.__defaults__ or ()
    yield from (function.__kwdefaults__ or {}).values()
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    value = None
    for each in _instructions(function):
        if each.opname == "LOAD_GLOBAL":
            namespace = function.__globals__
        elif each.opname == "LOAD_ATTR" and isinstance(value, ModuleType):
            namespace = vars(value) if is_users(value.__name__) else {}
        else:
            namespace = {}
        value = resolved(namespace, each.argval) if namespace and each.argval in namespace else None
        if value is not None:
            yield value
