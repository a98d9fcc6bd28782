"""What a task is, with the processes, models and metrics that belong to one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

lazy from hypothesis.strategies import SearchStrategy
lazy from matplotlib.figure import Figure
lazy from numpy.random import Generator

lazy from .claims import Claim, RunScenarios
lazy from .method import Method
lazy from .properties import Property
lazy from .results import Direction, ScenarioResult
lazy from .style import Style
lazy from .tables import Table


class Bounded(NamedTuple):
    """An exact task's score with an estimate of its absolute numerical error."""

    value: float
    error: float


@dataclass(frozen=True)
class Metric:
    """A score of one evaluation.

    Attributes:
        name: What scenarios call it.
        task: The name of its task.
        score: `score(fit, data)`, NaN where it is undefined. The first line of its docstring is
            shown in lists and reports. A fit's metrics all get the same two objects.
        direction: Which way is better: `lower`, `higher`, `target` or `descriptive`.
        target: The best mean, if the direction is `target`.
        ends: Two values that are results of their own. The metric is then summarised by their
            shares and by quantiles of the rest, and never by a mean.
        indexed: Whether scenarios write `name[index]`. The score then gets the index, as text, as
            a third argument.
    """

    name: str
    task: str
    score: Callable[..., float | Bounded]
    direction: Direction = "lower"
    target: float | None = None
    ends: tuple[float, float] | None = None
    indexed: bool = False

    def __post_init__(self) -> None:
        if self.direction not in ("lower", "higher", "target", "descriptive"):
            raise ValueError(f"metric '{self.name}': unknown direction {self.direction!r}")
        if (self.direction == "target") != (self.target is not None):
            raise ValueError(f"metric '{self.name}': direction 'target' and a target go together")


@dataclass(frozen=True)
class Process:
    """A source of data.

    Attributes:
        name: What scenarios call it, in `data.process`.
        task: The name of its task.
        build: Its keyword arguments are the keys of a scenario's `[data]`, and are validated
            against their annotations. One annotated `Path` is a file beside the scenario. What it
            returns is the *source* that `Task.draw` gets.
    """

    name: str
    task: str
    build: Callable[..., Any]


@dataclass(frozen=True)
class Model:
    """A working model, under which a task's methods are run. It never changes the datasets.

    Attributes:
        name: What scenarios call it, in `model`.
        task: The name of its task.
        build: Its keyword arguments are the keys, other than `kind`, of a scenario's `model` table,
            and are validated against their annotations. What it returns goes to `Task.under`.
    """

    name: str
    task: str
    build: Callable[..., Any]


class Task:
    """A kind of problem. Only `name` is required; the other members have working defaults.

    One evaluation goes through its methods in this order, and their arguments have these names:

        source: What a process built from a case's `[data]`, put `under` the case's model.
        data: One replication, with its truth, which `draw` makes from the source and its `rng`.
        inputs: The part of the data that a `method` sees.
        output: What the method returned, after `finish`.
        fit: What `accept` made of that, and what the `metrics` score.

    `scenario` is a scenario's results, `style` gives each method its look in figures, and `run`
    runs scenarios by name.
    """

    name: ClassVar[str]
    exact: ClassVar[bool] = False
    """One evaluation with an error bound for each case, in place of replications."""
    default_model: ClassVar[str | None] = None
    """The model of a scenario that names none. None, if the task has no models."""
    input_names: ClassVar[Sequence[str]] = ()
    """What `replay` calls a method's inputs when it saves them."""
    benchmarks: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """For each size that asv times: `metrics`, `data` and, optionally, `replications`."""
    templates: ClassVar[Mapping[str, str]] = {}
    """For `predbench new`: the text of a `method`, of a `scenario` and of a `model`."""

    def under(self, source: Any, model: Any) -> Any:
        """The source that draws the same datasets, to be fitted under a model that was built."""
        return source

    def adopt(self, method: Method) -> Method | None:
        """A method of another task, as one that competes in this task too."""
        return None

    def applies(self, method: Method, source: Any) -> bool:
        """False leaves a method off this case's leaderboard, at no cost to its standing."""
        return True

    def validate(self, source: Any, metrics: Sequence[str]) -> None:
        """Raise `InputError` if a case cannot give these metrics."""

    def describe(self, source: Any) -> str:
        """A note on a case that is stored with it, and printed under its leaderboard."""
        return ""

    def fixed_datasets(self, source: Any) -> Sequence[Any] | None:
        """Datasets that are given and not drawn, such as a file's groups: one a replication."""
        return None

    def draw(self, source: Any, rng: Generator) -> Any:
        """One replication's data, with its truth."""
        return source(rng)

    def inputs(self, data: Any) -> tuple[Any, ...]:
        """The part of the data that a method sees: arrays read-only, and the rest as copies."""
        return (data,)

    def arguments(self, method: Method, data: Any, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
        """The inputs in the form that this method takes them, for tasks with several forms."""
        return inputs

    def finish(self, output: Any, data: Any) -> Any:
        """Work done on the method's behalf, which counts towards its time."""
        return output

    def accept(self, output: Any, data: Any, method: Method) -> Any:
        """Raise `Invalid`, or return the fit that metrics score."""
        return output

    def detail(self, fit: Any, data: Any) -> Mapping[str, Any] | None:
        """JSON-like facts for figures, stored for each case's first replication."""
        return None

    def reference_label(self, metrics: Sequence[str]) -> str | None:
        """The name of a line that is drawn beside these metrics and does not compete."""
        return None

    def reference(self, data: Any, metrics: Sequence[Metric]) -> Sequence[float | Bounded]:
        """That line's value for each metric, NaN where it has none. It may use the truth."""
        raise NotImplementedError

    def examples(self) -> SearchStrategy[Any] | None:
        """Sources of data for conformance checks. By default they use the first benchmark's."""
        return None

    def examples_under(self, model: Any) -> SearchStrategy[Any] | None:
        """The same, for a task with models: sources that are under this one already."""
        examples = self.examples()
        return None if examples is None else examples.map(lambda each: self.under(each, model))

    def benchmarks_under(self, model: Any) -> Mapping[str, Mapping[str, Any]]:
        """As `benchmarks`, for timing a model with all the methods that apply to it."""
        return self.benchmarks

    def signature(self, fit: Any) -> Any:
        """Numbers that tell whether two fits are the same."""
        return fit

    def properties(self) -> Iterable[Property]:
        """Conformance properties beyond those that hold in every task."""
        return ()

    def model_properties(self) -> Iterable[Property]:
        """What holds for every sound model. Each test gets an `Example` under the model."""
        return ()

    def tables(self, scenario: ScenarioResult) -> Iterable[Table]:
        """Further tables for a scenario's section of the report."""
        return ()

    def figures(self, scenario: ScenarioResult, style: Style) -> Iterable[tuple[str, str, Figure]]:
        """Further figures for that section, each with a file name and a caption."""
        return ()

    def claims(self, run: RunScenarios) -> Iterable[Claim]:
        """Published claims beside our values."""
        return ()
