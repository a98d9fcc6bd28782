"""The installed plugins' entry points."""

import os
import sys
from functools import lru_cache
from importlib import metadata

GROUP = "predbench"


def installed_points() -> list[metadata.EntryPoint]:
    """Finding them reads a file of every package, so that is repeated only after an install."""
    folders = [os.path.abspath(each) for each in sys.path if os.path.isdir(each or ".")]
    return _points(tuple((each, os.stat(each).st_mtime_ns) for each in folders))


@lru_cache(maxsize=1)
def _points(state_of_path: object) -> list[metadata.EntryPoint]:
    return sorted(metadata.entry_points(group=GROUP), key=lambda point: point.value)
