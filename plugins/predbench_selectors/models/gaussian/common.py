"""What the two Gaussian models share."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy import ndarray

import predbench

from ...compiling import compiled
from ...laws import TestSet
from ...search import HUGE, Loss
from ...spectrum import EPS, Spectrum
from ..fits import Fit, Fits, Fold, Responses, Rows, TestLoss
from ..information import Information
from ..scores import Prediction, Score, log_score, point_loss
from ..working import WorkingModel
from . import held_out
from .leave_one_out import LeftOut, MeanField, squared_errors
from .sequential import sequential_loss

ROUNDING = 8 * EPS  # a spread below this share of the mean response is no spread
# How far below and above its natural α the bootstrap's distances are followed.
BELOW_NATURAL = 1e3
ABOVE_NATURAL = 1e4
ASK = "so the noise variance cannot be estimated; give it (noise_variance, or --noise-variance)"


class ExactFit(predbench.InputError):
    """There are residual degrees of freedom, but no residuals."""


class Gaussian(WorkingModel):
    groups = ("gaussian", "exponential-family")
    is_likelihood = True
    is_location = True
    has_noise_variance = True

    def loss(self, eta: ndarray, y: ndarray) -> ndarray:
        return ((y - eta) ** 2 + math.log(2 * math.pi)) / 2

    def centre(self, y: ndarray, offset: ndarray | None) -> float:
        rest = y if offset is None else y - offset
        return float(rest.sum()) / len(y)

    def spread(self, y: ndarray, offset: ndarray | None, centre: float) -> float:
        rest = y - centre if offset is None else y - offset - centre
        sd = math.sqrt(rest.dot(rest) / len(y))
        return sd if sd > ROUNDING * abs(centre) else 0.0

    def noise_sd(self, rows: Rows, centre: float) -> float:
        fit = Spectrum(rows.X, rows.y)
        n = len(rows.y)
        if fit.rank >= n:
            count = "1 sample" if n == 1 else f"{n} rows"
            raise predbench.InputError(
                f"the model has as many free coefficients as the data's {count}, {ASK}"
            )
        e = fit.residuals()
        sd = math.sqrt(e.dot(e) / (n - fit.rank))
        if sd <= ROUNDING * abs(centre):
            raise ExactFit(f"the model fits the response exactly, {ASK}")
        return sd


@dataclass(frozen=True)
class GaussianPrediction(Prediction):
    def point_loss(self, y: ndarray) -> ndarray:
        return (y - self.mean) ** 2


class GaussianFit(Fit):
    """Given a noise variance s², it is N(m, s²S). At α = ∞ the prior is kept on X's null space.

    The mean-field posterior has the same mean, and for S the diagonal 1/(1 + α(X'X)ⱼⱼ).
    """

    def __init__(self, fits: GaussianFits, alpha: float, mean_field: bool = False) -> None:
        self.fits = fits
        self.alpha = alpha
        self.mean_field = mean_field
        self.finite_alpha = min(alpha, HUGE)
        self._mean: ndarray | None = None

    @property
    def mean(self) -> ndarray:
        if self._mean is None:
            spectrum = self.fits.spectrum
            gain = self.finite_alpha * spectrum.d
            self._mean = spectrum.V.dot(spectrum.coordinates * gain / (1 + gain))
        return self._mean

    def _sds(self, precisions: ndarray) -> ndarray:
        if self.alpha == math.inf:
            return 1.0 * (precisions == 0)
        return 1 / np.sqrt(1 + self.alpha * precisions)

    def times_root(self, A: ndarray) -> ndarray:
        spectrum = self.fits.spectrum
        if self.mean_field:
            return A * self._sds(spectrum.V**2 @ spectrum.d)
        along = A @ spectrum.V
        seen = along * self._sds(spectrum.d)
        if spectrum.rank == len(spectrum.V):
            return seen
        return np.hstack([seen, A - along @ spectrum.V.T])

    def distance(self, beta: ndarray) -> float:
        spectrum = self.fits.spectrum
        return _distance(
            beta - self.mean, spectrum.V.T, spectrum.d, self.finite_alpha, self.mean_field
        )

    def spreads(self, X: ndarray) -> ndarray:
        """x'Sx for each row."""
        root = GaussianFit.times_root(self, X)
        return np.einsum("ij,ij->i", root, root)


@compiled
def _distance(gap: ndarray, Vt: ndarray, d: ndarray, alpha: float, mean_field: bool) -> float:
    """gap'(I + αX'X)gap, or the same with the diagonal of X'X."""
    total = 0.0
    for k in range(len(gap)):
        total += gap[k] ** 2
    for j in range(len(d)):
        along = squares = 0.0
        for k in range(len(gap)):
            along += gap[k] * Vt[j, k]
            squares += (gap[k] * Vt[j, k]) ** 2
        total += alpha * d[j] * (squares if mean_field else along**2)
    return total


class GaussianFits(Fits):
    """The losses at the posterior mean are the same whether or not the noise variance is known."""

    @abstractmethod
    def fit(
        self, alpha: float, weights: ndarray | None = None, mean_field: bool = False
    ) -> GaussianFit: ...

    @abstractmethod
    def left_out_log_loss(self, mean_field: MeanField | None) -> Loss: ...

    @abstractmethod
    def left_out_prediction(self, alpha: float) -> Prediction: ...

    @abstractmethod
    def tested_on(self, test: TestSet, mean_field: bool = False) -> TestLoss: ...

    @property
    @abstractmethod
    def plug_in_variance(self) -> float:
        """The noise variance that goes with the least-squares fit."""

    def weighted(self, weights: ndarray | None) -> Self:
        if weights is None:
            return self
        roots = np.sqrt(weights)
        return self.with_rows(Rows(self.X * roots[:, None], self.y * roots))

    @predbench.shared_property
    def rss(self) -> float:
        """The residual sum of squares of least squares."""
        e = self.spectrum.residuals()
        return float(e.dot(e))

    @property
    def is_exact(self) -> bool:
        return not self.rss

    @predbench.shared_property
    def left_out(self) -> LeftOut:
        return LeftOut.of(self.spectrum)

    def left_out_span(self, mean_field: MeanField | None, variances: bool) -> tuple[float, float]:
        """As `span`, for all fits without one row and, on request, their predictive variances."""
        low, high = self.spectrum.span
        least_q = self.left_out.least_q
        high /= least_q
        if mean_field is not None:
            high += mean_field.reach
        elif variances:
            high += 1 / least_q - 1  # vᵢ − 1 falls to 1 at about α = hᵢ/(1 − hᵢ)
        return low, high

    def leave_one_out(self, score: Score) -> Loss:
        if score is log_score:
            return self.left_out_log_loss(None)
        if score is point_loss:
            span = self.left_out_span(None, variances=False)
            return Loss(partial(squared_errors, self.left_out), span, slopes=True)
        return self.scanned_widely(lambda alpha: score(self.left_out_prediction(alpha), self.y))

    def held_out(self, score: Score, folds: Sequence[Fold]) -> Loss:
        if score is point_loss:
            return held_out.squared_error(self.rows, folds)
        return super().held_out(score, folds)

    def sequential(self, score: Score) -> Loss:
        if score is point_loss:
            return sequential_loss(self.rows, expected=False, prior=None)
        return super().sequential(score)

    def bootstrap_span(self, natural: float) -> tuple[float, float]:
        """Around the α at which a posterior would have the spread of least squares."""
        return min(self.span[0], natural) / BELOW_NATURAL, natural * ABOVE_NATURAL

    def derivatives(self) -> tuple[ndarray, ndarray]:
        precision = 1 / self.plug_in_variance
        return -precision * self.spectrum.residuals(), np.full(self.n, precision)

    def information(self) -> Information:
        spectrum = self.spectrum
        variance = self.plug_in_variance
        whitened = spectrum.U * math.sqrt(variance)
        return Information(spectrum.d / variance, spectrum.V.copy(), whitened, *self.derivatives())

    def mean_field(self) -> Fits:
        return MeanFieldFits(self)

    def fitted_responses(self) -> Responses:
        return Responses(self.X.dot(self.spectrum.least_squares), self.plug_in_variance)

    def prior_responses(self) -> Responses:
        return Responses(0.0, self.plug_in_variance * np.einsum("ij,ij->i", self.X, self.X))


class MeanFieldFits(Fits):
    def __init__(self, exact: GaussianFits) -> None:
        super().__init__(exact.rows, lambda: exact.reported)
        self.exact = exact

    @property
    def spectrum(self) -> Spectrum:
        return self.exact.spectrum

    def fit(self, alpha: float, weights: ndarray | None = None) -> Fit:
        return self.exact.fit(alpha, weights, mean_field=True)

    def with_rows(self, rows: Rows) -> Self:
        return type(self)(self.exact.with_rows(rows))

    def derivatives(self) -> tuple[ndarray, ndarray]:
        return self.exact.derivatives()

    def leave_one_out(self, score: Score) -> Loss:
        if score is log_score:
            return self.exact.left_out_log_loss(MeanField.of(self.X))
        return super().leave_one_out(score)

    def tested_on(self, test: TestSet) -> TestLoss:
        return self.exact.tested_on(test, mean_field=True)
