"""Predict each row from those before it, in time that is linear in the number of rows.

EP is run on prefixes whose lengths grow geometrically. Each row up to the next prefix gets a site
from the last one's posterior, and is taken in by an exact update. No prediction uses a later row.
"""

from itertools import groupby, pairwise

import numpy as np
from numpy import ndarray

from ...compiling import compiled
from .propagation import Posteriors, Problem, Sites, propagate
from .tilting import Cavities

GROWTH = 1.25  # from one prefix to the next
TOLERANCE = 1e-3  # of EP, in sds; the rows between prefixes cost more accuracy than that
SHORT = 32  # prefixes up to this length are fitted together, and longer ones by powers of 4


def predictions(problem: Problem, alphas: ndarray, start: Sites) -> tuple[ndarray, ndarray]:
    """x'm and x'Sx, with a row for each α. `start` has one too, of sites for a weight of 1."""
    n = len(problem.y)
    means = np.empty((len(alphas), n))
    spreads = np.empty((len(alphas), n))
    for _, group in groupby(
        pairwise(_lengths(n)), lambda pair: (pair[1] // SHORT).bit_length() // 2
    ):
        firsts, ends = np.array(list(group)).T
        part = problem.first_rows(ends[-1])
        counts = np.arange(ends[-1]) < firsts[:, None]
        weights = (alphas[:, None, None] * counts).reshape(-1, ends[-1])
        own_start = Sites(*[each[:, : ends[-1]].repeat(len(firsts), axis=0) for each in start])
        posteriors = propagate(part, weights, own_start, TOLERANCE)

        rows = np.arange(firsts[0], ends[-1])
        prefix_of_row = np.searchsorted(ends, rows, side="right")
        which = len(firsts) * np.arange(len(alphas))[:, None] + prefix_of_row
        sites = _sites(part, posteriors, which, rows, alphas)
        found = _filter(
            np.array(part.design.X[rows], order="C"),
            posteriors.means,
            posteriors.covariances,
            which,
            sites,
        )
        means[:, rows], spreads[:, rows] = found
    return means, spreads


def _lengths(n: int) -> list[int]:
    lengths = [0]
    while lengths[-1] < n:
        lengths.append(min(max(lengths[-1] + 1, int(GROWTH * lengths[-1])), n))
    return lengths


def _sites(
    problem: Problem, posteriors: Posteriors, which: ndarray, rows: ndarray, alphas: ndarray
) -> Sites:
    """For each α and each of the rows, from the posterior whose place is in `which`."""
    offset = problem.offset[rows]
    means = posteriors.row_means[which, rows] + offset
    spreads = posteriors.row_spreads[which, rows]
    cavities = Cavities.unguessed(means, spreads, problem.y[rows], alphas[:, None])
    _, mean, variance = problem.loss.tilted(cavities)
    t = np.maximum(1 / variance - 1 / cavities.variance, 0).reshape(which.shape)
    pull = ((mean - cavities.mean) / cavities.variance).reshape(which.shape)
    counts = (alphas[:, None] > 0) & (spreads > 0)
    return Sites(counts * t, counts * (t * (mean.reshape(which.shape) - offset) + pull))


@compiled
def _filter(
    X: ndarray, means: ndarray, covariances: ndarray, which: ndarray, sites: Sites
) -> ndarray:
    """Each row's x'm and x'Sx, after the sites of the earlier rows that have the same prefix."""
    count, n = which.shape
    p = X.shape[1]
    found = np.empty((2, count, n))
    gain = np.empty(p)
    for a in range(count):
        for i in range(n):
            m = means[which[a, i]]
            S = covariances[which[a, i]]
            mean = spread = 0.0
            for j in range(p):
                total = 0.0
                for k in range(p):
                    total += S[j, k] * X[i, k]
                gain[j] = total
                mean += X[i, j] * m[j]
                spread += X[i, j] * total
            found[0, a, i] = mean
            found[1, a, i] = max(spread, 0.0)
            kept = 1 / (1 + sites.t[a, i] * spread)
            for j in range(p):
                m[j] += gain[j] * (sites.nu[a, i] - sites.t[a, i] * mean) * kept
                factor = gain[j] * sites.t[a, i] * kept
                for k in range(p):
                    S[j, k] -= factor * gain[k]
    return found
