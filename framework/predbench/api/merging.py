"""Join runs from other people and machines."""

import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from ..contracts.errors import InputError
from ..merging.joining import join
from ..registry.discovery import Registry
from ..store.folder import MANIFEST, RunFolder
from ..store.reading import read_all
from .results import Results
lazy from ..report.page import write_report

Folder = str | Path | Results


def merge(
    *folders: Folder | Iterable[Folder], out: str | Path | None = None, report: bool = True
) -> Results:
    """One run from several, none of whose plugins is needed. The inputs are left as they are.

    Methods are paired only where the datasets are the same and are scored alike; other scenarios
    stand side by side. Two versions of one method get the names of their folders.

    Args:
        *folders: Run folders, or results that have one.
        out: A new run folder. Without one, nothing stays on disk.
        report: Whether to write `report.html` into `out`.
    """
    given = [x for each in folders for x in ([each] if isinstance(each, Folder) else each)]
    paths = list({path.resolve(): path for path in map(_path, given)}.values())
    if len(paths) < 2:
        raise InputError("give two run folders or more")
    inputs = {name: RunFolder.for_reading(x) for name, x in zip(_names(paths), paths, strict=True)}
    if out and any(Path(out).resolve().is_relative_to(each.resolve()) for each in paths):
        raise InputError(f"{out}: is one of the inputs, or inside one; choose another --out")
    if out and (Path(out) / MANIFEST).exists():
        raise InputError(f"{out}: holds a run already; choose a new --out")
    for each in inputs.values():
        read_all(each)  # so that a damaged file is named before anything is written
    with ExitStack() as stack:
        path = Path(out or stack.enter_context(tempfile.TemporaryDirectory()))
        folder = stack.enter_context(RunFolder.for_writing(path))
        join(inputs, folder)
        if report and out:
            write_report(folder, Registry())
        return Results(path if out else None, read_all(folder))


def _path(folder: Folder) -> Path:
    if not isinstance(folder, Results):
        return Path(folder)
    if folder.folder is None:
        raise InputError("results that were not stored cannot be merged; run them with `out`")
    return folder.folder


def _names(paths: list[Path]) -> list[str]:
    """The shortest ends of the paths that tell them apart, as in ann/results and bo/results."""
    parts = [path.resolve().parts for path in paths]
    length = 1
    while len({each[-length:] for each in parts}) < len(parts):
        length += 1
    return ["/".join(each[-length:]) for each in parts]
