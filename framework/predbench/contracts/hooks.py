"""The hooks that a plugin may implement. Each returns a list and does nothing else."""

from importlib import import_module
from types import ModuleType
lazy import pkgutil
lazy from pathlib import Path

import pluggy
lazy import click

lazy from .method import Method
lazy from .task import Metric, Model, Process, Task

hookspec = pluggy.HookspecMarker("predbench")
hookimpl = pluggy.HookimplMarker("predbench")


class Hooks:
    @hookspec
    def predbench_only_for(self) -> list[str]:
        """The names of all the tasks that it serves. Runs of other tasks then import none of it."""
        raise NotImplementedError

    @hookspec
    def predbench_tasks(self) -> list[Task]:
        """Kinds of problem."""
        raise NotImplementedError

    @hookspec
    def predbench_methods(self) -> list[Method]:
        """Competitors."""
        raise NotImplementedError

    @hookspec
    def predbench_processes(self) -> list[Process]:
        """Sources of data, which scenarios name in `data.process`."""
        raise NotImplementedError

    @hookspec
    def predbench_models(self) -> list[Model]:
        """Working models, which scenarios name in `model`."""
        raise NotImplementedError

    @hookspec
    def predbench_metrics(self) -> list[Metric]:
        """Scores, which scenarios name in `metrics`."""
        raise NotImplementedError

    @hookspec
    def predbench_scenarios(self) -> list[Path]:
        """Scenario files, which are then run by name."""
        raise NotImplementedError

    @hookspec
    def predbench_commands(self) -> list[click.Command]:
        """A task's sub-commands. `predbench --help` calls this, so import little."""
        raise NotImplementedError


def methods_in(module: ModuleType) -> list[Method]:
    """Every method at the top level of a module, or of a package's modules."""
    parts = pkgutil.iter_modules(getattr(module, "__path__", []), f"{module.__name__}.")
    modules = [module, *(import_module(part.name) for part in parts)]
    found = (value for each in modules for value in vars(each).values())
    return list(dict.fromkeys(value for value in found if isinstance(value, Method)))
