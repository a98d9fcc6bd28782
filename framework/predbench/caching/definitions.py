"""Digest a function, class or value so that equal definitions give equal digests."""

import hashlib
import sys
import types
from annotationlib import Format, get_annotations
from collections.abc import Iterator
from functools import cache, cached_property, partial
from pathlib import PurePath
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from ..contracts.method import Method
from ..registry.plugin_files import is_plugin_file, path_of
from .packages import BUILT_IN, LIBRARY, SOURCE, Packages

PLAIN = (bool, int, float, complex, str, bytes, tuple, list, dict, np.ndarray, np.generic)


class Definition(NamedTuple):
    digest: str
    modules: frozenset[str]  # that a worker imports for it
    functions: frozenset[str]  # that travel whole, by `function_key`
    homes: frozenset[str]  # the modules in which those were written

    def is_third_party(self, packages: Packages) -> bool:
        if any(packages.kind_of_loaded(module) == SOURCE for module in self.modules):
            return True
        ours = (BUILT_IN, LIBRARY)
        return any(packages.kind_of_loaded(home) not in ours for home in self.homes)


def function_key(code: types.CodeType) -> str:
    """Names a function that belongs to no importable module, here and in a worker alike.

    Its file's name does not survive the trip.
    """
    return f"{code.co_qualname}:{code.co_firstlineno}:{','.join(code.co_names)}"


def define(thing: object, packages: Packages, paths_by_name: bool = False) -> Definition:
    """`paths_by_name` is for things whose files count by their content, wherever they are."""
    writer = _Writer(packages, paths_by_name)
    writer.dump(thing)
    return Definition(
        writer.sink.hash.hexdigest(),
        frozenset(writer.modules),
        frozenset(writer.functions),
        frozenset(writer.homes),
    )


class _Sink:
    def __init__(self) -> None:
        self.hash = hashlib.blake2b(digest_size=16)
        self.write = self.hash.update


class _Writer(cloudpickle.Pickler):
    """What can be imported is written by name. The rest, such as a notebook's functions, is written
    out whole, with the globals that it uses.
    """

    def __init__(self, packages: Packages, paths_by_name: bool) -> None:
        self.packages = packages
        self.paths_by_name = paths_by_name
        self.sink = _Sink()
        self.modules: set[str] = set()
        self.functions: set[str] = set()
        self.homes: set[str] = set()
        self._open: dict[int, int] = {}  # definitions that are being written, which may recur
        super().__init__(self.sink, protocol=5)

    def persistent_id(self, obj: Any) -> Any:
        if isinstance(obj, str):  # pickle would write equal strings differently from identical ones
            return obj.encode(errors="surrogatepass").hex().encode()
        if isinstance(obj, set | frozenset):
            return sorted(obj, key=repr)
        if type(obj) is np.ndarray and not obj.dtype.hasobject:
            return [repr(obj.dtype), list(obj.shape), obj.tobytes()]
        if isinstance(obj, PurePath) and self.paths_by_name:
            return [obj.name]
        if isinstance(obj, types.ModuleType):
            return self._module(obj.__name__)
        if isinstance(obj, types.CodeType):
            return [obj.co_code, obj.co_consts, obj.co_names, obj.co_varnames]
        if isinstance(obj, types.FunctionType | type):
            return self._definition(obj)
        if isinstance(obj, property | staticmethod | classmethod):
            return [getattr(obj, "fget", None) or getattr(obj, "__func__", None)]
        if callable(obj) and "__wrapped__" in getattr(obj, "__dict__", ()):
            return self._wrapper(obj)
        return None

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, Method):
            return tuple, ((obj.function, obj.batched, dict(obj.traits), dict(obj.options)),)
        kind: type = type(obj)
        if cached := _cached_names(kind):  # whether those were asked for yet says nothing
            state = {name: value for name, value in vars(obj).items() if name not in cached}
            if not isinstance(obj, PLAIN) and not hasattr(obj, "__setstate__"):
                return tuple, ((kind,),), state
        return NotImplemented

    def _module(self, name: str) -> list[str]:
        self.modules.add(name)
        return [path_of(name).name if is_plugin_file(name) else name]

    def _definition(self, obj: Any) -> list[Any]:
        home = obj.__module__ or "__main__"
        module = sys.modules.get(home)
        if home != "__main__" and getattr(module, "__spec__", None):
            found = vars(module).get(obj.__qualname__)
            if isinstance(found, Method):
                found = found.function
            is_top_class = isinstance(obj, type) and "<locals>" not in obj.__qualname__
            if is_top_class or found is obj:
                return [self._module(home), obj.__qualname__]
        if id(obj) in self._open:
            return [self._open[id(obj)]]
        self._open[id(obj)] = len(self._open)
        _settle_annotations(obj)
        if isinstance(obj, type):
            self.homes.add(home)
            members = {k: getattr(v, "func", v) for k, v in vars(obj).items() if _counts(k, v)}
            return [obj.__bases__, members]
        if obj.__code__.co_filename != "<string>" or home == "__main__":  # not written by dataclass
            self.homes.add(obj.__globals__.get("__name__", home))
        codes = list(codes_in(obj.__code__))
        self.functions.update(map(function_key, codes))
        names = {name for code in codes for name in code.co_names} & obj.__globals__.keys()
        used = [resolved(obj.__globals__, x) for x in sorted(names - {"__file__", "__name__"})]
        cells = [cell.cell_contents for cell in obj.__closure__ or ()]
        attributes = self._attributes(obj, every=True)
        return [obj.__code__, obj.__defaults__, obj.__kwdefaults__, cells, used, attributes]

    def _wrapper(self, obj: Any) -> list[Any]:
        """A decorator's instance. A library's, as numba's, has private state that varies."""
        kind = type(obj)
        if id(obj) in self._open:
            return [self._open[id(obj)]]
        self._open[id(obj)] = len(self._open)
        home = kind.__module__
        is_users = home == "__main__" or self.packages.kind_of_loaded(home) == SOURCE
        bound = [obj.func, obj.args, obj.keywords] if isinstance(obj, partial) else []
        if getattr(sys.modules.get(getattr(obj, "__module__", "")), "__spec__", None):
            self.modules.update({obj.__module__} - {"__main__"})
        return [kind, obj.__wrapped__, bound, self._attributes(obj, every=is_users)]

    def _attributes(self, obj: Any, every: bool) -> dict[str, Any]:
        found = {}
        for name, value in vars(obj).items():
            is_setting = not name.startswith("_") and isinstance(value, PLAIN)
            if (every or is_setting) and not name.startswith("__") and _can_travel(value):
                found[name] = value
        return found


def resolved(namespace: dict[str, Any], name: str) -> Any:
    """A global. A lazy import cannot be pickled, so it gives way to its value, as on first use."""
    if type(namespace[name]) is types.LazyImportType:
        namespace[name] = namespace[name].resolve()
    return namespace[name]


def _settle_annotations(obj: Any) -> None:
    """Those that only a type checker can resolve become text, or cloudpickle would fail on them."""
    try:
        get_annotations(obj)
    except NameError:
        obj.__annotations__ = get_annotations(obj, format=Format.STRING)
        for name, field in getattr(obj, "__dataclass_fields__", {}).items():
            field.type = obj.__annotations__.get(name, field.type)


def _can_travel(value: object) -> bool:
    try:
        cloudpickle.dumps(value)
    except Exception:  # a lock, say, which a worker's own import makes anew
        return False
    return True


@cache
def _cached_names(kind: type) -> frozenset[str]:
    members = [item for each in kind.__mro__ for item in vars(each).items()]
    return frozenset(name for name, member in members if isinstance(member, cached_property))


def _counts(name: str, member: object) -> bool:
    if isinstance(member, types.MemberDescriptorType | types.GetSetDescriptorType):
        return False
    return callable(member) or not name.startswith(("__", "_abc_"))


def codes_in(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from codes_in(constant)
