"""The covariates and the mean of a simulated regression. Scenarios choose each by its `kind`."""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar

from annotated_types import Ge, Gt, Le, Lt
from numpy import ndarray
from numpy.random import Generator

from predbench import ByKind

from ..quantiles import special

Real = Annotated[float, Ge(-1e12), Le(1e12)]
Scale = Annotated[float, Ge(1e-12), Le(1e12)]
Share = Annotated[float, Ge(0), Le(1)]
Count = Annotated[int, Ge(1)]


# Covariates, with mean 0. `from_uniforms` turns a row of uniforms for each into that law.


@dataclass(frozen=True)
class NormalCovariates:
    """Standard normal, with corr(xᵢ, xⱼ) = correlation^|i − j|."""

    kind: ClassVar = "normal"
    variance: ClassVar = 1.0
    third_moment: ClassVar = 0.0
    correlation: Annotated[float, Gt(-1), Lt(1)] = 0.0

    def draw(self, rng: Generator, n: int, p: int) -> ndarray:
        return self._correlated(rng.standard_normal((p, n)))

    def from_uniforms(self, uniforms: ndarray) -> ndarray:
        return self._correlated(special().ndtri(uniforms))

    def _correlated(self, X: ndarray) -> ndarray:
        for j in range(1, len(X) if self.correlation else 0):
            X[j] = self.correlation * X[j - 1] + math.sqrt(1 - self.correlation**2) * X[j]
        return X


@dataclass(frozen=True)
class UniformCovariates:
    """Independent, on (−1, 1)."""

    kind: ClassVar = "uniform"
    variance: ClassVar = 1 / 3
    third_moment: ClassVar = 0.0
    correlation: ClassVar = 0.0

    def draw(self, rng: Generator, n: int, p: int) -> ndarray:
        return rng.uniform(-1, 1, (p, n))

    def from_uniforms(self, uniforms: ndarray) -> ndarray:
        return 2 * uniforms - 1


@dataclass(frozen=True)
class ChiSquareCovariates:
    """Independent, each χ² with `df` degrees of freedom less its mean."""

    kind: ClassVar = "chi-square"
    correlation: ClassVar = 0.0
    df: Annotated[float, Ge(1), Le(1e6)] = 2.0

    @property
    def variance(self) -> float:
        return 2 * self.df

    @property
    def third_moment(self) -> float:
        return 8 * self.df

    def draw(self, rng: Generator, n: int, p: int) -> ndarray:
        return rng.chisquare(self.df, (p, n)) - self.df

    def from_uniforms(self, uniforms: ndarray) -> ndarray:
        return special().chdtri(self.df, uniforms) - self.df


Covariates = Annotated[NormalCovariates | UniformCovariates | ChiSquareCovariates, ByKind()]


# Means: what is added to x'β. Its `best_line` has an intercept and a slope in x₁, and no other.


@dataclass(frozen=True)
class LinearMean:
    kind: ClassVar = "linear"

    def added_to(self, linear: ndarray, X: ndarray, variance: float) -> ndarray:
        return linear

    def best_line(self, covariates: Covariates, p: int) -> tuple[float, float]:
        return 0.0, 0.0


@dataclass(frozen=True)
class QuadraticMean:
    """Adds coefficient × (x₁² − E x₁²)."""

    kind: ClassVar = "quadratic"
    coefficient: Real = 1.0

    def added_to(self, linear: ndarray, X: ndarray, variance: float) -> ndarray:
        return linear + self.coefficient * (X[0] ** 2 - variance)

    def best_line(self, covariates: Covariates, p: int) -> tuple[float, float]:
        return 0.0, self.coefficient * covariates.third_moment / covariates.variance


@dataclass(frozen=True)
class InteractionMean:
    """Adds coefficient × the product of the first covariate and the last."""

    kind: ClassVar = "interaction"
    coefficient: Real = 1.0

    def added_to(self, linear: ndarray, X: ndarray, variance: float) -> ndarray:
        return linear + self.coefficient * X[0] * X[-1]

    def best_line(self, covariates: Covariates, p: int) -> tuple[float, float]:
        covariance = covariates.variance * covariates.correlation ** (p - 1)
        slope = covariates.third_moment / covariates.variance if p == 1 else 0.0
        return self.coefficient * covariance, self.coefficient * slope


Mean = Annotated[LinearMean | QuadraticMean | InteractionMean, ByKind()]
