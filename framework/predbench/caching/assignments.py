"""Carry what a notebook has assigned in its own modules, as in `config.SCALE = 2`, to the workers.

Only a fresh import can tell an assignment from what the module set itself. So a module's values are
all offered to the workers at first. They take those that differ, and report the others, which are
not offered again until they change here.
"""

import pickle
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from types import FunctionType, LazyImportType, ModuleType
from typing import NamedTuple

import cloudpickle

from ..contracts.errors import InputError
from ..contracts.method import Method
from ..contracts.streams import digest
from ..registry.plugin_files import is_plugin_file
from .definitions import codes_in, define, resolved
from .packages import SOURCE, Packages

Place = tuple[str, ...]  # a global's name, and perhaps that of an attribute of it


class Offer(NamedTuple):
    digest: str
    pickled: bytes


@dataclass
class _Known:
    spec: object  # a new one shows that the module was imported again
    as_imported: dict[Place, str]
    is_settled: bool = False


_known: dict[str, _Known] = {}


def users_modules(packages: Packages) -> dict[str, ModuleType]:
    """The loaded modules that the user can have assigned in."""
    return {
        name: module
        for name, module in list(sys.modules.items())
        if packages.kind_of_loaded(name) == SOURCE and not is_plugin_file(name)
    }


def offers(name: str, packages: Packages) -> dict[Place, Offer]:
    """A loaded module's values, but for those that are known to be as its import left them."""
    module = sys.modules[name]
    spec = vars(module).get("__spec__")
    if name not in _known or _known[name].spec is not spec:
        _known[name] = _Known(spec, {})
    found = {}
    for place, value in _values(module):
        fingerprint = _digest(value, packages)
        if fingerprint and fingerprint != _known[name].as_imported.get(place):
            try:
                found[place] = Offer(fingerprint, cloudpickle.dumps(value))
            except Exception:  # it cannot travel, so a worker keeps what its own import made
                continue
    return found


def settle(name: str, text: bytes, offered: Mapping[Place, Offer], taken: list[Place]) -> None:
    """Remember which of the offers a fresh import of this `text` gave by itself."""
    module = sys.modules[name]
    if taken and text and not _known[name].is_settled and _runs_other_code(module, text):
        raise InputError(
            f"{module.__file__} has changed since it was imported, so its new functions would get"
            f" the old {'.'.join(taken[0])}; reload it, or start Python again"
        )
    _known[name].is_settled = True
    for place in offered.keys() - set(taken):
        _known[name].as_imported[place] = offered[place].digest


def _runs_other_code(module: ModuleType, text: bytes) -> bool:
    """Whether any function that was loaded from the module's file is not in this text."""
    if type(module.__loader__) is not SourceFileLoader:  # it may rewrite code, as pytest's does
        return False
    written = set(codes_in(compile(text, str(module.__file__), "exec", dont_inherit=True)))
    values = [_holder(each) for each in vars(module).values()]
    members = [x for each in values if isinstance(each, type) for x in vars(each).values()]
    loaded = (each.__code__ for each in (*values, *members) if isinstance(each, FunctionType))
    return any(code.co_filename == module.__file__ and code not in written for code in loaded)


def taken_digest(offered: Mapping[Place, Offer], taken: list[Place]) -> str:
    return digest([[place, offered[place].digest] for place in sorted(taken)]) if taken else ""


def take(module: ModuleType, offered: Mapping[Place, Offer], packages: Packages) -> list[Place]:
    """In a worker, just after the import: assign the values that differ, and list their places."""
    for name in {place[0] for place in offered} & vars(module).keys():
        resolved(vars(module), name)
    fresh = dict(_values(module))
    taken = [
        place
        for place, offer in offered.items()
        if place not in fresh or _digest(fresh[place], packages) != offer.digest
    ]
    for place in taken:
        value = pickle.loads(offered[place].pickled)
        if len(place) == 1:
            setattr(module, place[0], value)
        elif place[0] in vars(module):
            setattr(_holder(vars(module)[place[0]]), place[1], value)
    return taken


def _values(module: ModuleType) -> Iterator[tuple[Place, object]]:
    """Its globals. Of the classes and functions that it defines: attributes and defaults."""
    for name, value in list(vars(module).items()):
        if name.startswith(("__", "@")) or isinstance(value, ModuleType | LazyImportType):
            continue
        holder = _holder(value)
        is_defined_here = (
            callable(holder)
            and getattr(holder, "__module__", None) == module.__name__
            and getattr(holder, "__qualname__", None) == name
        )
        if not is_defined_here:
            yield (name,), value
            continue
        for attribute, each in list(getattr(holder, "__dict__", {}).items()):
            if _may_be_assigned(attribute, each, f"{module.__name__}.{name}"):
                yield (name, attribute), each
        if isinstance(holder, FunctionType):
            for attribute in ("__defaults__", "__kwdefaults__"):
                if defaults := getattr(holder, attribute):
                    yield (name, attribute), defaults


def _may_be_assigned(attribute: str, value: object, owner: str) -> bool:
    """Not what Python adds to a class or a function, nor a method that its own body defines."""
    inner = getattr(value, "__func__", None) or getattr(value, "fget", value)
    if isinstance(inner, FunctionType):
        if attribute.startswith("__") and inner.__module__ != "__main__":
            return False
        return f"{inner.__module__}.{inner.__qualname__}" != f"{owner}.{attribute}"
    return not attribute.startswith(("__", "_abc_")) and not hasattr(type(value), "__get__")


def _holder(value: object) -> object:
    return value.function if isinstance(value, Method) else value


def _digest(value: object, packages: Packages) -> str:
    try:
        return define(value, packages).digest
    except Exception:  # a lock, an open file, a library in C
        return ""
