"""Check methods and models against their task's properties, with Hypothesis."""

import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from hypothesis import HealthCheck, Phase, Verbosity, find, given, settings
from hypothesis import strategies as st

from ..cases.case import Case
from ..contracts.errors import InputError, Skip, located, one_line
from ..contracts.method import Method
from ..contracts.properties import Property
from ..contracts.task import Metric, Model, Task
from ..registry.discovery import Registry
from .copying import copier
from .equality import same_content
from .trials import Example, Trial, properties_of
from .working_models import benchmark_case, benchmark_metrics, ready_models

FURTHER_MODELS = 0.2  # the share of the examples that a method gets under each model but its first
SEEDED = settings(
    derandomize=True,
    database=None,
    deadline=None,
    report_multiple_bugs=False,
    verbosity=Verbosity.quiet,
    phases=(Phase.generate, Phase.shrink),
    suppress_health_check=list(HealthCheck),
)


class Failure(NamedTuple):
    broken: str  # the property's name
    cause: str
    example: str


@dataclass(frozen=True)
class Finding:
    """How one method or model fared."""

    label: str
    properties: int
    failure: Failure | None = None
    declined: bool = False  # every example

    def __str__(self) -> str:
        if self.declined:
            return f"skip  {self.label}: it declined every example, so nothing was checked"
        if self.failure is None:
            return f"ok    {self.label}: {self.properties} properties hold"
        broken, cause, example = self.failure
        lines = f"{cause}\nsmallest failing input:\n{textwrap.indent(example, '  ')}"
        return f"FAIL  {self.label}: {broken}\n{textwrap.indent(lines, ' ' * 6)}"


def check(
    *methods: str | Method | Model, plugins: Sequence[str | Path] = (), examples: int = 30
) -> None:
    """Raise AssertionError, with the smallest failing input, unless all conform.

    Args:
        *methods: Methods and models, or their names. A method is tried under every model that it
            applies to. By default, those of the plugin files or, without any, all.
        plugins: Python files to load as well.
        examples: How many to try for each property.
    """
    __tracebackhide__ = True
    failed = [str(each) for each in findings(methods, Registry(plugins), examples) if each.failure]
    if failed:
        raise AssertionError("\n".join(failed))


def findings(
    asked: Sequence[str | Method | Model], registry: Registry, examples: int
) -> Iterator[Finding]:
    subjects = [subject for each in asked for subject in _named(each, registry)]
    for subject in subjects or _everything(registry):
        if isinstance(subject, Model):
            yield _examine_model(subject, registry, examples)
        else:
            yield _examine_method(subject.using(), registry, examples)


def _named(name: str | Method | Model, registry: Registry) -> Sequence[Method | Model]:
    if not isinstance(name, str):
        return [name]
    models = [model for task in registry.tasks if (model := registry.models(task).get(name))]
    if models and not any(name in registry.methods(task) for task in registry.tasks):
        return models
    return [*registry.methods_named(name), *models]


def _everything(registry: Registry) -> list[Method | Model]:
    """Of the plugin files or, without any, of all plugins."""
    for file in registry.files:
        if str(file) in registry.failures:
            raise InputError(f"{file}: cannot be checked: {registry.failures[str(file)]}")
    subjects: list[Method | Model] = []
    for task in registry.tasks:
        for catalog in (registry.methods(task), registry.models(task)):
            for name in catalog:
                _, origin = catalog.entries[name][0]
                if origin.file or not registry.files:
                    subjects.append(catalog[name])
    if not subjects:
        raise InputError("there is no method or model to check")
    return subjects


def _examine_method(method: Method, registry: Registry, examples: int) -> Finding:
    task = registry.tasks[method.task]
    fresh = copier(method)
    trials: list[Trial] = []

    def new_trial(sources: st.SearchStrategy[object], chooser: st.DataObject) -> Trial:
        trials.append(Trial(method, fresh, task, sources, chooser))
        return trials[-1]

    share = 1.0
    models: Sequence[Model | None] = ready_models(task, registry)
    for model in models or [None]:
        sources, metrics = _material(task, model, registry)
        if model and not task.applies(method, find(sources, lambda _: True, settings=SEEDED)):
            continue
        properties = properties_of(method, task, metrics)
        if failure := _first_failure(properties, examples * share, partial(new_trial, sources)):
            label = method.label
            if model and model.name != task.default_model:
                label += f", under the model {model.name}"
            return Finding(label, len(properties), failure)
        share = FURTHER_MODELS
    if not trials:
        raise InputError(f"'{method.label}' applies to none of the installed models")
    return Finding(method.label, len(properties), declined=not any(x.answered for x in trials))


def _examine_model(model: Model, registry: Registry, examples: int) -> Finding:
    task = registry.tasks[model.task]
    properties = list(task.model_properties())
    if not properties:
        raise InputError(f"the task '{task.name}' declares no properties of models")
    new_example = partial(Example, task, _material(task, model, registry).sources)
    failure = _first_failure(properties, examples, new_example)
    return Finding(f"the model {model.name}", len(properties), failure)


class _Material(NamedTuple):
    sources: st.SearchStrategy[object]
    metrics: Sequence[Metric] = ()  # that are known to apply to them


def _material(task: Task, model: Model | None, registry: Registry) -> _Material:
    if model is None:
        sources = task.examples()
    else:
        with located(f"the model '{model.name}'"):
            sources = task.examples_under(registry.build_model(task.name, model)[0])
    if sources is not None:
        return _Material(sources)
    for benchmark in task.benchmarks.values():
        case = benchmark_case(task, benchmark["data"], registry, model)
        _require_repeatable(task, case)
        return _Material(st.just(case.source), benchmark_metrics(task, benchmark, registry))
    raise InputError(f"the task '{task.name}' declares neither examples nor benchmarks")


def _require_repeatable(task: Task, case: Case) -> None:
    first, second = (task.draw(case.source, np.random.default_rng(0)) for _ in range(2))
    if not same_content(task.inputs(first), task.inputs(second)):
        raise InputError(
            f"the process '{case.process.name}' drew two different datasets from the same `rng`;"
            " it must take all its randomness from that"
        )


def _first_failure(
    properties: Sequence[Property], examples: float, new_example: Callable[[st.DataObject], Example]
) -> Failure | None:
    for each in properties:
        if failure := _falsify(each, max(2, round(examples * each.share)), new_example):
            return failure
    return None


def _falsify(
    claim: Property, examples: int, new_example: Callable[[st.DataObject], Example]
) -> Failure | None:
    failures = []

    @settings(SEEDED, max_examples=examples)
    @given(st.data())
    def attempt(chooser: st.DataObject) -> None:
        example = new_example(chooser)
        try:
            claim.test(example)
        except Skip:
            pass
        except (Exception, SystemExit) as error:
            cause = one_line(error).removeprefix("AssertionError: ")
            failures.append(Failure(claim.name, cause, str(example)))
            raise AssertionError from None

    try:
        with warnings.catch_warnings(action="ignore"):
            attempt()
    except Exception:  # also Hypothesis's complaint about a failure that comes and goes
        if not failures:
            raise
    return failures[-1] if failures else None
