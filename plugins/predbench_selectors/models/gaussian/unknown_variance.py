"""y | x ~ N(x'β, s²), with β | s² ~ N(0, s²I) and s² ~ InvGamma(a₀, b₀).

The α-posterior has β | s² ~ N(m, s²S), with the m and S of unit noise, and s² ~ InvGamma(a, b):

    a = a₀ + αn/2,        b = b₀ + α(RSS + Σ cⱼzⱼ²)/2.

The predictive law is Student's, with 2a degrees of freedom and the squared scale (b/a)(1 + x'Sx).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from numpy import ndarray
lazy from scipy.stats import norm, t
lazy from scipy.stats.distributions import rv_frozen

from ...laws import Mixture, TestSet, even_rule
from ...quantiles import NORMAL, special, student_squared_radius
from ...search import HUGE, Loss
from ..fits import Bootstrap, Fit, Rows, TestLoss
from ..scores import Prediction, Score, expected_loss, plug_in_log_score
from . import held_out
from .bootstrap import Resamples
from .common import Gaussian, GaussianFit, GaussianFits, GaussianPrediction
from .leave_one_out import MeanField, log_losses
from .sequential import sequential_loss
from .student import NoisePrior, mean_log_term, normaliser

LONGEST_PANEL = 8.0
FINEST_PANEL = 1 / 32  # in sds of the true law; a narrower predictive law gets panels of its own


@dataclass(frozen=True)
class UnknownVariance(Gaussian):
    name = "unknown-variance"
    a0: float
    b0: float

    def fits(self, rows: Rows, reported: Callable[[], ndarray] | None = None) -> GaussianFits:
        return UnknownVarianceFits(rows, NoisePrior(self.a0, self.b0), reported)

    def describe(self, noise_sd: float, estimated: bool) -> str:
        source = "from the least-squares residuals" if estimated else "as given"
        prior = f"InvGamma({self.a0:g}, {self.b0 * noise_sd**2:.4g})"
        return f"Unknown noise variance with the prior {prior}, its scale {source}."


@dataclass(frozen=True)
class StudentPrediction(GaussianPrediction):
    degrees: float  # 2a
    dispersion: ndarray | float  # b/a

    @property
    def noise_variance(self) -> ndarray | float:
        return self.dispersion / (1 - 2 / self.degrees)

    @property
    def variance(self) -> ndarray:
        return self.noise_variance * self.spread

    @property
    def squared_scale(self) -> ndarray:
        return self.dispersion * (1 + self.spread)

    @property
    def bend_width(self) -> ndarray:
        return np.sqrt(min(self.degrees, HUGE) * self.squared_scale)

    def log_score(self, y: ndarray) -> ndarray:
        if not np.all(self.dispersion):  # α = ∞ without residuals
            return np.full(len(y), math.inf)
        falls = np.log1p(self.point_loss(y) / self.bend_width**2)
        logs = np.log(2 * math.pi * self.squared_scale) + (min(self.degrees, HUGE) + 1) * falls
        return normaliser(self.degrees / 2)[0] + logs / 2

    def plug_in_log_score(self, y: ndarray) -> ndarray:
        variance = self.noise_variance
        return (np.log(2 * math.pi * variance) + self.point_loss(y) / variance) / 2

    def expected_loss(self, y: ndarray) -> ndarray:
        a = min(self.degrees, HUGE) / 2
        log_variance = np.log(self.dispersion) + math.log(a) - special().digamma(a)
        squares = self.point_loss(y) / self.dispersion + self.spread
        return (math.log(2 * math.pi) + log_variance + squares) / 2

    def test_log_score(self, test: TestSet) -> float:
        if not self.dispersion:
            return math.inf
        squared_scale = self.squared_scale
        logs = float(np.log(squared_scale).sum()) / len(squared_scale) + math.log(2 * math.pi)
        if self.degrees == math.inf:
            squares = (self.point_loss(test.mean) + test.variance) / squared_scale
            return (logs + float(squares.mean())) / 2
        if not isinstance(test.law, Mixture):
            return super().test_log_score(test)
        widths = np.sqrt(self.degrees * squared_scale)
        falls = 0.0
        for each in test.law.plain_components():
            sharpness = max(float((each.sd / widths).max()), 1 / LONGEST_PANEL)
            longest = 2.0 ** math.floor(-math.log2(sharpness))  # so that there are few rules
            if longest < FINEST_PANEL:
                return super().test_log_score(test)
            rule = even_rule(each.shape, longest)
            falls += each.share * mean_log_term(each.mean - self.mean, each.sd, widths, *rule)
        return normaliser(self.degrees / 2)[0] + (logs + (self.degrees + 1) * falls) / 2

    def response_moments(self) -> tuple[ndarray, ndarray]:
        return self.mean, self.noise_variance * (1 + self.spread)

    def response_law(self, origin: ndarray | float, unit: float) -> rv_frozen:
        centre = origin + unit * self.mean
        scale = unit * np.sqrt(self.squared_scale)
        return t(self.degrees, centre, scale) if self.degrees < NORMAL else norm(centre, scale)


class StudentFit(GaussianFit):
    def __init__(
        self, fits: UnknownVarianceFits, alpha: float, count: float, mean_field: bool
    ) -> None:
        super().__init__(fits, alpha, mean_field)
        self.prior = fits.prior
        self.count = count

    @property
    def degrees(self) -> float:
        return 2 * self.prior.a0 + (self.alpha * self.count if self.count else 0)

    @cached_property
    def dispersion(self) -> float:
        """b/a."""
        if self.degrees == math.inf:
            return self.fits.rss / self.count
        spectrum = self.fits.spectrum
        squares = self.fits.rss + float(
            np.sum(spectrum.z**2 / (1 + self.finite_alpha * spectrum.d))
        )
        return (2 * self.prior.b0 + self.finite_alpha * squares) / self.degrees

    @property
    def noise_variance(self) -> float:
        return self.dispersion / (1 - 2 / self.degrees)

    def times_root(self, A: ndarray) -> ndarray:
        return math.sqrt(self.dispersion) * super().times_root(A)

    def distance(self, beta: ndarray) -> float:
        return super().distance(beta) / self.dispersion if self.dispersion else math.inf

    def predict(self, X: ndarray, offset: ndarray | None = None) -> Prediction:
        return StudentPrediction(X @ self.mean, self.spreads(X), self.degrees, self.dispersion)


class UnknownVarianceFits(GaussianFits):
    def __init__(
        self, rows: Rows, prior: NoisePrior, reported: Callable[[], ndarray] | None = None
    ) -> None:
        super().__init__(rows, reported)
        self.prior = prior

    def fit(
        self, alpha: float, weights: ndarray | None = None, mean_field: bool = False
    ) -> StudentFit:
        count = self.n if weights is None else float(weights.sum())
        return StudentFit(self.weighted(weights), alpha, count, mean_field)

    def with_rows(self, rows: Rows) -> Self:
        return type(self)(rows, self.prior, self._reported)

    @property
    def plug_in_variance(self) -> float:
        return self.rss / self.n or 1.0

    @property
    def span(self) -> tuple[float, float]:
        return self._with_noise(self.spectrum.span)

    def _with_noise(self, span: tuple[float, float]) -> tuple[float, float]:
        """Widened to the α at which the data begins to outweigh a₀ and b₀, and has done so."""
        a0, b0 = self.prior
        sums = (float(self.y.dot(self.y)), self.rss)
        marks = [*span, 2 * a0 / self.n, *(2 * b0 / each for each in sums if each)]
        return min(marks), max(marks)

    def left_out_log_loss(self, mean_field: MeanField | None) -> Loss:
        span = self._with_noise(self.left_out_span(mean_field, variances=True))
        curve = partial(log_losses, self.left_out, mean_field, self.prior)
        return Loss(curve, span, slopes=True)

    def left_out_prediction(self, alpha: float) -> Prediction:
        gaps, residuals, spreads = self.left_out.at(alpha)
        whole = self.fit(alpha)
        degrees = 2 * self.prior.a0 + alpha * (self.n - 1)
        twice_b = whole.dispersion * whole.degrees - alpha * gaps * residuals**2
        dispersions = np.maximum(twice_b, 2 * self.prior.b0) / degrees
        return StudentPrediction(self.y - residuals, spreads, degrees, dispersions)

    def sequential(self, score: Score) -> Loss:
        if score not in (expected_loss, plug_in_log_score):
            return super().sequential(score)
        loss = sequential_loss(self.rows, score is expected_loss, self.prior)
        return replace(loss, span=self._with_noise(loss.span or self.span))

    def bootstrap(self, resamples: int, rng: np.random.Generator) -> Bootstrap:
        """A resample has 2b = 2b₀ + αe'e + t't − Q, in the notation of `bootstrap.py`."""
        drawn = Resamples.draw(self.spectrum, resamples, rng)
        a0, b0 = self.prior
        fit = self.spectrum.coordinates

        def distances(alphas: ndarray) -> ndarray:
            Q = drawn.distances(alphas)
            squares = np.maximum(np.outer(alphas, drawn.squares) + fit.dot(fit) - Q, 0)
            return Q * (2 * a0 + alphas[:, None] * self.n) / (2 * b0 + squares)

        return Bootstrap(distances, self.bootstrap_span(1.0))

    def squared_radius(self, alphas: ndarray, level: float) -> ndarray | float:
        degrees = 2 * self.prior.a0 + alphas * self.n
        return student_squared_radius(level, self.spectrum.rank, degrees)

    def tested_on(self, test: TestSet, mean_field: bool = False) -> TestLoss:
        return _StudentTestLoss(self, test, mean_field)


class _StudentTestLoss(TestLoss):
    fits: UnknownVarianceFits

    def __init__(self, fits: UnknownVarianceFits, test: TestSet, mean_field: bool) -> None:
        super().__init__(fits, test)
        self.residuals, self.variances = held_out.series(fits.spectrum, test, mean_field)

    def of(self, fit: Fit) -> float:
        assert isinstance(fit, StudentFit)
        mean = self.test.mean - self.residuals.at(fit.finite_alpha)
        spread = self.variances.at(fit.finite_alpha) - 1
        return StudentPrediction(mean, spread, fit.degrees, fit.dispersion).test_log_score(
            self.test
        )
