"""Import a `--plugin` file, with the helper modules beside it.

A plugin file is imported as a child of this module, under a name that spells out its path. So any
process on the machine can import it by name, as those of `multiprocessing` and joblib must.
"""

import importlib.util
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import quote, unquote
lazy from multiprocessing import current_process

__path__: list[str] = []  # lets this module have children
PREFIX = f"{__name__}."
_folders: list[str] = []  # added to sys.path for plugin files
_helpers: set[str] = set()  # modules that those files brought in from their own folders


def is_plugin_file(module: str) -> bool:
    return module.startswith(PREFIX)


def module_name(path: Path) -> str:
    return PREFIX + quote(os.fsencode(path.with_suffix(""))).replace(".", "%2E")


def path_of(module: str) -> Path:
    return Path(unquote(module.removeprefix(PREFIX), errors="surrogateescape") + ".py")


def load_file(path: Path, siblings: Sequence[Path]) -> ModuleType:
    """Import the file as it is now. `siblings` are all the plugin files of this registry."""
    if path == siblings[0]:
        _forget()
    _add_to_path(str(path.parent))
    for name in _helpers:
        rival = path.with_name(f"{name}.py")
        if rival.exists() and str(rival) != getattr(sys.modules.get(name), "__file__", str(rival)):
            raise ImportError(f"{rival} has the name of {sys.modules[name].__file__}; rename one")
    importlib.invalidate_caches()
    before = set(sys.modules)
    try:
        return execute(module_name(path), path.read_bytes())
    finally:
        _helpers.update(name for name in set(sys.modules) - before if _is_beside(name, path))


def execute(name: str, text: bytes) -> ModuleType:
    """Run a plugin file's text. An import would hold a lock that hangs any pool that it starts."""
    path = path_of(name)
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    exec(compile(text, path, "exec", dont_inherit=True), vars(module))
    return module


def _add_to_path(folder: str) -> None:
    if folder not in sys.path:
        # Before installed packages, but a file such as selectors.py must not hide Python's own.
        sites = (place for place, each in enumerate(sys.path) if each.endswith("-packages"))
        sys.path.insert(next(sites, len(sys.path)), folder)
        _folders.append(folder)


def _is_beside(module: str, plugin: Path) -> bool:
    top = module.partition(".")[0]
    file = Path(getattr(sys.modules.get(top), "__file__", None) or "")
    return file in (plugin.with_name(f"{top}.py"), plugin.parent / top / "__init__.py")


def _forget() -> None:
    """Drop an earlier registry's helpers, which may have changed or share names with ours.

    One that the running script or notebook has imported since is the user's own from then on.
    """
    script = vars(sys.modules["__main__"]).values()
    held = {each.__name__.partition(".")[0] for each in script if isinstance(each, ModuleType)}
    while _helpers:
        name = _helpers.pop()
        if name.partition(".")[0] not in held:
            sys.modules.pop(name, None)
    while _folders:
        if (folder := _folders.pop()) in sys.path:
            sys.path.remove(folder)


class _ChildLoader(SourceFileLoader):
    """Imports a plugin file in a process that the file's own code has started.

    A pool at the file's top level would recur for ever. So the import ends there, with what has
    been defined so far, which is all that this pool's tasks can need.
    """

    def exec_module(self, module: ModuleType) -> None:
        process = current_process()
        was_daemon = process.daemon
        process.daemon = True  # so it may start no others
        try:
            exec(self.source_to_code(self.get_data(self.path), self.path), vars(module))
        except AssertionError as error:
            if "daemonic" not in str(error):
                raise
        finally:
            process.daemon = was_daemon


class _Finder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not is_plugin_file(name):
            return None
        file = str(path_of(name))
        loader: Any = _ChildLoader(name, file)  # the stubs still ask for `load_module`
        return importlib.util.spec_from_file_location(name, file, loader=loader)


sys.meta_path.append(_Finder())
