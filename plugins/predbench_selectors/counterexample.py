"""Our own analogue of the tempering paper's counterexample, whose statement we did not have.

Poisson counts with the mean ȳ and a Gamma(a, rate b) prior have the α-posterior
Gamma(a + nαȳ, b + nα). Its Bernstein–von Mises limit is N(ȳ, ȳ/(nα)). With α = n^−γ the distance
between them vanishes for γ < 1, but at γ = 1 neither changes with n.
"""

import math

import numpy as np
from scipy import optimize, stats

MEAN_COUNT = 3.0
PRIOR_SHAPE = 2.0
PRIOR_RATE = 1.0
REACH = 12.0  # of the search for crossings of the two densities, in sds of the limit
POINTS = 2001


def mean_gap(n: float, gamma: float) -> float:
    """√n × (the posterior mean − the MLE)."""
    weight = n ** (1 - gamma)
    return math.sqrt(n) * (PRIOR_SHAPE - PRIOR_RATE * MEAN_COUNT) / (PRIOR_RATE + weight)


def total_variation(n: float, gamma: float) -> float:
    """Half the sum of the differences in mass, between the points where the densities cross."""
    weight = n ** (1 - gamma)
    posterior = stats.gamma(PRIOR_SHAPE + weight * MEAN_COUNT, scale=1 / (PRIOR_RATE + weight))
    limit = stats.norm(MEAN_COUNT, math.sqrt(MEAN_COUNT / weight))

    def excess(rate: np.ndarray) -> np.ndarray:
        return posterior.pdf(rate) - limit.pdf(rate)

    rates = MEAN_COUNT + limit.std() * np.linspace(-REACH, REACH, POINTS)
    changes = np.flatnonzero(np.diff(excess(rates) > 0))
    edges = [-math.inf, *(optimize.brentq(excess, *rates[k : k + 2]) for k in changes), math.inf]
    return float(np.abs(np.diff(posterior.cdf(edges) - limit.cdf(edges))).sum()) / 2
