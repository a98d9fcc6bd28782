"""Read a scenario file, and expand it into cases."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Ge, Le, MinLen

from ..contracts.axes import axis_text, case_title
from ..contracts.errors import InputError, located, suggestion
from ..contracts.limits import DEFAULT_REPLICATIONS, MAX_CASES, MAX_REPLICATIONS
from ..contracts.method import Method
from ..contracts.statuses import COLUMNS, SECONDS
from ..contracts.task import Metric, Task
from ..contracts.validation import keywords, unquoted, validated
from ..registry.discovery import Registry
from .case import MODEL, Case, build_case
from .grids import flat_grid, points
from .toml_files import read_toml

MAX_SWEPT_METHODS = 1000  # that one entry of `methods` may stand for


@dataclass(frozen=True)
class Scenario:
    name: str
    path: Path
    bundled: bool
    text: str
    description: str
    figure: str  # the kind that the report shows first
    task: Task
    seed: int
    replications: int | None  # None: the default
    metric_names: list[str]
    metrics: list[Metric]  # all but `seconds`
    cases: list[Case]
    methods: list[Method] | None  # None: open to every method of the task
    given_model: str = ""  # the title of a model that the run puts in place of the file's

    def replications_of(self, case: Case) -> int:
        if self.task.exact:
            return 1
        fixed = self.task.fixed_datasets(case.source)
        if fixed is None:
            return self.replications or DEFAULT_REPLICATIONS
        return min(len(fixed), self.replications or len(fixed))


def _file(
    task: str,
    metrics: Annotated[list[str], MinLen(1)],
    data: dict[str, Any] | None = None,
    grid: dict[str, Any] | None = None,
    model: str | dict[str, Any] | None = None,
    seed: Annotated[int, Ge(0)] = 0,
    replications: Annotated[int, Ge(1), Le(MAX_REPLICATIONS)] | None = None,
    methods: Annotated[list[Any], MinLen(1)] | None = None,
    description: str = "",
    figure: str = "",
) -> None:
    """The keys of a scenario file."""


def _entry(
    name: str,
    label: str | None = None,
    options: dict[str, Any] | None = None,
    grid: dict[str, Any] | None = None,
) -> None:
    """The keys of one entry of `methods`."""


def find_scenarios(names: Iterable[str | Path], registry: Registry) -> list[Path]:
    """The files behind bundled names, files and folders. No name means every bundled one."""
    paths = [path for name in names for path in _files_of(name, registry)]
    unique = list({each.resolve(): each for each in paths or registry.scenarios.values()}.values())
    for stem, count in Counter(each.stem for each in unique).items():
        if count > 1:
            both = " and ".join(str(each) for each in unique if each.stem == stem)
            raise InputError(f"{both} would both be the scenario '{stem}'; rename one")
    return unique


def _files_of(name: str | Path, registry: Registry) -> list[Path]:
    path = Path(name)
    if path.is_file():
        return [path]
    if name in registry.scenarios:
        return [registry.scenarios[str(name)]]
    if not path.is_dir():
        hint = suggestion(str(name), registry.scenarios)
        raise InputError(f"{name}: no such file, folder or bundled scenario; {hint}")
    inside = sorted(each for each in path.iterdir() if each.suffix.lower() == ".toml")
    inside = [each for each in inside if each.name != "pyproject.toml" and each.name[0] != "."]
    if not inside:
        raise InputError(f"{path}: the folder holds no .toml file")
    return inside


def read_scenario(
    path: Path,
    registry: Registry,
    is_wanted: Callable[[str], bool] | None = None,
    model: object = None,
) -> Scenario | None:
    """The validated scenario, or None if its task is not wanted.

    A `model` takes the place of those that the file names.
    """
    with located(path):
        text, content = read_toml(path)
        keys = validated(_file, keywords(_file), content).values
        with located("task"):
            task = registry.task(keys["task"])
        if is_wanted and not is_wanted(task.name):
            return None
        if task.exact and keys["replications"] not in (None, 1):
            raise InputError(f"replications: the task '{task.name}' is exact and has none")
        names = list(dict.fromkeys(keys["metrics"]))
        with located("metrics"):
            metrics = [registry.metric(task.name, name) for name in names if name != SECONDS]
        methods = keys["methods"] and _methods(keys["methods"], task, registry)
        grid = flat_grid(keys["grid"] or {})
        if model is not None:
            keys[MODEL] = model
            grid = {key: each for key, each in grid.items() if key.partition(".")[0] != MODEL}
        cases = _cases(keys, grid, task, path.parent, registry)
        for case in cases:
            task.validate(case.source, names)
    given_model = "" if model is None else axis_text(cases[0].model)
    return Scenario(
        name=f"{path.stem} ({given_model})" if given_model else path.stem,
        path=path,
        bundled=any(path == each for each, _ in registry.scenarios.entries.get(path.stem, [])),
        text=text,
        description=keys["description"],
        figure=keys["figure"],
        task=task,
        seed=keys["seed"],
        replications=keys["replications"],
        metric_names=names,
        metrics=metrics,
        cases=cases,
        methods=methods,
        given_model=given_model,
    )


def _methods(entries: list[Any], task: Task, registry: Registry) -> list[Method]:
    methods: dict[str, Method] = {}
    for number, entry in enumerate(entries, 1):
        with located(f"methods, entry {number}"):
            for method in _swept(entry, task, registry):
                if methods.setdefault(method.label, method) is not method:
                    raise InputError(f"'{method.label}' is listed twice; give each its own label")
    return list(methods.values())


def _swept(entry: object, task: Task, registry: Registry) -> Iterable[Method]:
    """A method for each point of the entry's grid of options, with a label made for it."""
    given = entry if isinstance(entry, dict) else {"name": entry}
    keys = validated(_entry, keywords(_entry), given).values
    options = keys["options"] or {}
    grid = keys["grid"] or {}
    for key in grid.keys() & options.keys():
        raise InputError(f"grid.{key}: also set in options; keep one of the two")
    method = registry.methods(task.name)[keys["name"]]
    for point in points(grid, MAX_SWEPT_METHODS, "methods"):
        label = keys["label"] or method.label
        with located("grid" if point else "options"):
            entrant = method.using(label, **options, **point)
        if point:
            swept = unquoted(point, entrant.options)
            label += f"({', '.join(f'{key}={axis_text(each)}' for key, each in swept.items())})"
        yield replace(entrant, label=label)


def _cases(
    keys: dict[str, Any], grid: dict[str, Any], task: Task, folder: Path, registry: Registry
) -> list[Case]:
    for key in grid.keys() & set(COLUMNS):
        raise InputError(f"grid.{key}: that name is taken by a column of the results")
    cases: dict[str, Case] = {}
    for axes in points(grid, MAX_CASES, "cases"):
        data = keys["data"] or {}
        case = build_case(data, axes, task, keys["seed"], folder, registry, keys[MODEL])
        if cases.setdefault(case.key, case) is not case:
            raise InputError(f"grid: the case {case_title(case.axes)} occurs twice")
    return list(cases.values())
