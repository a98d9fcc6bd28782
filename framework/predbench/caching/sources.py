"""Find the code behind an object: its modules, their helpers, and the libraries they use.

Source files are followed through their import statements, late ones included. A library installed
from an index counts by its version instead.
"""

from __future__ import annotations

import ast
import sys
import types
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

from ..contracts.streams import digest
from ..registry.plugin_files import PREFIX
from .definitions import Definitions
from .snapshot import Source

CORE = "predbench"
_SITES = {"site-packages", "dist-packages"}
# The only parts of the core that a stored value depends on.
_EVALUATION = (
    "predbench.contracts.streams",
    "predbench.contracts.method",
    "predbench.running.evaluation",
)
# A task's members that no stored value depends on, so that their imports do not count.
_PRESENTATION = ("examples", "properties", "tables", "figures", "claims")


class Sources:
    """Reads each file once, so that a run's fingerprints and its workers see the same code."""

    def __init__(self) -> None:
        self.snapshot: dict[str, Source] = {}
        self._parts: dict[str, dict[str, str]] = {}
        self._imports: dict[str, set[str]] = {}

    def core(self) -> dict[str, str]:
        folder = Path(__file__).parents[2]
        texts = [(folder / f"{name.replace('.', '/')}.py").read_bytes() for name in _EVALUATION]
        libraries = {f"library {name}": library_version(name) or "" for name in ("numpy", "scipy")}
        return {"predbench's evaluation code": digest(b"".join(texts)), **libraries}

    def parts(self, thing: object, title: str) -> dict[str, str]:
        """Named digests, of which one changes whenever `thing` may behave differently."""
        walker = Definitions()
        walker.dump(thing)
        parts = {title: digest(walker.stream.getvalue())}
        todo, seen = sorted(walker.modules), set()
        while todo:
            if (name := todo.pop()) not in seen:
                seen.add(name)
                if name not in self._parts:
                    self._read(name)
                parts.update(self._parts[name])
                todo += self._imports[name]
        return parts

    def _read(self, name: str) -> None:
        parts = self._parts[name] = {}
        imports = self._imports[name] = set()
        top, parent = name.partition(".")[0], name.rpartition(".")[0]
        if top in sys.stdlib_module_names or top in (CORE, "__main__"):
            return
        if version := library_version(top):
            parts[f"library {top}"] = version
            return
        path = _locate(name)
        if parent:
            imports.add(parent)
        if path is None or path.is_dir():
            return
        text = path.read_bytes()
        parts[f"source {path.name if name.startswith(PREFIX) else name}"] = digest(text)
        if path.suffix != ".py":
            return
        self.snapshot[name] = Source(str(path), text)
        package = name if path.name == "__init__.py" else parent
        imports.update(_imported(text, package))
        for value in list(getattr(sys.modules.get(name), "__dict__", {}).values()):
            if isinstance(value, types.ModuleType) and not value.__name__.startswith(f"{name}."):
                imports.add(value.__name__)  # imported by a computed name
        for other in {each.partition(".")[0] for each in imports} - {top, CORE}:
            parts.update(_lazy_package(other))


def _imported(text: bytes, package: str) -> Iterator[str]:
    try:
        todo: list[Any] = list(ast.parse(text).body)
    except (SyntaxError, ValueError):
        return  # whoever imports it will say so
    while todo:
        node = todo.pop()
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
        elif isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
            todo += node.orelse
        elif isinstance(node, ast.ClassDef) and any(
            ast.unparse(b).endswith("Task") for b in node.bases
        ):
            todo += [each for each in node.body if getattr(each, "name", "") not in _PRESENTATION]
        else:
            for field in ("body", "orelse", "handlers", "finalbody", "cases"):
                todo += getattr(node, field, ())


def _lazy_package(top: str) -> dict[str, str]:
    """All of a package that has a stub: it imports on use, so no statement shows what counts."""
    if top in sys.stdlib_module_names or library_version(top) or not (path := _locate(top)):
        return {}
    if path.name != "__init__.py" or not path.with_suffix(".pyi").exists():
        return {}
    files = sorted(path.parent.rglob("*.py"))
    return {f"source {top}.*": digest(b"".join(file.read_bytes() for file in files))}


def _locate(name: str) -> Path | None:
    """A module's file, or a namespace package's folder, without importing anything."""
    parent = name.rpartition(".")[0]
    if file := getattr(sys.modules.get(name), "__dict__", {}).get("__file__"):
        return Path(file) if Path(file).is_file() else None
    try:
        if not parent:
            spec = find_spec(name)
        elif (above := _locate(parent)) and (above.is_dir() or above.stem == "__init__"):
            folder = above if above.is_dir() else above.parent
            spec = PathFinder.find_spec(name.rpartition(".")[2], [str(folder)])
        else:
            return None
    except (ImportError, ValueError):
        return None
    if spec and spec.has_location and spec.origin:
        return Path(spec.origin) if Path(spec.origin).is_file() else None
    folders = list(spec.submodule_search_locations or ()) if spec else []
    return Path(folders[0]) if folders else None


@cache
def library_version(top: str) -> str | None:
    """The version of a library that came from an index; None for code that may change under one."""
    path = _locate(top)
    if path is None or top in _plugin_packages() or not _SITES.intersection(path.parts):
        return None
    try:
        owners = [metadata.distribution(top)]
    except metadata.PackageNotFoundError:
        owners = [metadata.distribution(name) for name in _owners().get(top, [])]
    if any(owner.read_text("direct_url.json") for owner in owners):
        return None
    return ", ".join(sorted({owner.version for owner in owners})) or None


@cache
def _plugin_packages() -> set[str]:
    return {point.module.partition(".")[0] for point in metadata.entry_points(group="predbench")}


_owners = cache(metadata.packages_distributions)
