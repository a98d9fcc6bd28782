"""What this package registers. Each hook imports its own part, so that start-up is quick."""

from __future__ import annotations

import predbench


@predbench.hookimpl
def predbench_processes() -> list[predbench.Process]:
    from .processes import PROCESSES

    return PROCESSES


@predbench.hookimpl
def predbench_metrics() -> list[predbench.Metric]:
    from .metrics import METRICS

    return METRICS


@predbench.hookimpl
def predbench_tasks() -> list[predbench.Task]:
    from .task import PrdeTask

    return [PrdeTask()]


@predbench.hookimpl
def predbench_methods() -> list[predbench.Method]:
    from . import methods

    return predbench.methods_in(methods)
