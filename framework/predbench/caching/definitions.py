"""Write out a function, class or value so that equal definitions give equal bytes."""

import dis
import io
import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any

import cloudpickle

from ..contracts.method import Method
from ..registry.plugin_files import PREFIX


class Definitions(cloudpickle.Pickler):
    """Writes an object reproducibly, and notes the modules that a worker would import for it.

    Functions and classes that cannot be imported, such as a notebook's, are written out whole,
    with the globals that they use.
    """

    def __init__(self) -> None:
        self.stream = io.BytesIO()
        self.modules: set[str] = set()
        self._open: dict[int, int] = {}
        super().__init__(self.stream, protocol=5)

    def persistent_id(self, obj: Any) -> Any:
        if isinstance(obj, str):  # pickle would write equal strings differently from identical ones
            return obj.encode(errors="surrogatepass").hex().encode()
        if isinstance(obj, set | frozenset):
            return sorted(obj, key=repr)
        if isinstance(obj, types.ModuleType):
            self.modules.add(obj.__name__)
            return [obj.__name__]
        if isinstance(obj, types.CodeType):
            return [obj.co_code, obj.co_consts, obj.co_names, obj.co_varnames]
        if isinstance(obj, types.FunctionType | type):
            return self._definition(obj)
        if isinstance(obj, property | staticmethod | classmethod):
            return [getattr(obj, "fget", None) or getattr(obj, "__func__", None)]
        if (
            callable(obj)
            and not isinstance(obj, Method)
            and "__wrapped__" in getattr(obj, "__dict__", ())
        ):
            return [type(obj), obj.__wrapped__]  # cached or compiled, with an identity of its own
        return None

    def _definition(self, obj: Any) -> list[Any]:
        module = sys.modules.get(obj.__module__)
        found = getattr(module, "__dict__", {}).get(obj.__qualname__)
        if obj.__module__ != "__main__" and getattr(module, "__spec__", None):
            self.modules.add(obj.__module__)
            named = found.function if isinstance(found, Method) else found
            top_class = isinstance(obj, type) and "<locals>" not in obj.__qualname__
            if top_class or id(named) == id(obj):
                return [
                    "" if obj.__module__.startswith(PREFIX) else obj.__module__,
                    obj.__qualname__,
                ]
        if id(obj) in self._open:
            return [self._open[id(obj)]]
        self._open[id(obj)] = len(self._open)
        if isinstance(obj, type):
            members = {k: getattr(v, "func", v) for k, v in vars(obj).items() if _counts(k, v)}
            return [obj.__bases__, members]
        codes = list(_codes(obj.__code__))
        self.modules.update(name for code in codes for name in _late_imports(code))
        names = sorted({name for code in codes for name in code.co_names} & obj.__globals__.keys())
        cells = [cell.cell_contents for cell in obj.__closure__ or ()]
        used = [obj.__globals__[name] for name in names]
        return [obj.__code__, obj.__defaults__, obj.__kwdefaults__, cells, used]

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, Method):
            return tuple, ((obj.function, obj.batched, dict(obj.traits), dict(obj.options)),)
        return NotImplemented


def _counts(name: str, member: object) -> bool:
    if isinstance(member, types.MemberDescriptorType | types.GetSetDescriptorType):
        return False
    return callable(member) or not name.startswith(("__", "_abc_"))


def _codes(code: types.CodeType) -> Iterable[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _codes(constant)


def _late_imports(code: types.CodeType) -> Iterator[str]:
    base = ""
    for step in dis.get_instructions(code):
        if step.opname == "IMPORT_NAME" and (base := step.argval):
            yield base
        elif step.opname == "IMPORT_FROM" and base:
            yield f"{base}.{step.argval}"
