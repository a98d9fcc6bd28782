"""A property that `predbench check` tries on a method or a model."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

lazy from hypothesis.strategies import SearchStrategy
lazy from numpy.random import Generator

lazy from .method import Method


class Example(Protocol):
    """One dataset, as the task drew it."""

    data: Any

    def rng(self) -> Generator:
        """A new generator, in the same state every time."""

    def draw[T](self, label: str, strategy: SearchStrategy[T]) -> T:
        """A further value, which is printed under `label` with a failure."""


class Trial(Example, Protocol):
    """A method on that dataset."""

    method: Method

    @property
    def fit(self) -> Any:
        """What the task made of the method's output."""

    def output(self) -> Any:
        """Call the method, and return what it returns."""


class Property(NamedTuple):
    """Something that holds for every sound method, or model, of a task.

    Attributes:
        name: What a sound one does, such as "returns a valid result".
        test: Takes a `Trial`, or for a model an `Example`, and raises, as by `assert`, where the
            property fails.
        share: Of the usual number of examples. A costly property asks for fewer.
    """

    name: str
    test: Callable[[Any], None]
    share: float = 1.0
