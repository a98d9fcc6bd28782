"""The state of each kind of dependency, here and now."""

import hashlib
import os
import sys
from collections.abc import Mapping
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

from ..contracts.streams import digest
from . import assignments, packages
from .assignments import Place
from .packages import ABSENT_MODULE, BUILT_IN, FILE, LIBRARY, SOURCE, STATE, VARIABLE, file_of
from .snapshot import Snapshot, loaded_sources
from .uses import LISTING, Stamp, stamp_of

EVALUATION = "predbench's evaluation code"
# The only parts of the core that a stored value depends on.
_EVALUATION_FILES = (
    "contracts/copies.py",
    "contracts/streams.py",
    "contracts/method.py",
    "running/evaluation.py",
    "running/replicate.py",
)


class Present:
    """Each file is read once, until `look_again`. Loaded modules keep the text that workers get.

    `earlier` are the user's modules from before the plugins were loaded: see `assignments`.
    """

    def __init__(self, earlier: Mapping[str, ModuleType]) -> None:
        self.packages = packages.installed_packages()
        offers = {
            name: assignments.offers(name, self.packages)
            for name, module in earlier.items()
            if sys.modules.get(name) is module
        }
        self.snapshot = Snapshot(self.packages, loaded_sources(self.packages), offers)
        self._states: dict[str, str] = {}
        self._files: dict[str, tuple[Stamp, str]] = {}

    def look_again(self) -> None:
        for path, (stamp, _) in list(self._files.items()):
            if stamp_of(path) != stamp:
                del self._files[path]

    def digest(self, kind: str, name: str, path: str = "") -> str | None:
        """Empty for what is absent. None for a module's state that no worker has settled yet."""
        if kind == BUILT_IN and name == EVALUATION:
            return evaluation_digest()
        if kind in (SOURCE, BUILT_IN):
            if name in self.snapshot.sources:
                return digest(self.snapshot.sources[name].text)
            return self.file(_in_loaded_package(name) or path)[1]
        if kind == FILE:
            return self.file(path)[1]
        if kind == LIBRARY:
            return packages.library_version(name)
        if kind == VARIABLE:  # never the value itself, which may be a secret
            return digest(os.fsencode(os.environ[name])) if name in os.environ else ""
        if kind == ABSENT_MODULE:
            return "present" if PathFinder.find_spec(name) else ""
        if kind == STATE:
            return self._states.get(name) if self.snapshot.offers.get(name) else ""
        return ""

    def file(self, path: str) -> tuple[Stamp, str]:
        if path not in self._files:
            stamp = stamp_of(path)
            self._files[path] = (stamp, _file_digest(path) if stamp else "")
        return self._files[path]

    def settle(self, module: str, taken: list[Place]) -> None:
        """Learn from a worker which of a module's values were assigned after its import."""
        if offered := self.snapshot.offers.get(module):
            source = self.snapshot.sources.get(module)
            assignments.settle(module, source.text if source else b"", offered, taken)
            self._states[module] = assignments.taken_digest(offered, taken)


def evaluation_digest() -> str:
    core = Path(__file__).parents[1]
    return digest(b"".join((core / name).read_bytes() for name in _EVALUATION_FILES))


def _file_digest(path: str) -> str:
    """The same as `digest` of its bytes, without holding them all."""
    try:
        if path.endswith(LISTING):
            return digest(sorted(set(os.listdir(path.removesuffix(LISTING))) - {"__pycache__"}))
        with open(path, "rb") as file:
            return hashlib.file_digest(file, partial(hashlib.blake2b, digest_size=16)).hexdigest()
    except OSError:
        return ""


def _in_loaded_package(module: str) -> str | None:
    """The file of a module that is imported late, if its package shows where that is."""
    top, *rest = module.split(".")
    if not rest or not (file := file_of(top)):
        return None
    stem = Path(file).parent.joinpath(*rest)
    return str(stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py"))
