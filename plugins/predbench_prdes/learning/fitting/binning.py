"""A long vector as a few thousand weighted points, which have all but the same likelihood.

Each narrow bin is replaced by points that have its count, means and covariances. The likelihood is
smooth, so only a bin's third and higher moments are lost.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ...arrays import Real, at, chunks
from ...gaussian import log_normal, scaled_exp
from . import grid

SHORT = 300  # a vector up to this length is left as it is
WIDTH = 0.1  # of a bin, in standard deviations
MAX_EVEN_BINS = 2000  # a vector that spans more gets bins that widen far out
LOG_VARIANCE_WIDTH = 0.125
SPIKE_SDS = 8  # beyond so many standard deviations, the spike at zero no longer matters
DROWNED = 2  # where every prior is so many times smoother than the noise, s hardly counts
LEVELS = 512  # more than there can be classes of variance, or of width


class Marginals(NamedTuple):
    """Some components' marginal densities at weighted points."""

    scaled: ndarray  # a row for each component, over the largest at each point
    log_scale: ndarray  # the log of that largest one
    counts: ndarray


class Points(NamedTuple):
    """Values with their variances, each standing for `counts` observations."""

    x: ndarray
    s: Real
    counts: ndarray

    def normals(self, means: Real, variances: ndarray) -> Marginals:
        """Those of the components N(mean, variance)."""
        means, variances = (each[:, None] for each in np.broadcast_arrays(means, variances))
        scaled = np.empty((len(means), len(self.x)))
        log_scale = np.empty(len(self.x))
        for part in chunks(len(self.x), len(means)):
            logs = log_normal(self.x[part], means, at(self.s, part) + variances)
            scaled[:, part], log_scale[part] = scaled_exp(logs)
        return Marginals(scaled, log_scale, self.counts)


def shared(variance: ndarray) -> Real:
    """One number in place of a vector of equal variances."""
    is_one_number_repeated = not variance.strides[0]
    if is_one_number_repeated or variance.min() == variance.max():
        return float(variance[0])
    return variance


def binned(x: ndarray, variance: ndarray) -> Points:
    """Points on which to fit a prior in place of x."""
    s = shared(variance)
    if len(x) <= SHORT:
        return Points(x, s, np.ones(len(x)))
    if not isinstance(s, ndarray):
        width = WIDTH * s**0.5
        first = math.floor(x.min() * (1 / width))
        count = math.floor(x.max() * (1 / width)) - first + 1
        if count <= MAX_EVEN_BINS:
            return _in_even_bins(x, s, width, range(first, first + count))
    return _in_uneven_bins(x, variance)


def _in_even_bins(x: ndarray, s: float, width: float, numbers: range) -> Points:
    """Two points for each bin, at its mean ± its standard deviation."""
    totals = np.zeros((3, len(numbers)))
    for part in chunks(len(x)):
        offsets = x[part] * (1 / width)
        floors = np.floor(offsets)
        offsets -= floors
        floors -= numbers.start
        bins = floors.astype(np.intp)
        totals[0] += np.bincount(bins, minlength=len(numbers))
        totals[1] += np.bincount(bins, offsets, len(numbers))
        offsets *= offsets
        totals[2] += np.bincount(bins, offsets, len(numbers))
    filled = np.flatnonzero(totals[0])
    counts, sums, squares = totals[:, filled]
    means = sums / counts
    sds = np.sqrt(np.maximum(squares / counts - means**2, 0))
    positions = numbers.start + filled + means + np.array([-sds, sds])
    return Points(width * positions.ravel(), s, np.tile(counts / 2, 2))


def _in_uneven_bins(x: ndarray, s: ndarray) -> Points:
    """Four points for each bin of (x, log s), unless it holds no more than that itself."""
    log_s = np.log(s)
    _, bins, counts = np.unique(_keys(x, log_s), return_inverse=True, return_counts=True)

    def mean(values: ndarray) -> ndarray:
        return np.bincount(bins, values) / counts

    x_means = mean(x)
    log_means = mean(log_s)
    x_offsets = x - x_means[bins]
    log_offsets = log_s - log_means[bins]
    # The Cholesky factor of each bin's covariance matrix, applied to the corners of a square.
    x_sds = np.sqrt(mean(x_offsets**2))
    along = mean(x_offsets * log_offsets) / np.where(x_sds > 0, x_sds, 1)
    across = np.sqrt(np.maximum(mean(log_offsets**2) - along**2, 0))
    first, second = np.array([[1, 1, -1, -1], [1, -1, 1, -1]])[..., None]
    corners_x = x_means + first * x_sds
    corners_s = np.exp(log_means + first * along + second * across)

    full = counts > 4
    kept = ~full[bins]
    return Points(
        np.append(x[kept], corners_x[:, full]),
        np.append(s[kept], corners_s[:, full]),
        np.append(np.ones(kept.sum()), np.tile(counts[full] / 4, 4)),
    )


def _keys(x: ndarray, log_s: ndarray) -> ndarray:
    """A number for each bin. It is narrow against the noise, or else against any prior's detail."""
    variance_class = np.floor(log_s / LOG_VARIANCE_WIDTH)
    noise = np.exp(variance_class * (LOG_VARIANCE_WIDTH / 2))
    finest_detail = np.minimum(np.abs(x) / SPIKE_SDS, grid.spacing(x))
    drowned = finest_detail > DROWNED * np.maximum(noise, 1)
    variance_class[drowned] = np.floor(log_s[drowned])
    width_class = np.round(np.log2(np.maximum(noise, finest_detail)))
    place = np.floor(x / (WIDTH * np.exp2(width_class)))
    return ((place * LEVELS + variance_class) * LEVELS + width_class) * 2 + drowned
