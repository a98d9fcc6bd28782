"""What a process hands to the selector task for one replication."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy import ndarray

import predbench

from .algebra import held_out
from .algebra.spectrum import Dataset
from .search import Loss, minimise


class TestSet(NamedTuple):
    """Rows to predict: the mean and variance of each response, or its value and variance 0.

    `entropy` is the mean entropy of the responses given their covariates, if it is known.
    """

    X: ndarray
    mean: ndarray
    variance: ndarray | float = 0.0
    entropy: float | None = None


class Units(NamedTuple):
    """The way back from the scaled problem to the data's own units."""

    coefficients: ndarray  # maps a difference of scaled coefficients
    noise_sd: float
    names: Mapping[str, int]


class Sample(Dataset):
    """Data scaled to unit noise and a N(0, I) prior, with what only the metrics may see.

    `beta` is the pseudo-true value. `test` makes the test set, and is called only if it is needed.
    """

    def __init__(
        self,
        X: ndarray,
        y: ndarray,
        beta: ndarray | None = None,
        test: Callable[[], TestSet] | None = None,
        units: Units | None = None,
    ) -> None:
        super().__init__(X, y)
        if self.X.ndim != 2 or self.y.shape != self.X.shape[:1] or not self.X.size:
            raise ValueError(f"X has the shape {self.X.shape} and y {self.y.shape}")
        self._beta, self._test, self.units = beta, test, units
        self._curves: dict[bool, held_out.Curve] = {}
        self._oracles: dict[bool, float] = {}

    @property
    def beta(self) -> ndarray:
        if self._beta is None:
            raise predbench.InputError("this process gives no true coefficients")
        return self._beta

    @cached_property
    def test(self) -> TestSet:
        if self._test is None:
            raise predbench.InputError("this process gives no test set")
        return self._test()

    def place(self, name: str) -> int:
        """Of a coefficient that is given by its name, or by its number from 1."""
        names = self.units.names if self.units else {}
        count = len(names) or self.X.shape[1]
        if name in names:
            return names[name]
        if not name.isdecimal():
            hint = predbench.suggestion(name, names)
            raise predbench.InputError(f"there is no coefficient '{name}'; {hint}")
        if not 1 <= float(name) <= count:
            raise predbench.InputError(f"the model has {count} coefficients, numbered from 1")
        return int(name) - 1

    def test_loss(self, mean_field: bool) -> held_out.Curve:
        if mean_field not in self._curves:
            X, mean, variance, _ = self.test
            self._curves[mean_field] = held_out.log_loss(
                self.spectrum, X, mean, variance, mean_field
            )
        return self._curves[mean_field]

    def best_alpha(self, mean_field: bool = False) -> float:
        """The α with the least log loss on the test set."""
        if mean_field not in self._oracles:
            low, high = self.spectrum.span
            high *= 1 + float(np.einsum("ij,ij->i", self.test.X, self.test.X).max())
            loss = Loss(self.test_loss(mean_field), slopes=True)
            self._oracles[mean_field] = minimise(loss, (low, high))
        return self._oracles[mean_field]
