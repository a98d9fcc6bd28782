"""Simulated vectors: fixed means, and new noise in each replication."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le
from numpy import ndarray
lazy from scipy.special import ndtri

from predbench import InputError

from ...arrays import Real
from ...setting import Ratio
from ..vector import Vector

MAX_LENGTH = 10_000_000
GOLDEN = (5**0.5 - 1) / 2  # its multiples, modulo 1, cover [0, 1] evenly along any run

Size = Annotated[float, Ge(-1e4), Le(1e4)]


@dataclass(frozen=True)
class Means:
    """A vector of n means, of which the first `signals` are not zero.

    Attributes:
        n: The vector's length.
        signals: How many means are not zero.
        size: Their value or, if the pattern is `normal`, their standard deviation.
        r: The future's variance over the past's.
        pattern: `constant`, or `normal` for evenly spaced quantiles of a normal.
        centre: Added to every signal.
        variance_spread: The past variances lie evenly in logs, from 1 over this up to this.
    """

    n: Annotated[int, Ge(2), Le(MAX_LENGTH)]
    signals: Annotated[int, Ge(0)]
    size: Size
    r: Ratio
    pattern: Literal["constant", "normal"] = "constant"
    centre: Size = 0.0
    variance_spread: Annotated[float, Ge(1), Le(1e4)] = 1.0

    def __post_init__(self) -> None:
        if self.signals > self.n:
            raise InputError(f"signals: at most n = {self.n}, got {self.signals}")

    def theta(self) -> ndarray:
        shape = np.ones(self.signals)
        if self.pattern == "normal":
            shape = ndtri((np.arange(self.signals) + 0.5) / self.signals)
        return np.append(self.centre + self.size * shape, np.zeros(self.n - self.signals))

    def variances(self) -> Real:
        if self.variance_spread == 1:
            return 1.0
        return self.variance_spread ** (2 * (GOLDEN * np.arange(self.n) % 1) - 1)

    def __call__(self, rng: np.random.Generator) -> Vector:
        theta = self.theta()
        s = self.variances()
        t = self.r * s
        x = theta + np.sqrt(s) * rng.standard_normal(self.n)
        y = theta + np.sqrt(t) * rng.standard_normal(self.n)
        return Vector(x, s, t, theta, y)
