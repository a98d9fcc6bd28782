"""asv benchmarks for every installed method, generated from the registry."""

from __future__ import annotations

import re
import time
from pathlib import Path
from typing import Any

from ..cases.case import Case, build_case
from ..contracts.errors import Skip
from ..contracts.method import Method
from ..contracts.statuses import SECONDS
from ..contracts.task import Task
from ..registry.discovery import Registry
from ..running.evaluation import Evaluator


def benchmark_case(task: Task, size: str, registry: Registry) -> Case:
    return build_case(task.benchmarks[size]["data"], {}, task, 0, Path(), registry)


class _Evaluation:
    """Evaluates one method on data that `setup` draws anew for every sample."""

    task: Task
    method: Method
    registry: Registry

    param_names = ("size",)
    timer = staticmethod(time.process_time)  # the wall clock misses slowdowns on a busy machine
    number = 1
    repeat = (5, 25, 0.3)
    rounds = 1
    warmup_time = 0
    timeout = 600

    def setup(self, size: str) -> None:
        if getattr(self, "size", None) != size:
            case, declared = (
                benchmark_case(self.task, size, self.registry),
                self.task.benchmarks[size],
            )
            names = [name for name in declared["metrics"] if name != SECONDS]
            metrics = [self.registry.metric(self.task.name, name) for name in names]
            self.evaluator = Evaluator(self.task, case.source, metrics, [self.method], case.seed)
            self.size, self.count = size, declared.get("replications", 1)
            try:
                self.evaluator.evaluate(0, 1, self.evaluator.draw(1))  # imports and compiles
            except Skip as reason:
                raise NotImplementedError(reason) from None  # asv's word for it
        self.replicates = [self.evaluator.draw(1 + i) for i in range(self.count)]

    def time_evaluate(self, size: str) -> None:
        for i, replicate in enumerate(self.replicates):
            self.evaluator.evaluate(0, 1 + i, replicate)

    def peakmem_evaluate(self, size: str) -> None:
        self.time_evaluate(size)


def method_benchmarks(package: str | None = None) -> dict[str, type]:
    """A benchmark class for each installed method, or for each of one distribution's.

    Use it as `globals().update(predbench.method_benchmarks())` in a module that asv reads. Methods
    are classes and not parameters, because asv matches parameters across commits by position.
    """
    registry, classes = Registry(), {}
    for task in registry.tasks.values():
        for method in registry.methods(task.name).values() if task.benchmarks else ():
            if package is None or _canonical(registry.origin(method).package) == _canonical(
                package
            ):
                name = re.sub(r"\W", "_", f"{task.name}_{method.name}", flags=re.ASCII)
                while name in classes:
                    name += "_"
                members: dict[str, Any] = {"task": task, "method": method, "registry": registry}
                members["params"] = [list(task.benchmarks)]
                classes[name] = type(name, (_Evaluation,), members)
    if registry.failures and (package is None or not classes):
        raise ImportError("; ".join(f"{name}: {why}" for name, why in registry.failures.items()))
    return classes


def _canonical(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()
