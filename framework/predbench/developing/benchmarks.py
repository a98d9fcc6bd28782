"""asv benchmarks for every installed method and model, generated from the registry."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ..contracts.errors import Skip
from ..contracts.method import Method
from ..contracts.task import Model, Task
from ..registry.catalog import Origin
from ..registry.discovery import Registry
from ..running.evaluation import Evaluator
from .working_models import benchmark_case, benchmark_metrics, ready_models


class _Subject(NamedTuple):
    """What one benchmark class times: a method, or a model with all of its methods."""

    name: str
    origin: Origin
    task: Task
    methods: Sequence[Method]
    models: Sequence[Model | None]  # the first that any of the methods applies to is used
    sizes: Mapping[str, Mapping[str, Any]]

    @property
    def is_model(self) -> bool:
        return self.name != self.methods[0].name


class _Evaluation:
    """Evaluates on data that `setup` draws anew for every sample."""

    subject: _Subject
    registry: Registry
    size: str | None = None

    param_names = ("size",)
    timer = staticmethod(time.process_time)  # the wall clock misses slowdowns on a busy machine
    number = 1
    repeat = (5, 25, 0.3)
    rounds = 1
    warmup_time = 0
    timeout = 600

    def setup(self, size: str) -> None:
        if self.size != size:
            self.evaluator, self.count = _evaluator(self.subject, size, self.registry)
            self.entrants = _willing(self.evaluator)
            self.size = size
        self.replicates = [self.evaluator.draw(1 + i) for i in range(self.count)]

    def time_evaluate(self, size: str) -> None:
        for i, replicate in enumerate(self.replicates):
            for entrant in self.entrants:
                self.evaluator.evaluate(entrant, 1 + i, replicate)

    def peakmem_evaluate(self, size: str) -> None:
        self.time_evaluate(size)


def _evaluator(subject: _Subject, size: str, registry: Registry) -> tuple[Evaluator, int]:
    """With the number of replications to time."""
    task = subject.task
    for model in subject.models:
        sizes = subject.sizes
        if model is not None and model.name != task.default_model:
            sizes = _sizes_under(task, model, registry)
        if size not in sizes:
            continue
        declared = sizes[size]
        case = benchmark_case(task, declared["data"], registry, model)
        if methods := [each for each in subject.methods if task.applies(each, case.source)]:
            metrics = benchmark_metrics(task, declared, registry)
            evaluator = Evaluator(task, case.source, metrics, methods, case.seed)
            return evaluator, declared.get("replications", 1)
    raise NotImplementedError("it does not apply")  # asv's word for a skip


def _willing(evaluator: Evaluator) -> list[int]:
    """The entrants that do not decline. Trying each also imports and compiles what it needs."""
    entrants = []
    for entrant in range(len(evaluator.entrants)):
        with suppress(Skip):
            evaluator.evaluate(entrant, 1, evaluator.draw(1))
            entrants.append(entrant)
    if not entrants:
        raise NotImplementedError("it declines the case")
    return entrants


def _sizes_under(task: Task, model: Model, registry: Registry) -> Mapping[str, Mapping[str, Any]]:
    return task.benchmarks_under(registry.build_model(task.name, model)[0])


def _subjects(task: Task, registry: Registry) -> Iterator[_Subject]:
    methods = registry.methods(task.name).values()
    models = ready_models(task, registry)
    for method in methods:
        origin = registry.origin(method)
        yield _Subject(method.name, origin, task, [method], models or [None], task.benchmarks)
    for model in models:
        _, origin = registry.models(task.name).entries[model.name][0]
        if sizes := _sizes_under(task, model, registry):
            yield _Subject(f"model_{model.name}", origin, task, methods, [model], sizes)


def subjects_by_class(registry: Registry) -> dict[str, _Subject]:
    found: dict[str, _Subject] = {}
    for task in registry.tasks.values():
        for subject in _subjects(task, registry) if task.benchmarks else ():
            name = re.sub(r"\W", "_", f"{task.name}_{subject.name}", flags=re.ASCII)
            while name in found:
                name += "_"
            found[name] = subject
    return found


def method_benchmarks(package: str | None = None) -> dict[str, type]:
    """A benchmark class for each installed method and model.

    Use it as `globals().update(predbench.method_benchmarks())` in a module that asv reads. They are
    classes and not parameters, because asv matches parameters across commits by position. A method
    is timed under the first model that it applies to, and a model with all of its methods.

    Args:
        package: If given, only those of this distribution.
    """
    registry = Registry()
    classes: dict[str, type] = {}
    for name, subject in subjects_by_class(registry).items():
        if package is None or _canonical(subject.origin.package) == _canonical(package):
            members = {"subject": subject, "registry": registry, "params": [[*subject.sizes]]}
            classes[name] = type(name, (_Evaluation,), members)
    if registry.failures and (package is None or not classes):
        raise ImportError("; ".join(f"{name}: {why}" for name, why in registry.failures.items()))
    return classes


def _canonical(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()
