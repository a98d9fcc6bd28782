"""One point of a scenario's grid: a source of data, under a model."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..contracts.errors import InputError, Skip, located, one_line, suggestion
from ..contracts.streams import digest
from ..contracts.task import Process, Task
from ..contracts.validation import keywords, plain, unquoted, validated
from ..registry.discovery import Registry
from .grids import filled, value_at

MODEL = "model"  # the key of a scenario, and of its grid


@dataclass(frozen=True)
class Case:
    axes: dict[str, Any]  # its place in the grid
    data: dict[str, Any]  # `[data]` with those values filled in, as typed
    model: str | dict[str, Any] | None  # a name or a table, without defaults
    process: Process
    source: Any  # what the process built, under the model
    key: str  # tells cases apart, however they were spelt
    seed: str
    files: dict[str, str]  # the digest of each data file


class _Built(NamedTuple):
    source: Any
    values: dict[str, Any]  # of every key
    chosen: dict[str, Any]  # the keys that differ from their defaults
    files: dict[str, str]


def build_case(
    data: Mapping[str, Any],
    axes: Mapping[str, Any],
    task: Task,
    seed: int,
    folder: Path,
    registry: Registry,
    model: Any = None,
) -> Case:
    """Validate one case and build its source of data. Files are found from `folder`."""

    def place(key: str) -> str:
        swept = [each for each in axes if each.partition(".")[0] == key]
        return f"grid.{key}" if swept else f"data.{key}"

    processes = registry.processes(task.name)
    with located(place("process")):
        if "process" not in {**data, **axes}:
            raise InputError(f"this key is required; {suggestion('', processes)}")
        process = processes[str({**data, **axes}["process"])]
    defaults = {
        x.name: plain(x.default) for x in keywords(process.build) if x.default is not x.empty
    }
    model_axes = {}
    if all(each.name != MODEL for each in keywords(process.build)):
        model_axes = {key: x for key, x in axes.items() if key.partition(".")[0] == MODEL}
    typed = filled(data, {k: x for k, x in axes.items() if k not in model_axes}, defaults)
    named = {} if model is None else {MODEL: model}
    model = filled(named, model_axes, {MODEL: task.default_model}).get(MODEL)
    model_place = f"grid.{MODEL}" if model_axes else MODEL

    source, values, chosen, files = _build_source(process, typed, folder, place)
    read = dict(values)
    identity: list[object] = [process.name, chosen]
    if model is None:
        model = task.default_model
    if model is not None:
        with located(model_place):
            if model_axes:
                read[MODEL] = registry.read_model(task.name, model)[1].values
            built, model = registry.build_model(task.name, model)
            source = task.under(source, built)
    if model != task.default_model:
        identity.append(model)
    parameters = {key: value for key, value in chosen.items() if key not in files}
    return Case(
        axes=plain({key: unquoted(each, value_at(read, key)) for key, each in axes.items()}),
        data=plain(unquoted(typed, values)),
        model=model,
        process=process,
        source=source,
        key=digest(identity),
        seed=digest([seed, process.name, parameters]),
        files=files,
    )


def _build_source(
    process: Process, typed: Mapping[str, Any], folder: Path, place: Callable[[str], str]
) -> _Built:
    given = {key: value for key, value in typed.items() if key != "process"}
    values, chosen = validated(process.build, keywords(process.build), given, place)
    files = {}
    for key, value in values.items():
        if isinstance(value, Path):
            values[key] = folder / str(value).replace("\\", "/")
            with located(place(key)):
                files[key] = _file_digest(values[key])
    try:
        return _Built(process.build(**values), values, chosen, files)
    except Skip:
        raise
    except Exception as error:
        key, colon, cause = str(error).partition(": ")  # a process names its key first
        if isinstance(error, InputError) and colon and key in values:
            raise InputError(f"{place(key)}: {cause}") from None
        raise InputError(f"data: {one_line(error)}") from None


def _file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
