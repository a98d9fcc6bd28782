"""y | x ~ N(x'β, 1). The predictive law is N(x'm, 1 + x'Sx)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy import ndarray
lazy from scipy.stats import norm
lazy from scipy.stats.distributions import rv_frozen

from ...laws import TestSet
from ...search import HUGE, Loss
from ..fits import Bootstrap, Fit, Rows, TestLoss
from ..scores import Prediction, Score, expected_loss
from . import held_out
from .bootstrap import Resamples
from .common import Gaussian, GaussianFit, GaussianFits, GaussianPrediction
from .leave_one_out import MeanField, log_losses
from .sequential import sequential_loss


@dataclass(frozen=True)
class KnownVariance(Gaussian):
    """Linear regression with normal noise of a known variance."""

    name = "known-variance"

    def fits(self, rows: Rows, reported: Callable[[], ndarray] | None = None) -> KnownVarianceFits:
        return KnownVarianceFits(rows, reported)

    def describe(self, noise_sd: float, estimated: bool) -> str:
        source = "estimated from the least-squares residuals" if estimated else "as given"
        return f"Noise variance {noise_sd**2:.4g}, {source}."


@dataclass(frozen=True)
class NormalPrediction(GaussianPrediction):
    def log_score(self, y: ndarray) -> ndarray:
        variance = 1 + self.spread
        return (np.log(2 * math.pi * variance) + self.point_loss(y) / variance) / 2

    def plug_in_log_score(self, y: ndarray) -> ndarray:
        return (math.log(2 * math.pi) + self.point_loss(y)) / 2

    def expected_loss(self, y: ndarray) -> ndarray:
        return self.point_loss(y) + self.spread

    def response_moments(self) -> tuple[ndarray, ndarray]:
        return self.mean, 1 + self.spread

    def response_law(self, origin: ndarray | float, unit: float) -> rv_frozen:
        return norm(origin + unit * self.mean, unit * np.sqrt(1 + self.spread))


class NormalFit(GaussianFit):
    noise_variance = 1.0

    def predict(self, X: ndarray, offset: ndarray | None = None) -> Prediction:
        return NormalPrediction(X @ self.mean, self.spreads(X))


class KnownVarianceFits(GaussianFits):
    plug_in_variance = 1.0

    def fit(
        self, alpha: float, weights: ndarray | None = None, mean_field: bool = False
    ) -> NormalFit:
        return NormalFit(self.weighted(weights), alpha, mean_field)

    def with_rows(self, rows: Rows) -> Self:
        return type(self)(rows, self._reported)

    def left_out_log_loss(self, mean_field: MeanField | None) -> Loss:
        span = self.left_out_span(mean_field, variances=True)
        return Loss(partial(log_losses, self.left_out, mean_field, None), span, slopes=True)

    def left_out_prediction(self, alpha: float) -> Prediction:
        _, residuals, spreads = self.left_out.at(alpha)
        return NormalPrediction(self.y - residuals, spreads)

    def sequential(self, score: Score) -> Loss:
        if score is expected_loss:
            return sequential_loss(self.rows, expected=True, prior=None)
        return super().sequential(score)

    def bootstrap(self, resamples: int, rng: np.random.Generator) -> Bootstrap:
        drawn = Resamples.draw(self.spectrum, resamples, rng)
        natural = self.n / self.rss if self.rss else 1.0
        return Bootstrap(drawn.distances, self.bootstrap_span(natural))

    def tested_on(self, test: TestSet, mean_field: bool = False) -> TestLoss:
        return _NormalTestLoss(self, test, mean_field)


class _NormalTestLoss(TestLoss):
    def __init__(self, fits: KnownVarianceFits, test: TestSet, mean_field: bool) -> None:
        super().__init__(fits, test)
        self.curve = held_out.log_loss(fits.spectrum, test, mean_field)

    def of(self, fit: Fit) -> float:
        return self.curve(np.array([min(fit.alpha, HUGE)])).item(0)

    def over_alpha(self) -> Loss:
        return Loss(self.curve, self.span(), slopes=True)
