"""A run folder's manifest, and the lock that gives it one writer at a time."""

from __future__ import annotations

import json
import platform
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from ..contracts.errors import InputError
from ..contracts.logs import log
from .shards import Writer, write_whole

FORMAT = 1
MANIFEST = "run.json"
LOCK = ".lock"
_LITTER = {LOCK, f".{MANIFEST}.tmp", ".DS_Store"}


class RunFolder:
    """`manifest["scenarios"][name]` holds a scenario's `series`, its `cases` and its `view`.

    A series is one version of one method, and rows name theirs, and their case, by position in
    those two lists, which only grow. The view says which of them the latest run asked for.
    """

    def __init__(self, path: Path, manifest: dict[str, Any]) -> None:
        self.path, self.manifest = path, manifest

    @classmethod
    def for_reading(cls, path: Path) -> RunFolder:
        file = path / MANIFEST
        if not file.is_file():
            cause = f"it has no {MANIFEST}" if path.is_dir() else "no such folder"
            raise InputError(f"{path}: not a predbench run: {cause}")
        try:
            manifest = json.loads(file.read_bytes())
            version = int(manifest["predbench_format"])
            manifest["scenarios"].keys()
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(f"{file}: damaged, or not the manifest of a predbench run") from None
        if version > FORMAT:
            raise InputError(
                f"{file}: format {version} needs a newer predbench; this reads {FORMAT}"
            )
        return cls(path, manifest)

    @classmethod
    @contextmanager
    def for_writing(cls, path: Path) -> Iterator[RunFolder]:
        from filelock import FileLock, Timeout

        if path.exists() and not path.is_dir():
            raise InputError(f"{path}: a file, not a folder; choose another --out")
        contents = {each.name for each in path.iterdir()} - _LITTER if path.exists() else set()
        if MANIFEST in contents:
            cls.for_reading(path)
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
            empty = {"predbench_format": FORMAT, "runs": [], "scenarios": {}}
            yield cls.for_reading(path) if (path / MANIFEST).exists() else cls(path, empty)
        finally:
            lock.release()

    def record(self, scenario: str) -> dict[str, Any]:
        records = self.manifest["scenarios"]
        return records.setdefault(scenario, {"number": len(records) + 1, "series": [], "cases": []})

    def rows_of(self, scenario: str) -> Path:
        return self.path / "rows" / str(int(self.manifest["scenarios"][scenario]["number"]))

    def writer(self) -> Writer:
        return Writer(self.rows_of)

    def note_run(self, libraries: Mapping[str, str]) -> None:
        """Record this run's circumstances, unless they are the last one's, and save."""
        facts = {
            "predbench": metadata.version("predbench"),
            "python": platform.python_version(),
            "platform": f"{platform.system()} {platform.machine()}",
            "git_commit": _commit(),
            "libraries": {k.removeprefix("library "): v for k, v in sorted(libraries.items())},
        }
        runs = self.manifest["runs"]
        if not runs or not facts.items() <= runs[-1].items():
            runs.append({"started": datetime.now(UTC).isoformat(timespec="seconds"), **facts})
        self.save()

    def save(self) -> None:
        text = json.dumps(self.manifest, indent=1)
        write_whole(self.path / MANIFEST, lambda file: file.write(text.encode()))


def _commit() -> str | None:
    """The commit of the working directory, marked if tracked files differ from it."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        found = subprocess.run(command, capture_output=True, text=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return found.stdout.strip() or None
