"""Noise for the linear process. `draw`, `entropy` and `shape` are for the variance 1."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Ge, Gt, Le, Lt
from numpy import ndarray
from numpy.random import Generator

from predbench import ByKind

from ..laws import Normal, Shape
from ..quantiles import special
from .parts import Scale


@dataclass(frozen=True)
class NormalNoise:
    """A `heteroskedastic` share of the variance is proportional to x₁²."""

    kind: ClassVar = "normal"
    sd: Scale = 1.0
    heteroskedastic: Annotated[float, Ge(0), Lt(1)] = 0.0

    def variances(self, covariates: ndarray, covariate_variance: float) -> ndarray | float:
        share = self.heteroskedastic
        if not share:
            return self.sd**2
        return self.sd**2 * (1 - share + share * covariates[0] ** 2 / covariate_variance)

    @property
    def shape(self) -> Shape:
        return Normal()

    def draw(self, rng: Generator, n: int) -> ndarray:
        return rng.standard_normal(n)

    def entropy(self) -> float:
        return math.log(2 * math.pi * math.e) / 2


@dataclass(frozen=True)
class LaplaceNoise(NormalNoise):
    kind: ClassVar = "laplace"

    @property
    def shape(self) -> Shape:
        return self

    def edges(self) -> Sequence[float]:
        return _mirrored([1, 2, 4, 6, 8, 11, 15, 20])

    def density(self, z: ndarray) -> ndarray:
        return np.exp(-math.sqrt(2) * np.abs(z))

    def draw(self, rng: Generator, n: int) -> ndarray:
        return rng.laplace(0, math.sqrt(0.5), n)

    def entropy(self) -> float:
        return 1 + math.log(2) / 2


@dataclass(frozen=True)
class StudentNoise(NormalNoise):
    kind: ClassVar = "student"
    df: Annotated[float, Gt(2), Le(1e6)] = 3.0

    @property
    def shape(self) -> Shape:
        return self

    def edges(self) -> Sequence[float]:
        """They double from the width of the peak up to where the tail's share of E|Z| is 1e-8."""
        edges = [min(1, math.sqrt(self.df - 2) / 2)]
        while edges[-1] ** 2 * self.density(np.array(edges[-1])) > 1e-8 or edges[-1] < 1:
            edges.append(2 * edges[-1])
        return _mirrored(edges)

    def density(self, z: ndarray) -> ndarray:
        return np.exp(-(self.df + 1) / 2 * np.log1p(z * z / (self.df - 2)))

    def draw(self, rng: Generator, n: int) -> ndarray:
        return rng.standard_t(self.df, n) * math.sqrt(1 - 2 / self.df)

    def entropy(self) -> float:
        half = self.df / 2
        tails = (half + 0.5) * (special().digamma(half + 0.5) - special().digamma(half))
        return float(tails + special().betaln(half, 0.5) + math.log(self.df - 2) / 2)


def _mirrored(positive: Sequence[float]) -> list[float]:
    return [*(-each for each in reversed(positive)), 0, *positive]


Noise = Annotated[NormalNoise | LaplaceNoise | StudentNoise, ByKind()]
