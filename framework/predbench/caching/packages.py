"""Whose code a module is, which decides how a change to it is noticed."""

import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple
lazy from importlib import metadata

from ..registry.entry_points import installed_points
from ..registry.plugin_files import is_plugin_file

CORE = "predbench"
SITES = ("site-packages", "dist-packages")

# Kinds of dependency.
SOURCE = "source"  # a user's module, which counts by its text
BUILT_IN = "built-in"  # likewise, but of predbench's own plugins
LIBRARY = "library"  # a package from an index, which counts by its release
ABSENT_MODULE = "module"  # an import that failed
STATE = "state of"  # what the running notebook has assigned in a user's module
FILE = "file"
VARIABLE = "environment variable"


class Packages(NamedTuple):
    """Top-level packages that are installed, and may yet change without a new release."""

    built_in: frozenset[str]
    users: frozenset[str]

    def kind(self, module: str, file: str | None) -> str | None:
        """None for Python's own modules and for the core, of which little decides a value."""
        top = module.partition(".")[0]
        if is_plugin_file(module):
            return SOURCE
        if top in sys.stdlib_module_names or top in (CORE, "__main__") or not file:
            return None
        if top in self.built_in:
            return BUILT_IN
        if top in self.users or not any(site in file for site in SITES):
            return SOURCE
        return LIBRARY

    def kind_of_loaded(self, module: str) -> str | None:
        return self.kind(module, file_of(module))


def file_of(module: str) -> str | None:
    """Of a loaded module. Asking a lazy module for an attribute could import more."""
    file = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
    return file if isinstance(file, str) else None


@cache
def installed_packages() -> Packages:
    """Plugins count as users' packages, and so does all that pip took from a folder or a URL."""
    built_in: set[str] = set()
    users: set[str] = set()
    for point in installed_points():
        is_ours = point.dist is not None and point.dist.name == CORE
        (built_in if is_ours else users).add(point.module.partition(".")[0])
    for site in (each for each in sys.path if each.endswith(SITES)):
        for mark in Path(site).glob("*.dist-info/direct_url.json"):
            distribution = metadata.PathDistribution(mark.parent)
            if (distribution.read_text("INSTALLER") or "").strip() != "conda":
                records = (distribution.read_text("RECORD") or "").splitlines()
                users.update(line.partition("/")[0].partition(".")[0] for line in records)
    return Packages(frozenset(built_in), frozenset(users))


@cache
def library_version(top: str) -> str:
    """The release of the library that provides a top-level module. Empty if there is none."""
    for site in (each for each in sys.path if each.endswith(SITES)):
        for folder in Path(site).glob(f"{top}-*.dist-info"):  # reading METADATA takes far longer
            return folder.stem.partition("-")[2]
    return ", ".join(sorted({metadata.version(name) for name in _owners().get(top, [])}))


@cache
def _owners() -> dict[str, list[str]]:
    return dict(metadata.packages_distributions())
