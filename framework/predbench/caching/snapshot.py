"""Serve a worker the source files as they were when the run was planned.

So an edit during a run cannot mix two versions, stale bytecode is never run, and a worker on
another machine needs no copy of a plugin file.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import cache_from_source, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from ..registry import plugin_files
from .assignments import Offer, Place, take
from .packages import BUILT_IN, SOURCE, Packages, file_of

NEIGHBOURS = ("*.py", "*/*.py", "*/*/*.py")  # where a module that is imported late may be
MAX_NEIGHBOURS = 2000


class Source(NamedTuple):
    path: str
    text: bytes


class Snapshot(NamedTuple):
    packages: Packages
    sources: dict[str, Source]  # by module
    offers: dict[str, dict[Place, Offer]]  # likewise


def loaded_sources(packages: Packages) -> dict[str, Source]:
    """The text on disk of each loaded module that counts by its text."""
    sources = {}
    for name in list(sys.modules):
        file = file_of(name)
        if file and file.endswith(".py") and packages.kind(name, file) in (SOURCE, BUILT_IN):
            try:
                sources[name] = Source(file, Path(file).read_bytes())
            except OSError:  # deleted since; whoever needs it will say so
                continue
    return sources


def with_neighbours(snapshot: Snapshot, plugins: Sequence[Path]) -> Snapshot:
    """For a machine without our disk: also the modules that have not been imported yet."""
    folders = {path.parent: "" for path in plugins}
    for name, source in snapshot.sources.items():
        if "." not in name and source.path.endswith("__init__.py"):
            folders[Path(source.path).parent] = f"{name}."
    found = {}
    for folder, package in folders.items():
        files = [file for pattern in NEIGHBOURS for file in folder.glob(pattern)]
        for file in files[:MAX_NEIGHBOURS]:
            parts = file.relative_to(folder).with_suffix("").parts
            name = (package + ".".join(parts)).removesuffix(".__init__")
            if all(map(str.isidentifier, parts)) and snapshot.packages.kind(name, str(file)):
                found[name] = Source(str(file), file.read_bytes())
    return snapshot._replace(sources=found | snapshot.sources)


class Importer:
    """A worker's first finder of modules. It tells of each one that counts by its text."""

    def __init__(
        self,
        snapshot: Snapshot,
        found: Callable[[str, Source], None],
        assigned: Callable[[str, list[Place]], None],
    ) -> None:
        self.snapshot = snapshot
        self.found = found
        self.assigned = assigned
        names = [name.split(".") for name in snapshot.sources]
        self.parents = {".".join(each[:end]) for each in names for end in range(1, len(each))}

    def load_plugin_file(self, name: str) -> None:
        if name not in sys.modules:
            source = self.snapshot.sources[name]
            self.found(name, source)
            try:
                plugin_files.execute(name, source.text)
            except BaseException:
                del sys.modules[name]
                raise

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        top = name.partition(".")[0]
        source: Source | None
        if name in self.snapshot.sources:
            source = self._as_planned(name, path)
        elif top in sys.modules and file_of(top) and not self._counts(top, file_of(top)):
            return self._namespace(name, path)  # the quick way out, for a library's modules
        elif not (source := self._from_disk(name, path)):
            return self._namespace(name, path)
        self.found(name, source)
        loader: Any = _Loader(name, source, self)  # the stubs still ask for `load_module`
        return spec_from_file_location(name, source.path, loader=loader)

    def _counts(self, name: str, file: str | None) -> bool:
        return self.snapshot.packages.kind(name, file) in (SOURCE, BUILT_IN)

    def _as_planned(self, name: str, path: Sequence[str] | None) -> Source:
        source = self.snapshot.sources[name]
        if not Path(source.path).exists() and (local := PathFinder.find_spec(name, path)):
            # Another machine, with the package in another place.
            return source._replace(path=local.origin or source.path)
        return source

    def _from_disk(self, name: str, path: Sequence[str] | None) -> Source | None:
        if name.partition(".")[0] in sys.stdlib_module_names:
            return None
        spec = PathFinder.find_spec(name, path)
        file = spec.origin if spec else None
        if file and file.endswith(".py") and self._counts(name, file):
            return Source(file, Path(file).read_bytes())
        return None

    def _namespace(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        """A folder of modules without an `__init__.py`, on a machine that lacks it."""
        if name in self.parents and not PathFinder.find_spec(name, path):
            return ModuleSpec(name, None, is_package=True)
        return None


class _Loader(SourceFileLoader):
    def __init__(self, name: str, source: Source, importer: Importer) -> None:
        super().__init__(name, source.path)
        self.text = source.text
        self.importer = importer

    def get_code(self, fullname: str | None = None) -> CodeType | None:
        file = Path(self.path)
        bytecode = Path(cache_from_source(self.path))
        try:
            # Python itself compares whole seconds, and so misses a quick edit.
            is_fresh = bytecode.stat().st_mtime_ns > file.stat().st_ctime_ns
            if is_fresh and file.read_bytes() == self.text:
                return super().get_code(self.name)
        except OSError:
            pass
        return compile(self.text, self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        snapshot = self.importer.snapshot
        offered: Mapping[Place, Offer] = snapshot.offers.get(self.name, {})
        self.importer.assigned(
            self.name, take(module, offered, snapshot.packages) if offered else []
        )
