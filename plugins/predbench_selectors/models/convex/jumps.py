"""How far the minimiser could jump, when the loss has kinks and many responses are tied.

So it is for a quantile of counts or ratings, and for a hinge loss whose fit is all but constant.
The Hessian there says that the fit is all but certain, though a few more rows on one side would
move it far. So for each coefficient, and each way, the rows are reweighted as far in favour of that
move as chance allows, and refitted. Without ties, that would give the sandwich interval's ends.

Two moves are tried. The one by the Hessian falls on the rows that are closest to a jump. The one
by least squares is spread over all rows, since several groups of them may have to jump at once.
"""

import math

import numpy as np
from numpy import ndarray

from .family import Family, Path

MANY = 0.5  # times √n; fewer equal responses are lost in the chance of a quantile's rank
FEWEST = 3
# Of the loss's unit: the step in η over which a row's slope is taken on each side. It exceeds the
# error of a minimiser that was found by secants.
ON_KINK = 1e-3
MARGIN = 2.0  # sds of a refit, whose mean stops short of the value that it jumps to
TOLERANCE = 1e-2  # of EP, in sds


def has_many_ties(y: ndarray) -> bool:
    _, counts = np.unique(y, return_counts=True)
    return bool(counts.max() >= max(FEWEST, MANY * math.sqrt(len(y))))


def reach(family: Family, coefficients: ndarray, z: float) -> ndarray:
    """A row of two ends for each row of weights in `coefficients`.

    Args:
        z: The number of standard errors by which the rows are reweighted.
    """
    X = family.problem.design.X
    by_least_squares = np.diag(1 / np.einsum("ij,ij->j", X, X))  # its columns are orthogonal
    both_ways = np.concatenate([-coefficients, coefficients])
    directions = np.concatenate([both_ways @ family.inverse_hessian, both_ways @ by_least_squares])
    ends = _furthest(family, np.tile(both_ways, (2, 1)), directions, z)
    downwards, upwards = ends.reshape(2, 2, len(coefficients)).max(axis=0)
    return np.column_stack([-downwards, upwards])


def _furthest(family: Family, coefficients: ndarray, directions: ndarray, z: float) -> ndarray:
    """How high each coefficient gets, when the rows favour a move of β in its direction."""
    path = Path(family)
    sharpest = np.array([family.max_alpha])
    path.at(sharpest, TOLERANCE)
    start = path.starts(sharpest)
    loss, design, y, _ = family.problem
    step = ON_KINK * loss.untied_unit(family.eta, y)
    slopes_below, _ = loss.derivatives(family.eta - 2 * step, y, step)
    slopes_above, _ = loss.derivatives(family.eta + 2 * step, y, step)
    ends = np.empty(len(coefficients))
    for part in family.batches(len(coefficients)):
        own = coefficients[part]
        moves = directions[part] @ design.X.T
        gains = -moves * np.where(moves > 0, slopes_above, slopes_below)
        gains -= gains.mean(axis=1, keepdims=True)
        sizes = np.linalg.norm(gains, axis=1, keepdims=True)
        weights = np.exp(z * gains / np.where(sizes > 0, sizes, 1))
        refits = family.propagate(family.max_alpha * weights, start, TOLERANCE)
        variances = np.einsum("bj,bjk,bk->b", own, refits.covariances, own)
        ends[part] = np.einsum("bj,bj->b", own, refits.means) + MARGIN * np.sqrt(variances)
    return ends
