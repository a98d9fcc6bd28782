"""What a process hands to the selector task for one replication."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Self

import numpy as np
from numpy import ndarray

from predbench import InputError, suggestion

from .columns import AsGiven
from .laws import TestSet
from .models.fits import Rows, TestLoss
from .models.gaussian.known_variance import KnownVariance
from .models.working import WorkingModel
from .posterior import Posterior
from .regression import Regression, frozen
from .scaling import Scaling

KNOWN_VARIANCE = KnownVariance()
Truth = ndarray | Callable[[], ndarray] | None


class Sample(Regression):
    """A dataset in its own units, with what only metrics may see.

    Args:
        X: The design, with a row for each observation.
        y: The responses.
        beta: The pseudo-true coefficients, or a function that gives them if they are needed.
        test: A function that makes the `TestSet`, if it is needed.
        offset: A known part of each linear predictor.
        names: Of the coefficients.
        scaling: For the built-in processes. By default the noise variance is 1, and the prior is
            N(0, I).
    """

    def __init__(
        self,
        X: ndarray,
        y: ndarray,
        beta: Truth = None,
        test: Callable[[], TestSet] | None = None,
        *,
        offset: ndarray | None = None,
        names: Sequence[str] = (),
        scaling: Scaling | None = None,
    ) -> None:
        self.X = frozen(X)
        self.y = frozen(y)
        self.offset = None if offset is None else frozen(offset)
        if self.X.ndim != 2 or self.y.shape != self.X.shape[:1] or not self.X.size:
            raise ValueError(f"X has the shape {self.X.shape} and y {self.y.shape}")
        scaling = scaling or _unit_scaling(KNOWN_VARIANCE, self.X.shape[1])
        super().__init__(Rows(self.X, self.y, self.offset), scaling)
        self.names = names
        self._beta = beta
        self._test: TestSet | Callable[[], TestSet] | None = test

    def _hold(self, scaled: Rows, scaling: Scaling) -> None:
        super()._hold(scaled, scaling)
        self._test_losses: dict[bool, TestLoss] = {}
        self._log_losses: dict[tuple[float, bool], float] = {}
        self._best: dict[bool, float] = {}

    def __copy__(self) -> Self:
        """What is drawn on demand is drawn once, for both."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _beta=lambda: self.beta, _test=lambda: self.test)
        return other

    def under(self, model: WorkingModel) -> Sample:
        """The same data under another model, with a N(0, I) prior."""
        if model == self.scaling.model:
            return self
        model.check(self.y)
        scaling = _unit_scaling(model, self.X.shape[1])
        test = None if self._test is None else lambda: self.test
        return Sample(
            self.X, self.y, self._beta, test, offset=self.offset, names=self.names, scaling=scaling
        )

    @property
    def beta(self) -> ndarray:
        """The pseudo-true coefficients."""
        if self._beta is None:
            raise InputError("this process gives no true coefficients")
        if callable(self._beta):
            self._beta = self._beta()
        return np.array(self._beta)  # a copy, since a metric may work on it in place

    @property
    def benchmark(self) -> ndarray:
        """What `coefficient_gap` is measured from."""
        return self.beta

    @property
    def test(self) -> TestSet:
        """Fresh or held-out rows."""
        if self._test is None:
            raise InputError("this process gives no test set")
        if callable(self._test):
            self._test = TestSet(*map(_unwritable, self._test()))
        return self._test

    def behind(self, posterior: Posterior) -> Sample:
        """This sample under the prior of `posterior`, which differs for a selector of intervals."""
        is_adjusted = posterior.scaling.widening != 1
        return posterior.data if is_adjusted and isinstance(posterior.data, Sample) else self

    def place(self, name: str) -> int:
        """Of a coefficient, from 0.

        Args:
            name: Its name, or its number from 1.
        """
        return place_of(name, self.names, self.X.shape[1])

    def log_loss(self, alpha: float, mean_field: bool = False) -> float:
        """A posterior's mean negative log predictive density on the test rows.

        Args:
            alpha: Its tempering.
            mean_field: Whether it is the mean-field approximation.
        """
        key = alpha, mean_field
        if key not in self._log_losses:
            scaled = self._test_loss(mean_field).of(self.fit(alpha, mean_field))
            self._log_losses[key] = scaled + math.log(self.scaling.noise_sd)
        return self._log_losses[key]

    def best_alpha(self, mean_field: bool = False) -> float:
        """The α with the least `log_loss`.

        Args:
            mean_field: Whether the posteriors are mean-field approximations.
        """
        if mean_field not in self._best:
            self._best[mean_field] = self._test_loss(mean_field).best_alpha()
        return self._best[mean_field]

    def _test_loss(self, mean_field: bool) -> TestLoss:
        if mean_field not in self._test_losses:
            fits = self.fits.mean_field() if mean_field else self.fits
            self._test_losses[mean_field] = fits.tested_on(self.scaling.test_set(self.test))
        return self._test_losses[mean_field]


def _unwritable(value: Any) -> Any:
    """Every metric of every method reads it."""
    if isinstance(value, ndarray):
        value = value.view()
        value.flags.writeable = False
    return value


@cache
def _unit_scaling(model: WorkingModel, width: int) -> Scaling:
    return Scaling(model, AsGiven(width))


def place_of(name: str, names: Sequence[str], count: int) -> int:
    """Among `count` coefficients, of the one with this name, or with this number from 1."""
    if name in names:
        return names.index(name)
    if not name.isdecimal():
        raise InputError(f"there is no coefficient '{name}'; {suggestion(name, names)}")
    if not 1 <= float(name) <= count:
        raise InputError(f"the model has {count} coefficients, numbered from 1")
    return int(name) - 1
