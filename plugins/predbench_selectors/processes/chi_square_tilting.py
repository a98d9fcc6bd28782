"""Independent χ² covariates, each less its mean, when their law is tilted by exp(η).

Tilted by exp(bx), one of them has the log mass K(b) = −df·[b + ½ log(1 − 2b)] and the mean K′(b).
Given the first covariate, η is linear in the others. So only that one takes a quadrature.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ..quantiles import special
from .parts import InteractionMean, Mean

# The trapezoid rule runs over the log of the χ² variable, where its integrand is smooth and fades.
WIDEST = (-100.0, 25.0)  # a mass that has not faded by the upper end counts as infinite
NODES = 4001
ZOOMS = 3  # on the nodes that count, since many degrees of freedom give a narrow peak
FADED = 40.0  # below the peak, in log mass


class Tilted(NamedTuple):
    """E exp(η), as its log, and E[x exp(η)] over that."""

    log_mass: float
    mean: ndarray


def log_mass(df: float, slopes: ndarray) -> ndarray:
    """K, for slopes below ½."""
    return -df * (slopes + np.log1p(-2 * slopes) / 2)


def tilted_mean(df: float, slopes: ndarray) -> ndarray:
    """K′."""
    return df * 2 * slopes / (1 - 2 * slopes)


def slopes_for(df: float, means: ndarray) -> ndarray:
    """The inverse of K′, for means above −df."""
    return means / (2 * (means + df))


def tilted(df: float, beta: ndarray, mean: Mean) -> Tilted | None:
    """For η = β'x + what `mean` adds. None if the mass is infinite."""
    between = beta[1:-1]  # no further mean involves these
    low, high = WIDEST
    for _ in range(ZOOMS):
        logs, step = np.linspace(low, high, NODES, retstep=True)
        first = np.exp(logs) - df
        own_term, last = _given_the_first(df, beta, mean, first)
        if np.any(between >= 0.5) or np.any(last >= 0.5):
            return None
        log_density = df / 2 * (logs - math.log(2)) - np.exp(logs) / 2 - math.lgamma(df / 2)
        terms = log_density + own_term + log_mass(df, last)
        counting = np.flatnonzero(terms >= terms.max() - FADED)
        if logs[counting[-1]] == WIDEST[1]:
            return None
        low, high = logs[counting[[0, -1]]] + (-step, step)
    weights = special().softmax(terms)
    total = special().logsumexp(terms) + math.log(step) + log_mass(df, between).sum()
    means = [weights @ first, *tilted_mean(df, between), weights @ tilted_mean(df, last)]
    return Tilted(total, np.array(means[: len(beta)]))


def _given_the_first(
    df: float, beta: ndarray, mean: Mean, first: ndarray
) -> tuple[ndarray, ndarray]:
    """At each value of the first covariate: its own part of η, and the slope on the last one."""
    own_term = beta[0] * first
    if len(beta) == 1:
        return mean.added_to(own_term, first[None], 2 * df), np.zeros(len(first))
    if isinstance(mean, InteractionMean):
        return own_term, beta[-1] + mean.coefficient * first
    return mean.added_to(own_term, first[None], 2 * df), np.full(len(first), beta[-1])
