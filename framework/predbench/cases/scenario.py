"""Read scenario files and expand them into cases."""

from __future__ import annotations

import itertools
import math
import tomllib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Ge, Le, MinLen

from ..contracts.axes import case_title
from ..contracts.errors import InputError, located, suggestion
from ..contracts.limits import MAX_CASES, MAX_REPLICATIONS, MAX_SCENARIO_BYTES
from ..contracts.method import Method
from ..contracts.statuses import COLUMNS, SECONDS
from ..contracts.task import Metric, Task
from ..contracts.validation import keywords, validated
from ..registry.discovery import Registry
from .case import Case, build_case


@dataclass(frozen=True)
class Scenario:
    name: str
    path: Path
    text: str
    description: str
    task: Task
    seed: int
    replications: int
    metric_names: list[str]
    metrics: list[Metric]  # all but `seconds`
    cases: list[Case]
    methods: list[Method] | None  # None: open to every method of the task


def _file(
    task: str,
    metrics: Annotated[list[str], MinLen(1)],
    data: dict[str, Any],
    grid: dict[str, Any] | None = None,
    model: str | dict[str, Any] | None = None,
    seed: Annotated[int, Ge(0)] = 0,
    replications: Annotated[int, Ge(1), Le(MAX_REPLICATIONS)] | None = None,
    methods: Annotated[list[Any], MinLen(1)] | None = None,
    description: str = "",
) -> None:
    """The keys of a scenario file."""


def _entry(name: str, label: str | None = None, options: dict[str, Any] | None = None) -> None:
    """The keys of one entry of `methods`."""


def find_scenarios(names: Iterable[str | Path], registry: Registry) -> list[Path]:
    """The files behind bundled names, files and folders. No name means every bundled one."""
    paths: list[Path] = []
    for name in names:
        path = Path(name)
        if name in registry.scenarios and not path.is_file():
            paths.append(registry.scenarios[str(name)])
        elif path.is_dir():
            inside = sorted(p for p in path.iterdir() if p.suffix.lower() == ".toml")
            inside = [p for p in inside if p.name != "pyproject.toml" and p.name[0] != "."]
            if not inside:
                raise InputError(f"{path}: the folder holds no .toml file")
            paths += inside
        elif path.is_file():
            paths.append(path)
        else:
            hint = suggestion(str(name), registry.scenarios)
            raise InputError(f"{name}: no such file, folder or bundled scenario; {hint}")
    unique = list({p.resolve(): p for p in paths or registry.scenarios.values()}.values())
    for stem, count in Counter(p.stem for p in unique).items():
        if count > 1:
            both = " and ".join(str(p) for p in unique if p.stem == stem)
            raise InputError(f"{both} would both be the scenario '{stem}'; rename one")
    return unique


def read_scenario(
    path: Path, registry: Registry, wanted: set[str] | None = None
) -> Scenario | None:
    """The validated scenario, or None if its task is not among those `wanted`."""
    with located(path):
        text, content = _parse(path)
        keys = validated(_file, keywords(_file), content).values
        with located("task"):
            task = registry.tasks[keys["task"]]
        if wanted is not None and task.name not in wanted:
            return None
        if task.exact and keys["replications"] not in (None, 1):
            raise InputError(f"replications: the task '{task.name}' is exact and has none")
        names = list(dict.fromkeys(keys["metrics"]))
        with located("metrics"):
            metrics = [registry.metric(task.name, name) for name in names if name != SECONDS]
        methods = keys["methods"] and _methods(keys["methods"], task, registry)
        cases = _cases(
            keys["data"], keys["grid"] or {}, task, keys["seed"], path, registry, keys["model"]
        )
        for case in cases:
            task.validate(case.source, names)
    return Scenario(
        name=path.stem,
        path=path,
        text=text,
        description=keys["description"],
        task=task,
        seed=keys["seed"],
        replications=1 if task.exact else keys["replications"] or 100,
        metric_names=names,
        metrics=metrics,
        cases=cases,
        methods=methods,
    )


def _parse(path: Path) -> tuple[str, dict[str, Any]]:
    try:
        if path.stat().st_size > MAX_SCENARIO_BYTES:
            raise InputError(f"a scenario file may hold at most {MAX_SCENARIO_BYTES:,} bytes")
        text = path.read_text(encoding="utf-8-sig")
        return text, {"data": {}, **tomllib.loads(text)}
    except OSError as error:
        raise InputError(error.strerror) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line}: TOML must be UTF-8 text; save the file as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"not valid TOML: {error}") from None
    except RecursionError:
        raise InputError("the values are nested too deeply") from None


def _methods(entries: list[Any], task: Task, registry: Registry) -> list[Method]:
    methods: dict[str, Method] = {}
    for number, entry in enumerate(entries, 1):
        with located(f"methods, entry {number}"):
            given = entry if isinstance(entry, dict) else {"name": entry}
            keys = validated(_entry, keywords(_entry), given).values
            method = registry.methods(task.name)[keys["name"]]
            with located("options"):
                method = method.using(keys["label"], **(keys["options"] or {}))
            if methods.setdefault(method.label, method) is not method:
                raise InputError(f"'{method.label}' is listed twice; give each its own label")
    return list(methods.values())


def _cases(
    data: dict[str, Any],
    grid: dict[str, Any],
    task: Task,
    seed: int,
    path: Path,
    registry: Registry,
    model: object,
) -> list[Case]:
    for key, values in grid.items():
        if not isinstance(values, list) or not values:
            raise InputError(f"grid.{key}: should be a list of one value or more, got {values!r}")
        if key in data:
            raise InputError(f"grid.{key}: also set in [data]; keep one of the two")
        if key in COLUMNS:
            raise InputError(f"grid.{key}: that name is taken by a column of the results")
    if (size := math.prod(map(len, grid.values()))) > MAX_CASES:
        raise InputError(f"grid: {size:,} cases, and the limit is {MAX_CASES:,}")
    cases: dict[str, Case] = {}
    for point in itertools.product(*grid.values()):
        axes = dict(zip(grid, point, strict=True))
        case = build_case(data, axes, task, seed, path.parent, registry, model)
        if cases.setdefault(case.key, case) is not case:
            raise InputError(f"grid: the case {case_title(case.axes)} occurs twice")
    return list(cases.values())
