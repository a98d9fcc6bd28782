"""Check a method against its task's properties, with Hypothesis."""

from __future__ import annotations

import copy
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis import strategies as st

from ..contracts.errors import InputError, Skip, one_line
from ..contracts.method import Method
from ..contracts.properties import Property
from ..contracts.task import Task
from ..registry.discovery import Registry
from .benchmarks import benchmark_case
from .copying import copier


class Trial:
    """One example: a method, a dataset, and a way to draw further values."""

    def __init__(
        self, task: Task, method: Method, fresh: Callable[[], Method], chooser: Any
    ) -> None:
        self.task, self.method, self.fresh, self._chooser = task, method, fresh, chooser
        self.shown: dict[str, Any] = {}

    def start(self, sources: st.SearchStrategy[Any]) -> None:
        self.sources = sources
        self.source = self._chooser.draw(sources)
        self.seed = self._chooser.draw(st.integers(0, 999))
        self.data = self.replicate(0)
        inputs = self.task.inputs(self.data)
        names = self.task.input_names or [f"input {i + 1}" for i in range(len(inputs))]
        self.shown.update(zip(names, copy.deepcopy(inputs), strict=True))

    def draw(self, label: str, strategy: st.SearchStrategy[Any]) -> Any:
        """A further value, which is printed with a failure."""
        self.shown[label] = self._chooser.draw(strategy)
        return self.shown[label]

    def replicate(self, number: int, source: Any = None) -> Any:
        data = self.task.draw(source or self.source, np.random.default_rng([self.seed, number]))
        for each in self.task.inputs(data):
            if isinstance(each, np.ndarray):
                each.flags.writeable = False
        return data

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def accept(self, output: Any, data: Any) -> Any:
        return self.task.accept(self.task.finish(output, data), data, self.method)

    def fit_of(self, method: Method, data: Any) -> Any:
        return self.accept(self._call(method, data), data)

    def output(self) -> Any:
        return self._call(self.method, self.data)

    def _call(self, method: Method, data: Any) -> Any:
        arguments = self.task.arguments(method, data, self.task.inputs(data))
        return method.apply_one(arguments, self.rng())

    @cached_property
    def fit(self) -> Any:
        return self.fit_of(self.method, self.data)

    def require_same(self, first: Any, second: Any, cause: str) -> None:
        one, other = self.task.signature(first), self.task.signature(second)
        assert _equal(one, other), f"{cause}: {_shown(one, 4)} and then {_shown(other, 4)}"


def _leaves_inputs(trial: Trial) -> None:
    inputs = trial.task.inputs(trial.data)
    writable = copy.deepcopy(inputs)
    with suppress(Exception):  # for the next property to report
        method = trial.fresh()
        method.apply_one(trial.task.arguments(method, trial.data, writable), trial.rng())
    arrays = [
        pair
        for pair in zip(inputs, writable, strict=True)
        if isinstance(pair[0], np.ndarray | list | dict)
    ]
    assert all(_equal(*pair) for pair in arrays), "it wrote to its inputs"


def _valid(trial: Trial) -> None:
    _ = trial.fit


def _only_rng(trial: Trial) -> None:
    first, second = (trial.fit_of(trial.fresh(), trial.data) for _ in range(2))
    trial.require_same(first, second, "the same data and rng gave")


def _stateless(trial: Trial) -> None:
    expected = trial.fit_of(trial.fresh(), trial.data)
    used = trial.fresh()
    for source in (None, trial.draw("the source of an earlier call", trial.sources)):
        with suppress(Skip):
            trial.fit_of(used, trial.replicate(1, source))
    for _ in range(2):
        trial.require_same(
            expected, trial.fit_of(used, trial.data), "earlier calls changed the result"
        )


def _batch_free(trial: Trial) -> None:
    batch = [trial.replicate(i) for i in range(trial.draw("batch size", st.integers(2, 6)))]
    inputs = [trial.task.inputs(data) for data in batch]
    outputs = trial.method.apply_many(inputs, [trial.rng() for _ in batch])
    for data, output in zip(batch, outputs, strict=True):
        alone = trial.fit_of(trial.method, data)
        trial.require_same(alone, trial.accept(output, data), "alone and in a batch it gave")


UNIVERSAL = (
    Property("leaves its inputs alone", _leaves_inputs),
    Property("returns a valid result", _valid),
    Property("takes all its randomness from rng", _only_rng, 0.5),
    Property("keeps no state between calls", _stateless, 0.3),
)
BATCHED = Property("does not depend on the batch", _batch_free)


@dataclass
class Finding:
    """How one method fared. `cause` is empty if it passed."""

    method: Method
    passed: int
    broken: str = ""
    cause: str = ""
    example: str = ""

    def __str__(self) -> str:
        if not self.cause:
            return f"ok    {self.method.label}: {self.passed} properties hold"
        lines = f"{self.cause}\nsmallest failing input:\n{textwrap.indent(self.example, '  ')}"
        return f"FAIL  {self.method.label}: {self.broken}\n{textwrap.indent(lines, ' ' * 6)}"


def check(*methods: str | Method, plugins: Sequence[str | Path] = (), examples: int = 30) -> None:
    """Raise AssertionError, with the smallest failing input, unless the methods conform."""
    __tracebackhide__ = True
    if failed := [
        str(each) for each in findings(methods, Registry(plugins), examples) if each.cause
    ]:
        raise AssertionError("\n".join(failed))


def findings(asked: Sequence[str | Method], registry: Registry, examples: int) -> Iterator[Finding]:
    methods = [
        m for x in asked for m in ([x] if isinstance(x, Method) else registry.methods_named(x))
    ]
    if not asked:
        methods = [method for task in registry.tasks for method in registry.methods(task).values()]
        methods = [each for each in methods if registry.origin(each).file or not registry.files]
        for file in registry.files:
            if str(file) in registry.failures:
                raise InputError(f"{file}: cannot be checked: {registry.failures[str(file)]}")
    if not methods:
        raise InputError("there is no method to check")
    for method in methods:
        yield _examine(method.using(), registry, examples)


def _examine(method: Method, registry: Registry, examples: int) -> Finding:
    """Stops at the first broken property, since the later ones take it for granted."""
    task = registry.tasks[method.task]
    sources = task.examples()
    if sources is None:
        if not task.benchmarks:
            raise InputError(f"the task '{task.name}' declares neither examples nor benchmarks")
        sources = st.just(benchmark_case(task, next(iter(task.benchmarks)), registry).source)
    fresh = copier(method)
    properties = [*UNIVERSAL, *[BATCHED] * method.batched, *task.properties()]
    for passed, each in enumerate(properties):
        count = max(2, round(examples * each.share))
        if failure := _falsify(each, count, sources, lambda x: Trial(task, method, fresh, x)):
            return Finding(method, passed, each.name, *failure)
    return Finding(method, len(properties))


def _falsify(
    prop: Property, examples: int, sources: Any, new_trial: Callable[[Any], Trial]
) -> tuple[str, str] | None:
    failures = []

    @settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        verbosity=Verbosity.quiet,
        phases=(Phase.generate, Phase.shrink),
        suppress_health_check=list(HealthCheck),
    )
    @given(st.data())
    def attempt(chooser: Any) -> None:
        trial = new_trial(chooser)
        trial.start(sources)
        try:
            prop.test(trial)
        except Skip:
            pass
        except (Exception, SystemExit) as error:
            cause = one_line(error).removeprefix("AssertionError: ")
            failures.append(
                (cause, "\n".join(f"{k} = {_shown(v)}" for k, v in trial.shown.items()))
            )
            raise AssertionError from None

    try:
        with warnings.catch_warnings(action="ignore"):
            attempt()
    except Exception:  # also Hypothesis's complaint about a failure that comes and goes
        if not failures:
            raise
    return failures[-1] if failures else None


def _equal(first: Any, second: Any) -> bool:
    try:
        np.testing.assert_equal(first, second)
    except AssertionError:
        return False
    return True


def _shown(value: Any, most: int = 60) -> str:
    with np.printoptions(precision=6, threshold=most, edgeitems=2):
        return repr(
            value.tolist() if isinstance(value, np.ndarray) and value.size <= most else value
        )
