"""What this package registers. Each hook imports its own part, so that start-up is quick."""

lazy import click

import predbench

lazy from . import methods
lazy from .cli import select_command
lazy from .metrics import METRICS
lazy from .models.built_in import MODELS
lazy from .processes.discrete import Binary, Counts
lazy from .processes.linear import Linear
lazy from .processes.subsample import subsample
lazy from .task import SelectorTask


@predbench.hookimpl
def predbench_only_for() -> list[str]:
    return ["selector"]


@predbench.hookimpl
def predbench_tasks() -> list[predbench.Task]:
    return [SelectorTask()]


@predbench.hookimpl
def predbench_methods() -> list[predbench.Method]:
    return predbench.methods_in(methods)


@predbench.hookimpl
def predbench_models() -> list[predbench.Model]:
    return MODELS


@predbench.hookimpl
def predbench_processes() -> list[predbench.Process]:
    return [
        predbench.Process("linear", "selector", Linear),
        predbench.Process("binary", "selector", Binary),
        predbench.Process("counts", "selector", Counts),
        predbench.Process("subsample", "selector", subsample),
    ]


@predbench.hookimpl
def predbench_metrics() -> list[predbench.Metric]:
    return METRICS


@predbench.hookimpl
def predbench_commands() -> list[click.Command]:
    return [select_command]
