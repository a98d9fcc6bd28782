"""Copy a value through pickle, except for some of its parts, which all the copies share."""

import io
import pickle
from collections.abc import Callable
from typing import Any


def copy_maker(
    value: object,
    is_shared: Callable[[object], bool],
    pickler: type[pickle.Pickler] = pickle.Pickler,
    protocol: int | None = None,
) -> Callable[[], Any]:
    """Each call of the result gives a new copy of the value as it is now."""
    shared: list[object] = []

    class Pickler(pickler):  # type: ignore[valid-type, misc]
        def persistent_id(self, obj: object) -> int | None:
            if not is_shared(obj):
                return None
            shared.append(obj)
            return len(shared) - 1

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, place: int) -> object:
            return shared[place]

    stream = io.BytesIO()
    Pickler(stream, protocol).dump(value)
    return lambda: Unpickler(io.BytesIO(stream.getvalue())).load()
