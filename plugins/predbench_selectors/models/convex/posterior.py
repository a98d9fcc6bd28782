"""A normal approximation to the posterior under a convex loss, and what it predicts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import ndarray

from ...search import HUGE
from ..fits import Fit
from ..scores import Prediction
from .losses import ConvexLoss
from .tilting import Cavities

Predict = Callable[[ndarray, ndarray], Prediction]  # from each row's mean and spread


@dataclass(frozen=True)
class ConvexPrediction(Prediction):
    loss: ConvexLoss

    @property
    def bend_width(self) -> ndarray:
        return np.sqrt(self.spread)

    def log_score(self, y: ndarray) -> ndarray:
        if not self.spread.any():  # as at α = ∞
            return self.point_loss(y)
        tilted = self.loss.tilted(Cavities.unguessed(self.mean, self.spread, y, 1.0))
        return self.loss.constant(y) - tilted.log_mass

    def point_loss(self, y: ndarray) -> ndarray:
        return self.loss.loss(self.mean, y)

    def plug_in_log_score(self, y: ndarray) -> ndarray:
        return self.point_loss(y)

    def expected_loss(self, y: ndarray) -> ndarray:
        return self.loss.expected(self.mean, self.spread, y) + self.loss.constant(y)


class ConvexFit(Fit):
    """Along the columns of V it has these `coordinates` and `precision`, and elsewhere the prior.

    Without a precision it is a point there, as at α = ∞.
    """

    def __init__(
        self,
        alpha: float,
        V: ndarray,
        coordinates: ndarray,
        precision: ndarray | None,
        predict: Predict,
    ) -> None:
        self.alpha = alpha
        self._V = V
        self._mean = V.dot(coordinates)
        self._precision = precision
        self._predict = predict

    @property
    def mean(self) -> ndarray:
        return self._mean

    @cached_property
    def _root(self) -> ndarray:
        if self._precision is None:
            return np.zeros((self._V.shape[1], 0))
        return np.linalg.inv(np.linalg.cholesky(self._precision)).T

    def times_root(self, A: ndarray) -> ndarray:
        along = A @ self._V
        if along.shape == A.shape:
            return along @ self._root
        return np.hstack([along @ self._root, A - along @ self._V.T])

    def distance(self, beta: ndarray) -> float:
        gap = beta - self.mean
        along = gap.dot(self._V)
        across = gap - self._V.dot(along)
        weighted = HUGE * along if self._precision is None else self._precision.dot(along)
        return float(along.dot(weighted) + across.dot(across))

    def predict(self, X: ndarray, offset: ndarray | None = None) -> Prediction:
        root = self.times_root(X)
        mean = X.dot(self.mean) if offset is None else X.dot(self.mean) + offset
        return self._predict(mean, np.einsum("ij,ij->i", root, root))
