"""The models under which a task is checked and timed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..cases.case import Case, build_case
from ..contracts.statuses import SECONDS
from ..contracts.task import Metric, Model, Task
from ..contracts.validation import keywords
from ..registry.discovery import Registry


def ready_models(task: Task, registry: Registry) -> list[Model]:
    """Those that need no keys, the task's default first."""
    models = [each for each in registry.models(task.name).values() if not _needs_keys(each)]
    return sorted(models, key=lambda each: each.name != task.default_model)


def _needs_keys(model: Model) -> bool:
    return any(each.default is each.empty for each in keywords(model.build))


def benchmark_case(
    task: Task, data: Mapping[str, object], registry: Registry, model: Model | None = None
) -> Case:
    return build_case(data, {}, task, 0, Path(), registry, model)


def benchmark_metrics(task: Task, benchmark: Mapping[str, Any], registry: Registry) -> list[Metric]:
    names = [name for name in benchmark.get("metrics", ()) if name != SECONDS]
    return [registry.metric(task.name, name) for name in names]
