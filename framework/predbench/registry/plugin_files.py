"""Import a `--plugin` file, with the helper modules beside it."""

import hashlib
import importlib.util
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

PREFIX = "predbench_plugin_"
_folders: list[str] = []  # added to sys.path for plugin files
_helpers: set[str] = set()  # modules that those files brought in from their own folders


def load_file(path: Path, siblings: Sequence[Path]) -> ModuleType:
    """Import the file as it is now. `siblings` are all the plugin files of this registry."""
    if path == siblings[0]:
        _forget()
    folder = str(path.parent)
    if folder not in sys.path:
        # Before installed packages, but a file such as selectors.py must not hide Python's own.
        sites = (i for i, each in enumerate(sys.path) if each.endswith("-packages"))
        sys.path.insert(next(sites, len(sys.path)), folder)
        _folders.append(folder)
    for name in _helpers:
        rival = path.with_name(f"{name}.py")
        if rival.exists() and str(rival) != getattr(sys.modules.get(name), "__file__", str(rival)):
            raise ImportError(f"{rival} has the name of {sys.modules[name].__file__}; rename one")
    name = PREFIX + hashlib.blake2b(bytes(path), digest_size=6).hexdigest()
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    importlib.invalidate_caches()
    before = set(sys.modules)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))  # never from stale bytecode
    finally:
        for each in set(sys.modules) - before:
            top = each.partition(".")[0]
            file = Path(getattr(sys.modules.get(top), "__file__", None) or "")
            if file in (path.with_name(f"{top}.py"), path.parent / top / "__init__.py"):
                _helpers.add(each)
    return module


def _forget() -> None:
    """Drop an earlier registry's helpers, which may have changed or share names with ours."""
    while _helpers:
        sys.modules.pop(_helpers.pop(), None)
    while _folders:
        if (folder := _folders.pop()) in sys.path:
            sys.path.remove(folder)
