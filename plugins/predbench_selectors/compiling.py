"""Compile a loop with numba when it is first called, and keep the result on disk."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from typing import Any

lazy import numba

import predbench

# Sums may be reordered and fused, which lets them use vector registers. NaN and ∞ keep their rules.
OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


class compiled[**P, T]:
    """A function that runs as machine code. From Python, give its arguments by position."""

    def __init__(self, function: Callable[P, T]) -> None:
        self.function = function
        self.ready: dict[tuple[type, ...], Callable[P, T]] = {}
        update_wrapper(self, function)

    def __reduce__(self) -> str:
        return self.function.__name__

    def __call__(self, *arguments: P.args, **keywords: P.kwargs) -> T:
        kinds = tuple(map(type, arguments))
        machine_code = self.ready.get(kinds)
        if machine_code is None:
            with predbench.untimed():
                machine_code = self.ready[kinds] = self._load_or_compile(arguments)
        return machine_code(*arguments)  # type: ignore[call-arg]

    def _load_or_compile(self, arguments: tuple[object, ...]) -> Callable[P, T]:
        signature = tuple(map(numba.typeof, arguments))
        dispatcher = numba.njit(self.function, **OPTIONS)
        if folder := _cache_folder():
            # A folder for each signature, since workers that share one overwrite each other's.
            config: Any = numba.config  # whose settings are unknown to type checkers
            usual = config.CACHE_DIR
            config.CACHE_DIR = str(folder / _digest(f"{self.version}{signature}"))
            try:
                dispatcher.enable_caching()
            finally:
                config.CACHE_DIR = usual
        dispatcher.compile(signature)
        return dispatcher

    @cached_property
    def _inlined(self) -> Any:
        options: dict[str, Any] = OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
        return numba.njit(self.function, **options)

    @property
    def _numba_type_(self) -> Any:
        """Lets one compiled loop call another."""
        return self._inlined._numba_type_

    @cached_property
    def version(self) -> str:
        """Numba notices edits to a loop's own file, but not to the loops and constants it uses."""
        code = self.function.__code__
        used = [self.function.__globals__.get(name) for name in code.co_names]
        constants = [each for each in used if isinstance(each, int | float | tuple)]
        callees = [each.version for each in used if isinstance(each, compiled)]
        return _digest(repr((Path(code.co_filename).read_bytes(), OPTIONS, constants, callees)))


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=6).hexdigest()


def is_first_use() -> bool:
    """Whether no loop has been kept on disk yet."""
    folder = _cache_folder()
    return folder is None or not any(folder.iterdir())


@cache
def _cache_folder() -> Path | None:
    """The first place that can be written. With none, each process compiles for itself."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    places = [os.environ.get("NUMBA_CACHE_DIR"), Path(__file__).with_name("__pycache__"), home]
    for place in filter(None, places):
        folder = Path(place, "predbench-loops")
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None
