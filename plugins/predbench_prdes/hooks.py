"""What this package registers. Each hook imports its own part, so that start-up is quick."""

lazy import click

import predbench

lazy from . import methods, metrics
lazy from .cli import predict_command
lazy from .learning import methods as adaptive_methods
lazy from .learning import metrics as adaptive_metrics
lazy from .learning.processes.baseball import baseball
lazy from .learning.processes.births import births
lazy from .learning.processes.means import Means
lazy from .learning.processes.past_future import past_future
lazy from .learning.task import AdaptiveTask
lazy from .processes import PROCESSES
lazy from .task import PrdeTask


@predbench.hookimpl
def predbench_only_for() -> list[str]:
    return ["prde", "adaptive"]


@predbench.hookimpl
def predbench_processes() -> list[predbench.Process]:
    return [
        *PROCESSES,
        predbench.Process("means", "adaptive", Means),
        predbench.Process("births", "adaptive", births),
        predbench.Process("baseball", "adaptive", baseball),
        predbench.Process("past-future", "adaptive", past_future),
    ]


@predbench.hookimpl
def predbench_metrics() -> list[predbench.Metric]:
    return [*metrics.METRICS, *adaptive_metrics.METRICS]


@predbench.hookimpl
def predbench_tasks() -> list[predbench.Task]:
    return [PrdeTask(), AdaptiveTask()]


@predbench.hookimpl
def predbench_methods() -> list[predbench.Method]:
    return [*predbench.methods_in(methods), *predbench.methods_in(adaptive_methods)]


@predbench.hookimpl
def predbench_commands() -> list[click.Command]:
    return [predict_command]
