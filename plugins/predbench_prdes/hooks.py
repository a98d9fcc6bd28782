"""What this package registers. Each hook imports its own part, so that start-up is quick."""

from __future__ import annotations

from typing import TYPE_CHECKING

import predbench

if TYPE_CHECKING:
    import click


@predbench.hookimpl
def predbench_only_for() -> list[str]:
    return ["prde", "adaptive"]


@predbench.hookimpl
def predbench_processes() -> list[predbench.Process]:
    from .learning.processes.baseball import baseball
    from .learning.processes.births import births
    from .learning.processes.means import Means
    from .learning.processes.past_future import past_future
    from .processes import PROCESSES

    return [
        *PROCESSES,
        predbench.Process("means", "adaptive", Means),
        predbench.Process("births", "adaptive", births),
        predbench.Process("baseball", "adaptive", baseball),
        predbench.Process("past-future", "adaptive", past_future),
    ]


@predbench.hookimpl
def predbench_metrics() -> list[predbench.Metric]:
    from . import metrics
    from .learning import metrics as adaptive_metrics

    return [*metrics.METRICS, *adaptive_metrics.METRICS]


@predbench.hookimpl
def predbench_tasks() -> list[predbench.Task]:
    from .learning.task import AdaptiveTask
    from .task import PrdeTask

    return [PrdeTask(), AdaptiveTask()]


@predbench.hookimpl
def predbench_methods() -> list[predbench.Method]:
    from . import methods
    from .learning import methods as adaptive_methods

    return [*predbench.methods_in(methods), *predbench.methods_in(adaptive_methods)]


@predbench.hookimpl
def predbench_commands() -> list[click.Command]:
    from .cli import predict_command

    return [predict_command]
