"""Record the circumstances of a run."""

import platform
import subprocess
from datetime import UTC, datetime
from importlib import metadata

from msgspec.structs import replace

from .manifest import Run

GIT_SECONDS = 10  # a slow network disk must not hold up a run


def this_run() -> Run:
    return Run(
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        predbench=metadata.version("predbench"),
        python=platform.python_version(),
        platform=f"{platform.system()} {platform.machine()}",
        git_commit=_commit(),
        libraries={},
    )


def drop_repeat(runs: list[Run]) -> None:
    """Forget the latest run if its circumstances are those of the one before."""
    if len(runs) > 1 and replace(runs[-1], started=runs[-2].started) == runs[-2]:
        runs.pop()


def _commit() -> str | None:
    """The commit of the working directory, marked if tracked files differ from it."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        found = subprocess.run(command, capture_output=True, text=True, timeout=GIT_SECONDS)
    except OSError, subprocess.TimeoutExpired:
        return None
    return found.stdout.strip() or None
