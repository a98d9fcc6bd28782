"""Poisson regression: y has the mean exp(η), so the loss is exp(η) − yη + log y!."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray
lazy from scipy.stats import rv_discrete
lazy from scipy.stats.distributions import rv_frozen

from ..elementary import exponential
from ..quantiles import special
from .convex.exponential import ExponentialFamily
from .convex.posterior import ConvexPrediction
from .convex.tilting import Cavities, Moments
from .poisson_lognormal import chance_of_at_most, least_count

LARGEST_POWER = 150  # of e, at which moments are held so that their products stay finite
CLIFF = (-7.0, 3.0)  # the ξ between which exp(−exp(ξ)) falls from 0.999 to 2e-9


@dataclass(frozen=True)
class Poisson(ExponentialFamily):
    name = "poisson"
    response = "count"
    prior_sd = 1.0

    def varying(self, eta: ndarray, y: ndarray) -> ndarray:
        return exponential(eta) - y * eta

    def constant(self, y: ndarray) -> ndarray:
        return special().gammaln(y + 1)

    def responses(self, eta: ndarray) -> tuple[ndarray, ndarray]:
        mean = exponential(eta)
        return mean, mean

    def tilted(self, cavities: Cavities) -> Moments:
        if cavities.guess_mean.max(initial=0) > LARGEST_POWER:  # no count is near exp of that
            cavities = cavities._replace(guess_mean=np.minimum(cavities.guess_mean, LARGEST_POWER))
        return super().tilted(cavities)

    def turn(self, y: ndarray, power: ndarray) -> list[ndarray]:
        return [end - np.log(power) for end in CLIFF]

    def expected(self, mean: ndarray, variance: ndarray, y: ndarray) -> ndarray:
        return exponential(mean + variance / 2) - y * mean

    def averaged(self, mean: ndarray, spread: ndarray) -> tuple[ndarray, ndarray, ndarray]:
        rate = np.exp(np.minimum(mean + spread / 2, LARGEST_POWER))
        return rate, rate**2 * np.expm1(np.minimum(spread, LARGEST_POWER)), rate

    def law(self, prediction: ConvexPrediction) -> rv_frozen:
        model = self

        class PoissonLognormal(rv_discrete):
            def _argcheck(self, mean: ndarray, spread: ndarray) -> ndarray:
                return spread >= 0

            def _pmf(self, k: ndarray, mean: ndarray, spread: ndarray) -> ndarray:
                arrays = np.broadcast_arrays(k, mean, spread)
                y, *normal = (np.ravel(each).astype(float) for each in arrays)
                return np.exp(-model.prediction(*normal).log_score(y)).reshape(arrays[0].shape)

            def _cdf(self, k: ndarray, mean: ndarray, spread: ndarray) -> ndarray:
                return chance_of_at_most(np.floor(k), mean, spread)

            def _ppf(self, level: ndarray, mean: ndarray, spread: ndarray) -> ndarray:
                return least_count(level, mean, spread)

            def _stats(self, mean: ndarray, spread: ndarray) -> tuple[ndarray | None, ...]:
                return *model.prediction(mean, spread).response_moments(), None, None

            def _rvs(
                self, mean: ndarray, spread: ndarray, size: int, random_state: np.random.Generator
            ) -> ndarray:
                return random_state.poisson(random_state.lognormal(mean, np.sqrt(spread), size))

        return PoissonLognormal(name="poisson_lognormal")(prediction.mean, prediction.spread)
