"""Serve a worker the source files as they were when the run was planned.

So an edit during a run cannot mix two versions, stale bytecode is never run, and a worker on
another machine needs no copy of a plugin file.
"""

import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import cache_from_source, spec_from_file_location
from pathlib import Path
from types import CodeType
from typing import NamedTuple


class Source(NamedTuple):
    path: str
    text: bytes


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, text: bytes) -> None:
        super().__init__(name, path)
        self.text = text

    def get_code(self, fullname: str | None = None) -> CodeType | None:
        file, cached = Path(self.path), Path(cache_from_source(self.path))
        try:
            # Python itself compares whole seconds, and so misses a quick edit.
            fresh = cached.stat().st_mtime_ns > file.stat().st_ctime_ns
            if fresh and file.read_bytes() == self.text:
                return super().get_code(self.name)
        except OSError:
            pass
        return compile(self.text, self.path, "exec", dont_inherit=True)


class _Finder:
    def __init__(self, sources: Mapping[str, Source]) -> None:
        self.sources = sources

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if name not in self.sources:
            is_namespace = any(each.startswith(f"{name}.") for each in self.sources)
            if is_namespace and not PathFinder.find_spec(name, path):
                return ModuleSpec(name, None, is_package=True)
            return None
        file, text = self.sources[name]
        if not Path(file).exists() and (local := PathFinder.find_spec(name, path)):
            file = local.origin or file  # another machine, with the package in another place
        return spec_from_file_location(name, file, loader=_Loader(name, file, text))


def install(sources: Mapping[str, Source]) -> None:
    sys.meta_path.insert(0, _Finder(sources))
