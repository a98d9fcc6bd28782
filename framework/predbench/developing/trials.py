"""The examples of a conformance check, and the properties that hold in every task."""

import copy
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial

import numpy as np
from hypothesis import strategies as st

from ..contracts.errors import Skip, one_line
from ..contracts.method import Method
from ..contracts.properties import Property
from ..contracts.task import Bounded, Metric, Task
from ..running.replicate import named_inputs, own_copies
from .equality import same_content

SEEDS = st.integers(0, 999)
MOST_SHOWN = 60  # entries of an array


class Example:
    """A dataset, with a way to draw further values."""

    def __init__(self, task: Task, sources: st.SearchStrategy[object], chooser: st.DataObject):
        self.task = task
        self.sources = sources
        self._chooser = chooser
        self.source = chooser.draw(sources)
        self.seed = chooser.draw(SEEDS)
        self.data = self.replicate(0, self.source)
        self._shown = named_inputs(task, copy.deepcopy(task.inputs(self.data)))

    def __str__(self) -> str:
        return "\n".join(f"{name} = {_text(value)}" for name, value in self._shown.items())

    def draw[T](self, label: str, strategy: st.SearchStrategy[T]) -> T:
        value = self._shown[label] = self._chooser.draw(strategy)
        return value

    def replicate(self, number: int, source: object) -> object:
        data = self.task.draw(source, np.random.default_rng([self.seed, number]))
        for each in self.task.inputs(data):
            if isinstance(each, np.ndarray):
                each.flags.writeable = False
        return data

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


class Trial(Example):
    """A method on that dataset. `fresh` gives a copy of it that has never been called."""

    def __init__(
        self,
        method: Method,
        fresh: Callable[[], Method],
        task: Task,
        sources: st.SearchStrategy[object],
        chooser: st.DataObject,
    ) -> None:
        super().__init__(task, sources, chooser)
        self.method = method
        self.fresh = fresh
        self.answered = False  # until a call is not declined

    def call(self, method: Method, data: object, inputs: tuple[object, ...]) -> object:
        return method.apply_one(self.task.arguments(method, data, inputs), self.rng())

    def accept(self, output: object, data: object) -> object:
        fit = self.task.accept(self.task.finish(output, data), data, self.method)
        self.answered = True
        return fit

    def fit_of(self, method: Method, data: object) -> object:
        return self.accept(self.call(method, data, own_copies(self.task.inputs(data))), data)

    def output(self) -> object:
        return self.call(self.method, self.data, own_copies(self.task.inputs(self.data)))

    @cached_property
    def fit(self) -> object:
        return self.fit_of(self.method, self.data)

    def require_same(self, first: object, second: object, cause: str) -> None:
        one = self.task.signature(first)
        other = self.task.signature(second)
        assert same_content(one, other), f"{cause}: {_text(one, 4)} and then {_text(other, 4)}"


def _leaves_inputs(trial: Trial) -> None:
    inputs = trial.task.inputs(trial.data)
    writable = copy.deepcopy(inputs)
    with suppress(Exception):  # for the next property to report
        trial.call(trial.fresh(), trial.data, writable)
    for before, after in zip(inputs, writable, strict=True):
        if isinstance(before, np.ndarray | list | dict) or hasattr(before, "equals"):
            assert same_content(before, after), "it wrote to its inputs"


def _valid(metrics: Sequence[Metric], trial: Trial) -> None:
    fit = trial.fit
    for metric in metrics:
        try:
            score = metric.score(fit, trial.data)
            float(score[0] if isinstance(score, Bounded) else score)
        except Skip:
            raise
        except Exception as error:
            cause = f"the metric {metric.name} cannot score {_text(fit, 4)}: {one_line(error)}"
            raise AssertionError(cause) from None


def _only_rng(trial: Trial) -> None:
    first = trial.fit_of(trial.fresh(), trial.data)
    second = trial.fit_of(trial.fresh(), trial.data)
    trial.require_same(first, second, "the same data and rng gave")


def _stateless(trial: Trial) -> None:
    expected = trial.fit_of(trial.fresh(), trial.data)
    used = trial.fresh()
    for source in (trial.source, trial.draw("the source of an earlier call", trial.sources)):
        with suppress(Skip):
            trial.fit_of(used, trial.replicate(1, source))
    for _ in range(2):
        found = trial.fit_of(used, trial.data)
        trial.require_same(expected, found, "earlier calls changed the result")


def _batch_free(trial: Trial) -> None:
    size = trial.draw("batch size", st.integers(2, 6))
    batch = [trial.replicate(i, trial.source) for i in range(size)]
    inputs = [trial.task.inputs(data) for data in batch]
    outputs = trial.method.apply_many(inputs, [trial.rng() for _ in batch])
    for data, output in zip(batch, outputs, strict=True):
        alone = trial.fit_of(trial.method, data)
        trial.require_same(alone, trial.accept(output, data), "alone and in a batch it gave")


def properties_of(method: Method, task: Task, metrics: Sequence[Metric]) -> list[Property]:
    """In order: each takes the earlier ones for granted. A valid result suits the `metrics`."""
    properties = [
        Property("leaves its inputs alone", _leaves_inputs),
        Property("returns a valid result", partial(_valid, metrics)),
        Property("takes all its randomness from rng", _only_rng, 0.5),
        Property("keeps no state between calls", _stateless, 0.3),
    ]
    if method.batched:
        properties.append(Property("does not depend on the batch", _batch_free))
    return [*properties, *task.properties()]


def _text(value: object, most: int = MOST_SHOWN) -> str:
    if isinstance(value, np.ndarray) and value.size <= most:
        return repr(value.tolist())
    with np.printoptions(precision=6, threshold=most, edgeitems=2):
        return repr(value)
