"""Find plugins, and look up what they provide."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pluggy
lazy import click

from ..contracts.errors import InputError, located, one_line, suggestion
from ..contracts.hooks import Hooks
from ..contracts.logs import log
from .catalog import Catalog, Origin
from .entry_points import installed_points
from .plugin_files import is_plugin_file, load_file
lazy from ..contracts.method import Method
lazy from ..contracts.task import Metric, Model, Process, Task
lazy from ..contracts.validation import Validated, keywords, validated


class _Plugin(NamedTuple):
    manager: pluggy.PluginManager
    source: Any  # its distribution, or its file
    title: str
    only_for: list[str]  # the tasks that it serves, if it says
    items: dict[str, list[Any]]  # what each hook has given


class Registry:
    """The installed plugins, and those in `files`. One that fails is reported and left out."""

    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        self.failures: dict[str, str] = {}
        self._plugins: list[_Plugin] = []
        self._methods: dict[str, Catalog[Method]] = {}
        self.files = list(dict.fromkeys(Path(each).resolve() for each in files))
        for point in installed_points():
            self._load(point.load, point.dist, f"{point.name} ({point.value})")
        for path in self.files:
            if not path.is_file() or path.suffix != ".py":
                raise InputError(f"{path}: no such Python file")
            self._load(lambda path=path: load_file(path, self.files), path, str(path))

    def _load(self, load: Any, source: Any, title: str) -> None:
        # One manager each, so that a misspelt hook is laid at the right plugin's door.
        manager = pluggy.PluginManager("predbench")
        manager.add_hookspecs(Hooks)
        try:
            manager.register(load())
            manager.check_pending()
            only_for = _provided(manager, "only_for", str)
        except (Exception, SystemExit) as error:
            self._fail(title, error)
        else:
            self._plugins.append(_Plugin(manager, source, title, only_for, {}))

    def _fail(self, title: str, error: BaseException) -> None:
        self.failures[title] = one_line(error)
        log.warning("warning: the plugin %s failed to load: %s", title, self.failures[title])

    def _collect(self, kind: str, expected: Any, task: str = "") -> list[tuple[Any, Origin]]:
        """With a `task`, the plugins that do not serve it are left alone."""
        found = []
        for plugin in self._plugins:
            if task and plugin.only_for and task not in plugin.only_for:
                continue
            if kind not in plugin.items:
                plugin.items[kind] = self._ask(plugin, kind, expected)
            found += [(item, _origin(plugin.source)) for item in plugin.items[kind]]
        return found

    def _ask(self, plugin: _Plugin, kind: str, expected: Any) -> list[Any]:
        try:
            items = _provided(plugin.manager, kind, expected)
            for item in items:
                if not isinstance(item, expected):
                    raise TypeError(f"predbench_{kind} returned {item!r}, not one of those")
        except (Exception, SystemExit) as error:
            self._fail(plugin.title, error)
            return []
        return items

    def _of_task(self, kind: str, plural: str, expected: type, task: str) -> Catalog[Any]:
        found = self._collect(plural, expected, task)
        return Catalog(kind, ((x.name, x, origin) for x, origin in found if x.task == task))

    def task(self, name: str) -> Task:
        """The task with this `name`, which is quicker to find than all the `tasks`."""
        return self._task_or_none(name) or self.tasks[name]

    def _task_or_none(self, name: str) -> Task | None:
        own = Catalog("task", ((x.name, x, o) for x, o in self._collect("tasks", Task, name)))
        if name not in own:
            return None
        return own[name]

    @cached_property
    def tasks(self) -> Catalog[Task]:
        return Catalog("task", ((x.name, x, o) for x, o in self._collect("tasks", Task)))

    @cached_property
    def scenarios(self) -> Catalog[Path]:
        found = self._collect("scenarios", str | Path)
        return Catalog("scenario", ((Path(x).stem, Path(x), o) for x, o in found))

    @cached_property
    def commands(self) -> Catalog[click.Command]:
        found = self._collect("commands", click.Command)
        return Catalog("command", ((x.name, x, o) for x, o in found))

    def methods(self, task: str) -> Catalog[Method]:
        """Those that compete in `task`, by name."""
        if task not in self._methods:
            entries = []
            for method, origin in self._collect("methods", Method, task):
                if entrant := self.entrant(task, method):
                    entries.append((entrant.name, entrant, origin))
            self._methods[task] = Catalog("method", entries)
        return self._methods[task]

    def entrant(self, task: str, method: Method) -> Method | None:
        """The method as it competes in `task`, if it belongs there or the task adopts it."""
        if method.task == task:
            return method
        found = self._task_or_none(task)
        return found.adopt(method) if found else None

    def models(self, task: str) -> Catalog[Model]:
        """The plugins' models, and those at the top level of the running script or notebook."""
        script = vars(sys.modules["__main__"]).values()
        found = [(each, Origin("__main__")) for each in script if isinstance(each, Model)]
        every = [*self._collect("models", Model, task), *found]
        return Catalog("model", ((x.name, x, origin) for x, origin in every if x.task == task))

    def build_model(self, task: str, model: object) -> tuple[Any, object]:
        """Validate and build a model: a name, a `Model`, or a table with one of those as `kind`.

        Returns what was built, and the name or table that stands for it, without defaults.
        """
        found, (values, chosen) = self.read_model(task, model)
        written = {"kind": found.name, **chosen} if chosen else found.name
        return found.build(**values), written

    def read_model(self, task: str, model: object) -> tuple[Model, Validated]:
        """The model that such a choice names, and its keys."""
        given = dict(model) if isinstance(model, Mapping) else {"kind": model}
        kind = given.pop("kind", "")
        if isinstance(kind, Model):
            found = kind
        elif (known := self.models(task)).entries:
            found = known[str(kind)]
        else:
            raise InputError(f"the task '{task}' has no models, so it cannot run under '{kind}'")
        return found, validated(found.build, keywords(found.build), given)

    def processes(self, task: str) -> Catalog[Process]:
        """The sources of data for `task`, by name."""
        return self._of_task("process", "processes", Process, task)

    def metrics(self, task: str) -> Catalog[Metric]:
        """The scores of `task`, by name."""
        return self._of_task("metric", "metrics", Metric, task)

    def metric(self, task: str, name: str) -> Metric:
        """A metric by the name that a scenario gives it, index included."""
        base, bracket, rest = name.partition("[")
        metric = self.metrics(task)[base]
        if metric.indexed != bool(bracket) or (bracket and not rest.endswith("]")):
            raise InputError(f"write '{name}' as '{base}{'[NAME]' if metric.indexed else ''}'")
        return (
            replace(metric, name=name, score=_Indexed(metric.score, rest[:-1])) if rest else metric
        )

    def methods_named(self, name: str) -> list[Method]:
        """The methods of that name, in any task."""
        catalogs = [self.methods(task) for task in self.tasks]
        if found := [catalog[name] for catalog in catalogs if name in catalog]:
            return found
        known = [each for catalog in catalogs for each in catalog]
        raise InputError(f"unknown method '{name}'; {suggestion(name, known)}")

    def origin(self, method: Method) -> Origin:
        """The package or the file that `method` comes from."""
        for item, origin in self.methods(method.task).entries.get(method.name, []):
            if item.function is method.function:
                return origin
        return Origin(getattr(method.function, "__module__", None) or "__main__")


@dataclass(frozen=True)
class _Indexed:
    score: Any
    key: str

    def __call__(self, fit: Any, data: Any) -> Any:
        return self.score(fit, data, self.key)


def _provided(manager: pluggy.PluginManager, kind: str, expected: type) -> list[Any]:
    hook = getattr(manager.hook, f"predbench_{kind}")
    if hook.get_hookimpls() or kind not in ("methods", "models"):
        return [item for items in hook() for item in items]
    # Without the hook, it is enough to define one in the plugin's own package.
    (plugin,) = manager.get_plugins()
    package = _package(getattr(plugin, "__name__", ""))
    found: list[Any] = [each for each in vars(plugin).values() if isinstance(each, expected)]
    return [each for each in found if _package(_home(each)) == package]


def _home(item: Any) -> str:
    function = getattr(item, "function", None) or item.build
    return getattr(function, "__module__", "")


def _package(module: str) -> str:
    return module if is_plugin_file(module) else module.partition(".")[0]


@cache
def _origin(source: Any) -> Origin:
    if isinstance(source, Path):
        return Origin(source.name, file=source)
    facts = source.metadata
    return Origin(facts["Name"], facts["Version"])


@cache
def _installed() -> Registry:
    return Registry()


def find_method(task: str, method: str | Method, **options: object) -> Method:
    """A method, ready to be called.

    Args:
        task: The name of the task that it must belong to, or be adopted by.
        method: The name of an installed method, or a decorated function.
        **options: The method's options, which are validated.
    """
    registry = _installed()
    found = registry.methods(task)[method] if isinstance(method, str) else method
    entrant = registry.entrant(task, found) if hasattr(found, "task") else None
    if entrant is None:
        raise InputError(f"{found!r} is not a {task}: give a name, or a function under @{task}")
    return entrant.using(**options) if options else entrant


def find_model(task: str, model: object) -> Any:
    """What a model's `build` returns.

    Args:
        task: The name of the task that it belongs to.
        model: A name, a `Model`, or a table with one of those as `kind` and with its keys.
    """
    with located("model"):
        return _installed().build_model(task, model)[0]


def model_keys(task: str, model: object) -> list[str]:
    """The names of a model's keys.

    Args:
        task: The name of the task that it belongs to.
        model: A name, or a `Model`.
    """
    with located("model"):
        found = model if isinstance(model, Model) else _installed().models(task)[str(model)]
    return [each.name for each in keywords(found.build)]
