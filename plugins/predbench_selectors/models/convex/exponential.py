"""A likelihood whose slope in η is the expected response less the observed one."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import ndarray
lazy from scipy.stats.distributions import rv_frozen

from ..fits import Fit, Fits, Responses, Rows
from ..scores import Prediction
from .fits import ConvexFits
from .model import ConvexModel
from .one_sided import with_upper_tails_cut
from .posterior import ConvexPrediction
from .tilting import Cavities, Moments, tilted

WIDE = 12.0  # an sd of η, beside which a loss turns too abruptly to do without a panel of its own


class ExponentialFamily(ConvexModel):
    """With the canonical link.

    Attributes:
        prior_sd: For the effect of one sd of a column, in a prior that is scaled to the data.
    """

    groups = ("convex", "exponential-family")
    is_likelihood = True
    is_smooth = True
    prior_sd: float

    @abstractmethod
    def responses(self, eta: ndarray) -> tuple[ndarray, ndarray]:
        """The mean and the variance of y."""

    @abstractmethod
    def averaged(self, mean: ndarray, spread: ndarray) -> tuple[ndarray, ndarray, ndarray]:
        """Over a normal η: the mean and the variance of E y, and the mean of var y."""

    @abstractmethod
    def law(self, prediction: ConvexPrediction) -> rv_frozen:
        """Of a new response."""

    @abstractmethod
    def turn(self, y: ndarray, power: ndarray) -> list[ndarray]:
        """The two η between which exp(−power × loss) turns."""

    def tilted(self, cavities: Cavities) -> Moments:
        is_wide = cavities.guess_sd > WIDE
        if not is_wide.any():
            return super().tilted(cavities)
        moments = np.empty((3, len(is_wide)))
        moments[:, is_wide] = tilted(self.varying, self.turn, True, cavities.take(is_wide))
        moments[:, ~is_wide] = super().tilted(cavities.take(~is_wide))
        return Moments(*moments)

    def derivatives(self, eta: ndarray, y: ndarray, width: float) -> tuple[ndarray, ndarray]:
        mean, variance = self.responses(eta)
        return mean - y, variance

    def spread(self, y: ndarray, offset: ndarray | None, centre: float) -> float:
        return self.prior_sd

    def fits(self, rows: Rows, reported: Callable[[], ndarray] | None = None) -> Fits:
        return _Fits(self, self.prediction, True, rows, reported)

    def prediction(self, mean: ndarray, spread: ndarray) -> Prediction:
        return _Prediction(mean, spread, self)


class _Fits(ConvexFits):
    loss: ExponentialFamily

    def predictive(self, fit: Fit, X: ndarray, offset: ndarray | None) -> Prediction:
        prediction = fit.predict(X, offset)
        if self.loss.response != "count" or not 0 < fit.alpha < math.inf:
            return prediction
        # With a minimiser, the costly cut is kept for means beyond all the counts that were seen.
        least: ndarray | float = math.log1p(self.y.max()) if self.has_minimiser else -math.inf
        if offset is not None:  # at the largest exposure, so that a row's own plays no part
            least = least + offset - self.family.problem.offset.max()
        return with_upper_tails_cut(self.loss, self.rows, fit, X, prediction, least)

    def fitted_responses(self) -> Responses:
        return Responses(*self.loss.responses(self.family.eta))

    def prior_responses(self) -> Responses:
        lengths = np.einsum("ij,ij->i", self.X, self.X)
        mean, variance, _ = self.loss.averaged(self.family.problem.offset, lengths)
        return Responses(mean, variance)


@dataclass(frozen=True)
class _Prediction(ConvexPrediction):
    loss: ExponentialFamily

    def response_moments(self) -> tuple[ndarray, ndarray]:
        mean, between, within = self.loss.averaged(self.mean, self.spread)
        return mean, between + within

    def response_law(self, origin: ndarray | float, unit: float) -> rv_frozen:
        return self.loss.law(self)
