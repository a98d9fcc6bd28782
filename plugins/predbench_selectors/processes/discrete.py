"""Simulated regressions whose responses are 0 or 1, or counts."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le
from numpy import ndarray
from numpy.random import Generator

from predbench import InputError

from ..laws import Nodes, Normal, Outcomes, TestSet, even_rule
from ..models.working import WorkingModel
from ..quantiles import special
from . import log_linear
from .simulated import Simulated

NEGLECTED = 1e-9  # the probability of the counts that a test row's law leaves out, at each end
MOST_OUTCOMES = 20_000_000  # in all of a test set's laws
MOST_PANELS_PER_SD = 100  # of an omitted term, which has one for each unit of η up to that
LARGEST_LOG_MEAN = 30.0  # counts beyond this are no longer exact as floats


@dataclass(frozen=True)
class Binary(Simulated):
    """y is 1 with the probability that the `link` gives, and is then flipped with another."""

    response = "binary"
    _: KW_ONLY
    link: Literal["logit", "probit", "cloglog", "cauchit"] = "logit"
    flipped: Annotated[float, Ge(0), Le(0.5)] = 0.0

    def _chances(self, eta: ndarray) -> ndarray:
        match self.link:
            case "logit":
                chances = special().expit(eta)
            case "probit":
                chances = special().ndtr(eta)
            case "cloglog":
                chances = -np.expm1(-np.exp(np.minimum(eta, LARGEST_LOG_MEAN)))
            case "cauchit":
                chances = 0.5 + np.arctan(eta) / math.pi
        return self.flipped + (1 - 2 * self.flipped) * chances

    def responses(self, rng: Generator, covariates: ndarray) -> ndarray:
        chances = self._chances(self.predictor(covariates))
        return 1.0 * (rng.random(len(chances)) < chances)

    @property
    def has_known_law(self) -> bool:
        return not self.omit or (self.mean.kind == "linear" and self.covariates.kind == "normal")

    def rows_with_law(self, covariates: ndarray, uniforms: ndarray) -> TestSet:
        if self.omit and self.has_known_law:  # what is omitted adds a normal term to η
            sd = math.sqrt(max(self.projection[1], 0))
            z, weights = even_rule(Normal(), 1 / min(max(sd, 1), MOST_PANELS_PER_SD))
            chances = weights @ self._chances(
                self.projected_predictor(covariates) + sd * z[:, None]
            )
        else:
            chances = self._chances(self.predictor(covariates))
        law = Outcomes(np.array([0, 1]), np.column_stack([1 - chances, chances]).clip(0))
        entropy = law.entropy() if self.has_known_law else None
        return TestSet(self.design(covariates), *law.moments(), entropy, law)


@dataclass(frozen=True)
class Counts(Simulated):
    """y has the mean μ = exp(η) and the variance μ + `dispersion` × μ².

    That is Poisson at 0, and otherwise negative binomial; at 1 it is geometric.
    """

    response = "count"
    _: KW_ONLY
    dispersion: Annotated[float, Ge(0), Le(100)] = 0.0

    def _means(self, covariates: ndarray) -> ndarray:
        eta = self.predictor(covariates)
        if eta.max() > LARGEST_LOG_MEAN:
            raise InputError(f"a mean count is exp({eta.max():.3g}); make beta smaller")
        return np.exp(np.maximum(eta, -LARGEST_LOG_MEAN))

    def responses(self, rng: Generator, covariates: ndarray) -> ndarray:
        rates = self._means(covariates)
        if self.dispersion:
            rates *= rng.gamma(1 / self.dispersion, self.dispersion, len(rates))
        return 1.0 * rng.poisson(rates)

    @property
    def has_known_law(self) -> bool:
        return not self.omit

    def pseudo_true(self, model: WorkingModel) -> ndarray:
        found = log_linear.closed_form(self) if model.name == "poisson" else None
        return super().pseudo_true(model) if found is None else found

    def _log_masses(self, y: ndarray, means: ndarray) -> ndarray:
        gammaln = special().gammaln
        if not self.dispersion:
            return y * np.log(means) - means - gammaln(y + 1)
        size = 1 / self.dispersion
        ways = -np.log(y + size) - special().betaln(size, y + 1)
        return ways - y * np.log1p(size / means) - size * np.log1p(means / size)

    def _range(self, means: ndarray) -> tuple[ndarray, ndarray]:
        """Counts beyond which the tails are neglected, by Bernstein's inequality."""
        nats = -math.log(NEGLECTED)
        reach = np.sqrt(2 * nats * (means + self.dispersion * means**2))
        tail = nats * (1 / 3 + self.dispersion * means)
        return np.floor(np.maximum(means - reach, 0)), np.ceil(means + reach + tail)

    def rows_with_law(self, covariates: ndarray, uniforms: ndarray) -> TestSet:
        means = self._means(covariates)
        low, high = self._range(means)
        if (high - low).sum() > MOST_OUTCOMES:
            raise InputError(f"the counts' laws are too wide to list: a mean is {means.max():.3g}")
        sizes = (high - low + 1).astype(int)
        rows = np.repeat(np.arange(len(means)), sizes)
        values = np.arange(len(rows)) - (np.cumsum(sizes) - sizes - low)[rows]
        masses = np.exp(self._log_masses(values, means[rows]))
        matter = masses > NEGLECTED / (1 + self.dispersion * means[rows])
        rows, values, masses = rows[matter], values[matter], masses[matter]
        law = Outcomes.of_nodes(Nodes(rows, values, masses / np.bincount(rows, masses)[rows]))
        entropy = law.entropy() if self.has_known_law else None
        return TestSet(self.design(covariates), *law.moments(), entropy, law)
