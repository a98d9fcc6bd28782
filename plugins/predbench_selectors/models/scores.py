"""What a posterior says about rows that it has not seen, and the ways to score that."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy import ndarray
lazy from scipy.stats.distributions import rv_frozen

import predbench

from ..laws import Law, Outcomes, TestSet


@dataclass(frozen=True)
class Prediction(ABC):
    """The posterior law of each row's linear predictor.

    Attributes:
        mean: x'm, plus any offset.
        spread: x'Sx.
    """

    mean: ndarray
    spread: ndarray

    @property
    def variance(self) -> ndarray:
        """Of the linear predictor."""
        return self.spread

    @property
    def bend_width(self) -> ndarray:
        """The distance from the mean over which the log score, as a function of y, bends."""
        return np.sqrt(1 + self.spread)

    def of_rows(self, rows: ndarray) -> Self:
        """That of these `rows` alone."""
        return replace(self, mean=self.mean[rows], spread=self.spread[rows])

    @abstractmethod
    def log_score(self, y: ndarray) -> ndarray:
        """−log of each row's predictive density at its response `y`."""

    @abstractmethod
    def point_loss(self, y: ndarray) -> ndarray:
        """Each row's loss for the response `y`, at the mean of its linear predictor."""

    @abstractmethod
    def plug_in_log_score(self, y: ndarray) -> ndarray:
        """−log of each row's density at `y`, with every parameter at its posterior mean."""

    @abstractmethod
    def expected_loss(self, y: ndarray) -> ndarray:
        """Each row's loss for the response `y`, averaged over the posterior."""

    def test_log_score(self, test: TestSet) -> float:
        """The mean over the test rows, and over the law of their responses."""
        nodes = _law_of(test).nodes(self.mean, self.bend_width)
        scores = self.of_rows(nodes.rows).log_score(nodes.values)
        return float(nodes.weights.dot(scores)) / len(self.mean)

    def response_moments(self) -> tuple[ndarray, ndarray]:
        """The mean and variance of new responses or, if the model gives them no law, of η."""
        return self.mean, self.variance

    def response_law(self, origin: ndarray | float, unit: float) -> rv_frozen:
        """The law of origin + unit × a new response."""
        raise predbench.InputError("this model gives no predictive law; use `predict`")


def _law_of(test: TestSet) -> Law:
    if test.law is not None:
        return test.law
    if np.any(test.variance):
        raise predbench.InputError("under this model, a TestSet needs observed values or a `law`")
    return Outcomes(test.mean[:, None], np.ones((len(test.mean), 1)))


Score = Callable[[Prediction, ndarray], ndarray]


def log_score(prediction: Prediction, y: ndarray) -> ndarray:
    """Minus the log of the posterior predictive density.

    Args:
        prediction: For some rows.
        y: Their responses.
    """
    return prediction.log_score(y)


def point_loss(prediction: Prediction, y: ndarray) -> ndarray:
    """The model's loss at the posterior mean. For the Gaussian models, the squared error.

    Args:
        prediction: For some rows.
        y: Their responses.
    """
    return prediction.point_loss(y)


def plug_in_log_score(prediction: Prediction, y: ndarray) -> ndarray:
    """Minus the log density with every parameter at its posterior mean.

    Args:
        prediction: For some rows.
        y: Their responses.
    """
    return prediction.plug_in_log_score(y)


def expected_loss(prediction: Prediction, y: ndarray) -> ndarray:
    """The posterior mean of minus the log density. With known variance, of the squared error.

    Args:
        prediction: For some rows.
        y: Their responses.
    """
    return prediction.expected_loss(y)
