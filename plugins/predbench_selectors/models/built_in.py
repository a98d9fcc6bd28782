"""The built-in models, with their keys. Each is imported when it is built, so start-up is quick."""

from typing import Annotated

from annotated_types import Ge, Gt, Le

import predbench

from .gaussian.known_variance import KnownVariance
from .working import WorkingModel
lazy from .gaussian.unknown_variance import UnknownVariance
lazy from .logistic import Logistic
lazy from .poisson import Poisson
lazy from .quantile import Quantile


def unknown_variance(
    a0: Annotated[float, Gt(1), Le(1e12)] = 2.0, b0: Annotated[float, Ge(1e-12), Le(1e12)] = 1.0
) -> WorkingModel:
    """Linear regression with normal noise, whose variance has a conjugate prior.

    Args:
        a0: The shape of that inverse gamma prior.
        b0: Its scale, as a multiple of the `noise_variance`. By default that is the prior's mean.
    """
    return UnknownVariance(a0, b0)


def logistic() -> WorkingModel:
    """Logistic regression, for a response of 0s and 1s."""
    return Logistic()


def poisson() -> WorkingModel:
    """Poisson regression with the log link, for counts."""
    return Poisson()


def quantile(level: Annotated[float, Ge(0.001), Le(0.999)] = 0.5) -> WorkingModel:
    """Quantile regression, by the check loss.

    Args:
        level: The share of responses below the line.
    """
    return Quantile(level)


MODELS = [
    predbench.Model("known-variance", "selector", KnownVariance),
    predbench.Model("unknown-variance", "selector", unknown_variance),
    predbench.Model("logistic", "selector", logistic),
    predbench.Model("poisson", "selector", poisson),
    predbench.Model("quantile", "selector", quantile),
]
