"""A model with a dataset: all that a selector is written against."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy import ndarray

import predbench

from ..laws import TestSet
from ..quantiles import squared_radius
from ..search import Costly, Loss, minimise
from ..spectrum import Spectrum
from .information import Information
from .resampling import resample_counts, shuffled_order
from .scores import Prediction, Score

Fold = slice | ndarray  # some of the rows
WIDE = 1e4  # how far beyond the data's spectrum a loss of plain refits is scanned closely


class Rows(NamedTuple):
    """Data in the scaled problem."""

    X: ndarray
    y: ndarray
    offset: ndarray | None = None

    def take(self, which: Fold) -> Rows:
        X = self.X[which] if isinstance(which, slice) else self.X.take(which, axis=0)
        offset = None if self.offset is None else self.offset[which]
        return Rows(X, self.y[which], offset)


class Fit(ABC):
    """An α-posterior in the scaled problem: normal or Student, with the scale matrix Σ.

    Attributes:
        alpha: Its tempering.
    """

    alpha: float

    @property
    @abstractmethod
    def mean(self) -> ndarray:
        """Of the coefficients."""

    @property
    def degrees(self) -> float:
        """Of freedom; infinite for a normal posterior."""
        return math.inf

    @property
    def noise_variance(self) -> float | None:
        """Its posterior mean, if the model has one."""
        return None

    @property
    def covariance(self) -> ndarray:
        """Of the coefficients."""
        root = self.times_root(np.eye(len(self.mean)))
        return root @ root.T / (1 - 2 / self.degrees)

    @abstractmethod
    def times_root(self, A: ndarray) -> ndarray:
        """B with BB' = AΣA'."""

    @abstractmethod
    def distance(self, beta: ndarray) -> float:
        """(β − m)'Σ⁻¹(β − m), for the coefficients `beta`."""

    @abstractmethod
    def predict(self, X: ndarray, offset: ndarray | None = None) -> Prediction:
        """For the rows X, with `offset` as a known part of their linear predictors."""


class Bootstrap(NamedTuple):
    """Posteriors on resamples of the rows.

    Attributes:
        distances: Maps an array of α to a row for each, which holds each resample's
            `Fit.distance` to the minimiser on all the rows.
        span: The α between which these go from small to large.
        guess: Where to start looking, if each α is costly.
    """

    distances: Callable[[ndarray], ndarray]
    span: tuple[float, float]
    guess: float | None = None


class Responses(NamedTuple):
    """The mean and the variance of something, for each row."""

    mean: ndarray | float
    variance: ndarray | float


class Estimate(NamedTuple):
    """Coefficients, with the Hessian of the total loss there."""

    coefficients: ndarray
    hessian: ndarray


class Fits(ABC):
    """A model with a dataset, scaled so that the prior is N(0, I).

    The losses here work by plain refits, for any model. A model overrides those that it can do
    faster. A score is `log_score`, `point_loss`, `plug_in_log_score`, `expected_loss`, or any
    function of a `Prediction` and the responses that gives a number for each row.

    Attributes:
        X: The design, read-only.
        y: The responses, read-only.
        offset: A known part of each linear predictor, or None.
        n: The number of rows.
        is_likelihood: Whether exp(−loss) is a law that the data is meant to follow.
        has_skewed_scores: Whether a few large responses can hold most of the scores' variance.
    """

    is_likelihood = True
    has_skewed_scores = False

    def __init__(self, rows: Rows, reported: Callable[[], ndarray] | None = None) -> None:
        self.rows = rows
        self.X, self.y, self.offset = rows
        self.n = len(self.y)
        self._reported = reported

    # What each model provides

    @abstractmethod
    def fit(self, alpha: float, weights: ndarray | None = None) -> Fit:
        """The α-posterior.

        Args:
            alpha: In [0, ∞].
            weights: How often each row counts; by default, once.
        """

    @abstractmethod
    def with_rows(self, rows: Rows) -> Self:
        """The same model with other `rows`."""

    @abstractmethod
    def derivatives(self) -> tuple[ndarray, ndarray]:
        """The slope and the curvature of each row's loss in η, at the minimiser."""

    # What follows from that

    @predbench.shared_property
    def spectrum(self) -> Spectrum:
        """The SVD of X."""
        return Spectrum(self.X, self.y)

    @property
    def span(self) -> tuple[float, float]:
        """The α between which the posterior moves from the prior to the minimiser."""
        return self.spectrum.span

    @property
    def max_alpha(self) -> float:
        """The largest α that a search may choose."""
        return math.inf

    @property
    def has_minimiser(self) -> bool:
        """False if the total loss never rises in some direction, as with separated binary data."""
        return True

    @property
    def minimiser(self) -> ndarray:
        """The coefficients with the least total loss."""
        return self.fit(math.inf).mean

    @property
    def is_exact(self) -> bool:
        """Whether the minimiser fits every row as well as any η could."""
        return not self.derivatives()[0].any()

    @property
    def reported(self) -> ndarray:
        """Each coefficient that users are shown, as a row of weights on the scaled ones."""
        return self._reported() if self._reported else np.eye(self.X.shape[1])

    def shuffled(self, rng: np.random.Generator) -> Self:
        """The same data with the rows in a random order.

        Args:
            rng: The selector's generator.
        """
        return self.with_rows(self.rows.take(shuffled_order(rng.random(self.n))))

    def leave_one_out(self, score: Score) -> Loss:
        """The mean score when each row is predicted from all the others.

        Args:
            score: Of a prediction and the responses.
        """
        return Fits.held_out(self, score, [slice(i, i + 1) for i in range(self.n)])

    def held_out(self, score: Score, folds: Sequence[Fold]) -> Loss:
        """The mean score over the folds' rows, when each fold is predicted from all other rows.

        Args:
            score: Of a prediction and the responses.
            folds: Each is a slice of the rows, or an array of their numbers.
        """
        return self._by_refits(score, [(fold, fold) for fold in folds])

    def sequential(self, score: Score) -> Loss:
        """The mean score when each row is predicted from those before it.

        Args:
            score: Of a prediction and the responses.
        """
        return self._by_refits(score, [(slice(i, None), slice(i, i + 1)) for i in range(self.n)])

    def _by_refits(self, score: Score, splits: Sequence[tuple[Fold, Fold]]) -> Loss:
        """Each split has the rows that a fit leaves out, and those that it is scored on."""

        def all_scores(alpha: float) -> ndarray:
            scores = []
            for left_out, scored in splits:
                weights = np.ones(self.n)
                weights[left_out] = 0
                X, y, offset = self.rows.take(scored)
                scores.append(score(self.fit(alpha, weights).predict(X, offset), y))
            return np.concatenate(scores)

        return self.scanned_widely(all_scores)

    def scanned_widely(self, scores: Callable[[float], ndarray]) -> Loss:
        """The mean of any scores, as a loss whose features may lie well outside the `span`.

        Args:
            scores: Gives them for one α.
        """
        low, high = self.span
        function = at_each(lambda alpha: scores(alpha).mean())
        return Loss(function, (low / WIDE, high * WIDE), max_alpha=self.max_alpha)

    def bootstrap(self, resamples: int, rng: np.random.Generator) -> Bootstrap:
        """Posteriors on resamples, which are drawn once for all α.

        Args:
            resamples: How many.
            rng: The selector's generator.
        """
        counts = np.concatenate(list(resample_counts(self.n, resamples, rng)), dtype=float)
        target = self.minimiser

        def distances(alpha: float) -> list[float]:
            return [self.fit(alpha, weights).distance(target) for weights in counts]

        return Bootstrap(at_each(distances), (self.span[0] / WIDE, WIDE), guess=1.0)

    def squared_radius(self, alphas: ndarray, level: float) -> ndarray | float:
        """The `Fit.distance` within which a posterior has this much mass, in X's row space.

        Args:
            alphas: The posteriors' tempering.
            level: Between 0 and 1.
        """
        return squared_radius(level, self.spectrum.rank)

    def fit_after_search(self, alpha: float) -> Fit | None:
        """`fit(alpha)`, if the loss that was last searched gives a head start. Only once.

        Scenarios do without it, so that no method's last digits depend on another's search.
        """
        return None

    def debiased(self) -> Estimate | None:
        """An estimate to take the minimiser's place, if that is missing or its bias matters."""
        return None

    def reach_of_jumps(self, coefficients: ndarray, z: float) -> ndarray | None:
        """If ties can make the minimiser jump, the two ends of each coefficient's range.

        Args:
            coefficients: Each as a row of weights on the scaled ones.
            z: How many standard errors of chance are allowed for.
        """
        return None

    def predictive(self, fit: Fit, X: ndarray, offset: ndarray | None) -> Prediction:
        """As `fit.predict` for the rows `X` with their `offset`, but fit for responses' means."""
        return fit.predict(X, offset)

    def information(self) -> Information:
        """The Hessian of the loss and the rows' scores, at the minimiser."""
        slopes, curvatures = self.derivatives()
        hessian = Spectrum(self.X * np.sqrt(curvatures)[:, None], self.y)
        whitened = (hessian.V / hessian.root).T @ self.X.T
        return Information(hessian.d, hessian.V, whitened, slopes, curvatures)

    # What only some models offer

    def mean_field(self) -> Fits:
        """The same model, with its posteriors' mean-field approximations."""
        raise predbench.Skip("only the Gaussian models have a mean-field posterior")

    def fitted_responses(self) -> Responses:
        """The mean and variance of each response, under the minimiser."""
        raise predbench.Skip("the model is no exponential family")

    def prior_responses(self) -> Responses:
        """The mean and variance, over the prior, of each response's expectation."""
        raise predbench.Skip("the model is no exponential family")

    # For metrics

    def tested_on(self, test: TestSet) -> TestLoss:
        """The log loss on the `test` rows. None of them is kept here, where selectors can look."""
        return TestLoss(self, test)


class TestLoss:
    """The mean log score on scaled test rows."""

    def __init__(self, fits: Fits, test: TestSet) -> None:
        self.fits = fits
        self.test = test

    def of(self, fit: Fit) -> float:
        return fit.predict(self.test.X, self.test.offset).test_log_score(self.test)

    def span(self) -> tuple[float, float]:
        """It reaches up to where x'Sx is small on every test row."""
        low, high = self.fits.span
        longest = float(np.einsum("ij,ij->i", self.test.X, self.test.X).max())
        return low, high * (1 + longest)

    def over_alpha(self) -> Loss:
        function = at_each(lambda alpha: self.of(self.fits.fit(alpha)))
        return Loss(function, self.span(), max_alpha=self.fits.max_alpha, costly=Costly())

    def best_alpha(self) -> float:
        loss = self.over_alpha()
        return minimise(loss, loss.span or self.fits.span)


def at_each(function: Callable[[float], object]) -> Callable[[ndarray], ndarray]:
    """A function of one α, as one of an array of them."""
    return lambda alphas: np.array([function(alpha) for alpha in alphas.tolist()])
