"""Predict each row from the rows before it.

The posterior's precision is kept as R'DR, with R unit upper triangular, and takes in one row at a
time by Givens rotations without square roots. That is O(p²) a row, and the rotation yields the
row's residual and its variance x'Sx on the way. All α advance together, in vector registers.
"""

from functools import partial

import numpy as np
from numpy import ndarray

from ..compiling import compiled
from ..search import Grid, Loss
from .blocks import scratch
from .resampling import shuffled
from .spectrum import EPS

LANES = 64  # the most α that advance together


def sequential_loss(
    X: ndarray,
    y: ndarray,
    rng: np.random.Generator | None,
    variance: bool,
    max_alpha: float,
    grid: Grid,
) -> Loss:
    """The mean of (yᵢ − xᵢ'm)², plus xᵢ'Sxᵢ if `variance`, with m and S from the rows before i."""
    rotated, y = shuffled(X, y, rng)
    firsts = _echelon(rotated)
    rank, n = len(firsts), len(y)
    # Where a row is the first in some direction, that much of x'Sx is the prior's, whatever α is.
    novel = [rotated.item(row, k) ** 2 for k, row in enumerate(firsts.tolist())]
    offset = (variance * sum(novel) + float(y[0]) ** 2) / n
    span = (1 / float(np.vdot(X, X)), 1e4 / min(novel)) if rank else (1.0, 1.0)
    curve = partial(_losses, rotated, y, firsts, float(variance))
    return Loss(curve, span, max_alpha=max_alpha, grid=grid, offset=offset)


@compiled
def _echelon(X: ndarray) -> ndarray:
    """Rotate the columns in place so that each new direction among the rows opens a new column.

    The prior is the same in any orthonormal basis, and in this one a direction that no row has had
    yet holds exact zeros, which rounding cannot turn into evidence when α is large. Returns the
    row that opens each column.
    """
    n, p = X.shape
    firsts, rank = np.empty(min(n, p), np.int64), 0
    basis, row, size = np.eye(p), np.empty(p), np.empty(p)
    for i in range(n):
        for k in range(p):
            total = magnitude = 0.0
            for j in range(p):
                total += basis[k, j] * X[i, j]
                magnitude += abs(basis[k, j] * X[i, j])
            row[k], size[k] = total, magnitude
        fresh = False
        for k in range(rank, p):
            fresh |= abs(row[k]) > 1e4 * EPS * size[k]
        for k in range(rank + 1, p if fresh else 0):
            if row[k] != 0:
                length = np.hypot(row[rank], row[k])
                cos, sin, row[rank] = row[rank] / length, row[k] / length, length
                for j in range(p):
                    kept, other = basis[rank, j], basis[k, j]
                    basis[rank, j], basis[k, j] = cos * kept + sin * other, cos * other - sin * kept
        if fresh:
            firsts[rank] = i
            rank += 1
        for k in range(p):
            X[i, k] = row[k] if k < rank else 0.0
    return firsts[:rank]


def _losses(X: ndarray, y: ndarray, firsts: ndarray, variance: float, alphas: ndarray) -> ndarray:
    if len(alphas) < 8:
        return _advance(X, y, firsts, variance, alphas)
    padded = np.ones(-(-len(alphas) // 8) * 8)  # to whole vector registers
    padded[: len(alphas)] = alphas
    groups = range(0, len(padded), LANES)
    losses = [_advance(X, y, firsts, variance, padded[i : i + LANES]) for i in groups]
    return np.concatenate(losses)[: len(alphas)]


@compiled
def _advance(X: ndarray, y: ndarray, firsts: ndarray, variance: float, alphas: ndarray) -> ndarray:
    rank, lanes = len(firsts), len(alphas)
    x = scratch(rank + 1, lanes)  # the response and then the covariates, as they are reduced
    R = scratch(rank * (rank + 1) // 2, lanes)  # packed; each row starts with its response
    inverse, work = scratch(rank, lanes), scratch(4, lanes)  # the first is D⁻¹
    weight, keep, take, total = work[0], work[1], work[2], work[3]
    R[:], inverse[:], total[:], seen = 0, 1, 0, 0
    for i in range(len(y)):
        known = seen
        if seen < rank and firsts[seen] == i:
            seen += 1
        for k in range(seen + 1):
            value = X[i, k - 1] if k else y[i]
            for a in range(lanes):
                x[k, a] = value
        for a in range(lanes):
            weight[a] = alphas[a]
        for j in range(seen - 1, -1, -1):  # the newest direction first
            _rotation(
                x[j + 1], inverse[j], weight, keep, take, total, variance if j < known else 0.0
            )
            first = j * (j + 1) // 2
            _rotate(x, R[first : first + j + 1], x[j + 1], keep, take)
        for a in range(lanes if i else 0):
            total[a] += x[0, a] * x[0, a]
    return total / len(y)


# These two loops are functions of their own because only then does the compiler vectorise them.


@compiled
def _rotation(
    pivot: ndarray,
    inverse: ndarray,
    weight: ndarray,
    keep: ndarray,
    take: ndarray,
    total: ndarray,
    counted: float,
) -> None:
    """Take a row's entry in one direction into D, and add that direction's part of x'Sx."""
    for a in range(len(pivot)):
        gain = pivot[a] * inverse[a]
        spread = pivot[a] * gain
        kept = 1 / (1 + weight[a] * spread)
        total[a] += counted * spread
        weight[a] *= kept
        inverse[a] *= kept
        keep[a], take[a] = kept, weight[a] * gain


@compiled
def _rotate(x: ndarray, R: ndarray, pivot: ndarray, keep: ndarray, take: ndarray) -> None:
    """Apply that rotation to the rest of the row, and to that direction's row of R."""
    for k in range(len(R)):
        for a in range(len(pivot)):
            before, factor = x[k, a], R[k, a]
            x[k, a] = before - pivot[a] * factor
            R[k, a] = keep[a] * factor + take[a] * before
