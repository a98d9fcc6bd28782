"""Write a file so that it appears whole or not at all."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from ..contracts.errors import InputError


def write_whole(path: Path, write: Callable[[BinaryIO], object]) -> None:
    """Write under a hidden name, then rename."""
    hidden = path.with_name(f".{path.name}.tmp")
    try:
        with hidden.open("wb") as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())
        hidden.replace(path)
    finally:
        hidden.unlink(missing_ok=True)


def write_asked_for(
    path: Path, is_of_kind: Callable[[Path], bool], write: Callable[[BinaryIO], object]
) -> None:
    """A file that a user has named. It replaces only one of its own kind, or an empty one."""
    try:
        if path.exists() and not (path.is_file() and (not path.stat().st_size or is_of_kind(path))):
            raise InputError(f"{path}: this would replace another kind of file")
        write_whole(path, write)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
