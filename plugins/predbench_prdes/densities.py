"""Rules that are given by their log density."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from predbench import Invalid

from .gaussian import log_normal
from .priors.prior import Prior

LogDensity = Callable[[ndarray, ndarray], ndarray]


class Density(NamedTuple):
    """A log density with further facts about it.

    Attributes:
        log_density: log p(y | x), as a function of `(y, x)` that broadcasts.
        jumps: It jumps at ± each of these x.
        prior: A prior behind it, which is only drawn in figures.
    """

    log_density: LogDensity
    jumps: Sequence[float] = ()
    prior: Prior | None = None


def as_density(output: object, r: float) -> Density:
    """Whatever a prde returned for this r, as a density."""
    if isinstance(output, Density):
        return output
    if isinstance(output, Prior):
        return Density(partial(output.log_predictive, r=r), prior=output)
    if callable(output):
        return Density(output)
    raise Invalid(f"a prde must return a log density, a Density or a Prior, not {output!r:.80}")


@dataclass(frozen=True)
class Switching:
    """A log density: a Bayes rule's for |x| ≤ threshold, and that of N(x, variance) beyond.

    Without a prior, θ is taken to be 0 below the threshold. The integration knows this form, and
    treats the two sides apart.
    """

    threshold: float
    prior: Prior | None
    r: float
    variance: float

    def __call__(self, y: ndarray, x: ndarray) -> ndarray:
        below = log_normal(y, 0, self.r)
        if self.prior:
            below = self.prior.log_predictive(y, x, self.r)
        return np.where(np.abs(x) <= self.threshold, below, log_normal(y, x, self.variance))


def switching(threshold: float, prior: Prior | None, r: float, variance: float) -> Density:
    """A `Switching` log density, with its jump declared."""
    return Density(Switching(threshold, prior, r, variance), [threshold], prior)
