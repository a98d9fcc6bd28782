"""A run folder: its manifest, and the lock that gives it one writer at a time."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
lazy from filelock import FileLock, Timeout

from ..contracts.errors import InputError
from ..contracts.logs import log
from . import format_1
from .manifest import FORMAT, Manifest, ScenarioRecord
from .writing import write_whole

MANIFEST = "run.json"
LOCK = ".lock"
_LITTER = {LOCK, f".{MANIFEST}.tmp", ".DS_Store"}


class RunFolder:
    def __init__(self, path: Path, manifest: Manifest) -> None:
        self.path = path
        self.manifest = manifest
        self._saved = b""

    @classmethod
    def for_reading(cls, path: Path) -> RunFolder:
        file = path / MANIFEST
        if not file.is_file():
            cause = f"it has no {MANIFEST}" if path.is_dir() else "no such folder"
            raise InputError(f"{path}: not a predbench run: {cause}")
        return cls(path, _read_manifest(file))

    @classmethod
    @contextmanager
    def for_writing(cls, path: Path) -> Iterator[RunFolder]:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path}: a file, not a folder; choose another --out")
        contents = {each.name for each in path.iterdir()} - _LITTER if path.exists() else set()
        if MANIFEST in contents:
            cls.for_reading(path)  # before anything is added to a stranger's folder
        elif contents:
            raise InputError(f"{path}: holds files but no predbench run; choose another --out")
        try:
            path.mkdir(parents=True, exist_ok=True)
        except (PermissionError, NotADirectoryError, FileNotFoundError) as error:
            raise InputError(f"{path}: {error.strerror}") from None
        lock = FileLock(path / LOCK)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            log.info("waiting for another run that is writing to %s", path)
            lock.acquire()
        try:
            exists = (path / MANIFEST).exists()
            yield cls.for_reading(path) if exists else cls(path, Manifest.empty())
        finally:
            lock.release()

    def rows_of(self, record: ScenarioRecord) -> Path:
        return self.path / "rows" / record.rows

    def relative(self, path: Path) -> str:
        """A path as the manifest gives it, so that a project can be moved with its results."""
        home = self.path.resolve()
        target = path.resolve()
        return os.path.relpath(target, home) if target.drive == home.drive else str(target)

    def absolute(self, stored: str) -> Path:
        return Path(os.path.normpath(self.path.resolve() / stored))

    def save(self) -> None:
        """Write the manifest, if it has changed."""
        # Python's own encoder keeps an infinite option, which msgspec's would turn into null.
        text = json.dumps(msgspec.to_builtins(self.manifest)).encode()
        if text != self._saved:
            write_whole(self.path / MANIFEST, lambda file: file.write(text))
            self._saved = text


def _read_manifest(file: Path) -> Manifest:
    try:
        content = json.loads(file.read_bytes())
        version = int(content["predbench_format"])
    except ValueError, KeyError, TypeError, RecursionError, OverflowError:
        raise InputError(f"{file}: damaged, or not the manifest of a predbench run") from None
    if version > FORMAT:
        raise InputError(f"{file}: format {version} needs a newer predbench; this reads {FORMAT}")
    try:
        if version == 1:
            manifest = format_1.migrate(msgspec.convert(content, format_1.OldManifest))
        else:
            manifest = msgspec.convert(content, Manifest)
        for name, record in manifest.scenarios.items():
            _check(name, record)
    except (msgspec.ValidationError, ValueError, IndexError) as error:
        raise InputError(f"{file}: damaged: {error}") from None
    return manifest


def _check(name: str, record: ScenarioRecord) -> None:
    """What the records' types cannot say."""
    view = record.view
    if not (record.rows.isalnum() and view.cases and view.metrics):
        raise ValueError(f"the scenario {name} lacks its rows, cases or metrics")
    for case in view.cases:
        for label, shown in case.shown.items():
            is_known = label in record.methods or label == view.reference
            if not is_known or any(each.block not in record.blocks for each in shown.layers):
                raise ValueError(f"the scenario {name} lacks the record of {label}")
