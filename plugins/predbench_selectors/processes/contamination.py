"""Contamination of the linear process. It strikes any row with probability `share`."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Ge, Lt
from numpy import ndarray
from numpy.random import Generator

from predbench import ByKind

from ..laws import Component, Normal
from .parts import Scale, Share


@dataclass(frozen=True)
class Clean:
    kind: ClassVar = "none"

    def spoil(self, rng: Generator, covariates: ndarray, y: ndarray) -> None:
        """Change the drawn rows in place."""

    def components(
        self, uniforms: ndarray, covariates: ndarray, clean: Component
    ) -> list[Component]:
        """The law of test rows' responses. By a uniform for each, covariates may be changed."""
        return [clean]

    def attenuation(self) -> tuple[float, float]:
        """The factors on the pseudo-true intercept and slopes of least squares."""
        return 1.0, 1.0


@dataclass(frozen=True)
class Outliers(Clean):
    """Adds N(0, sd²) to the response."""

    kind: ClassVar = "outliers"
    share: Share = 0.05
    sd: Scale = 10.0

    def spoil(self, rng: Generator, covariates: ndarray, y: ndarray) -> None:
        y += (rng.random(len(y)) < self.share) * rng.normal(0, self.sd, len(y))

    def components(
        self, uniforms: ndarray, covariates: ndarray, clean: Component
    ) -> list[Component]:
        outlier = replace(clean, share=self.share, added_sd=self.sd)
        return [replace(clean, share=1 - self.share), outlier]


@dataclass(frozen=True)
class ReplacedResponses(Clean):
    """Replaces the response by N(0, sd²)."""

    kind: ClassVar = "replace"
    share: Share = 0.5
    sd: Scale = 0.1

    def spoil(self, rng: Generator, covariates: ndarray, y: ndarray) -> None:
        np.copyto(y, rng.normal(0, self.sd, len(y)), where=rng.random(len(y)) < self.share)

    def components(
        self, uniforms: ndarray, covariates: ndarray, clean: Component
    ) -> list[Component]:
        zeros = np.zeros_like(clean.mean)
        replaced = Component(zeros, zeros + self.sd, Normal(), self.share)
        return [replace(clean, share=1 - self.share), replaced]

    def attenuation(self) -> tuple[float, float]:
        return 1 - self.share, 1 - self.share


@dataclass(frozen=True)
class EasyPoints(Clean):
    """Replaces the covariates and the response by zeros."""

    kind: ClassVar = "easy-points"
    share: Annotated[float, Ge(0), Lt(1)] = 0.5

    def spoil(self, rng: Generator, covariates: ndarray, y: ndarray) -> None:
        kept = rng.random(len(y)) >= self.share
        covariates *= kept
        y *= kept

    def components(
        self, uniforms: ndarray, covariates: ndarray, clean: Component
    ) -> list[Component]:
        kept = uniforms >= self.share
        covariates *= kept
        return [replace(clean, mean=kept * clean.mean, sd=kept * clean.sd)]

    def attenuation(self) -> tuple[float, float]:
        return 1 - self.share, 1.0


Contamination = Annotated[Clean | Outliers | ReplacedResponses | EasyPoints, ByKind()]
