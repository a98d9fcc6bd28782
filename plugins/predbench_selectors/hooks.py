"""What this package registers. Each hook imports its own part, so that start-up is quick."""

from __future__ import annotations

from typing import TYPE_CHECKING

import predbench

if TYPE_CHECKING:
    import click


@predbench.hookimpl
def predbench_only_for() -> list[str]:
    return ["selector"]


@predbench.hookimpl
def predbench_tasks() -> list[predbench.Task]:
    from .task import SelectorTask

    return [SelectorTask()]


@predbench.hookimpl
def predbench_methods() -> list[predbench.Method]:
    from . import methods

    return predbench.methods_in(methods)


@predbench.hookimpl
def predbench_models() -> list[predbench.Model]:
    from .models.built_in import MODELS

    return MODELS


@predbench.hookimpl
def predbench_processes() -> list[predbench.Process]:
    from .processes.discrete import Binary, Counts
    from .processes.linear import Linear
    from .processes.subsample import subsample

    return [
        predbench.Process("linear", "selector", Linear),
        predbench.Process("binary", "selector", Binary),
        predbench.Process("counts", "selector", Counts),
        predbench.Process("subsample", "selector", subsample),
    ]


@predbench.hookimpl
def predbench_metrics() -> list[predbench.Metric]:
    from .metrics import METRICS

    return METRICS


@predbench.hookimpl
def predbench_commands() -> list[click.Command]:
    from .cli import select_command

    return [select_command]
