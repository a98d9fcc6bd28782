"""A process under a working model: what the task draws samples from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..models.working import WorkingModel
from ..sample import Sample, place_of
from ..settings import Settings


class Source(Settings, ABC):
    model: WorkingModel

    @abstractmethod
    def __call__(self, rng: Generator) -> Sample: ...

    @property
    def note(self) -> str:
        """Printed under the case's leaderboard."""
        return ""

    @property
    def lacks_entropy(self) -> str:
        """If it is known that test sets will have none, why."""
        return ""

    def check_coefficients_exist(self) -> None:
        """Raise `InputError` if it is known that there are no pseudo-true coefficients."""

    @abstractmethod
    def names(self) -> Sequence[str]:
        """Of the coefficients."""

    def check_coefficient(self, name: str) -> None:
        """Raise `InputError` if there is none of this name, or with this number."""
        names = self.names()
        place_of(name, names, len(names))


class Recipe(Settings, ABC):
    """What a built-in process builds. Its scaling and its truth depend on the model."""

    @abstractmethod
    def under(self, model: WorkingModel) -> Source: ...


@dataclass(frozen=True)
class PluginSource(Source):
    """Any function that draws a `Sample`."""

    draw: Callable[[Generator], Sample]
    model: WorkingModel

    def __call__(self, rng: Generator) -> Sample:
        sample = self.draw(rng)
        if not isinstance(sample, Sample):
            raise TypeError(f"a selector process must draw a Sample, not {type(sample).__name__}")
        return sample.under(self.model)

    def names(self) -> Sequence[str]:
        sample = self(np.random.default_rng(0))
        return sample.names or [str(j + 1) for j in range(sample.X.shape[1])]

    def check_coefficient(self, name: str) -> None:
        try:
            names = self.names()
        except Exception:  # the run reports a process that fails, with each replication
            return
        place_of(name, names, len(names))
