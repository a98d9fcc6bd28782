"""Predict each row from the rows before it.

The posterior's precision is kept as R'DR, with R unit upper triangular, and takes in one row at a
time by Givens rotations without square roots. That is O(p²) a row, and the rotation yields the
row's residual and its x'Sx on the way. Several α advance together, one in each *lane* of a vector.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ...alignment import LINE, aligned
from ...compiling import compiled
from ...elementary import log
from ...search import Loss
from ...spectrum import EPS, Spectrum
from ..fits import Rows
from .student import NoisePrior

LANES = 32  # the most α that advance together
BLOCK = 8  # rows that are taken in together, while an entry of R or D stays in a register
CELLS = BLOCK * LANES  # a number for each lane of each row of a block, row after row
NEW_DIRECTION = 1e4 * EPS  # the share of a row that must lie outside the rows before it
SETTLED = 1e4  # α times a new direction's square, above which the loss no longer changes
# log x − ψ(x) = 1/2x + Σ coefficient/x²ᵏ, from the last k to the first; to 1e-13 for x above 7.
DIGAMMA_SERIES = (-691 / 32760, 1 / 132, -1 / 240, 1 / 252, -1 / 120, 1 / 12)


class Echelon(NamedTuple):
    """Rows in a basis in which each new direction among them opens a new column.

    The prior is the same in any orthonormal basis. In this one, a direction that no row has had yet
    holds exact zeros, which rounding cannot turn into evidence when α is large.
    """

    X: ndarray
    y: ndarray
    openers: ndarray  # the row that opens each column


class Rotations(NamedTuple):
    """In one direction, for each cell."""

    weight: ndarray  # of what is left of the row; after all rotations, α/(1 + αx'Sx)
    keep: ndarray  # the rotation keeps this much of R...
    take: ndarray  # ...and takes this much of the row


def sequential_loss(rows: Rows, expected: bool, prior: NoisePrior | None) -> Loss:
    """The mean over the rows of r², plus x'Sx if the loss is `expected` under the posterior.

    With a prior on the noise, r² gives way to log 2πb − ψ(a) + ar²/b if the loss is expected, and
    otherwise to the same with log(a − 1) for ψ(a) and a − 1 for a. The whole is then halved.
    """
    X = rows.X
    if X.shape[1] > len(X):  # a basis of all p columns would take p² numbers
        X = X @ Spectrum(X, rows.y).V
    X = np.array(X, order="C")
    echelon = Echelon(X, np.array(rows.y), _rotate_to_echelon(X))
    # Where a row is the first in some direction, that much of x'Sx is the prior's, whatever α is.
    novel = [X.item(row, k) ** 2 for k, row in enumerate(echelon.openers.tolist())]
    fixed = _first_row(float(rows.y[0]), expected, prior) + expected * sum(novel)
    span = (1 / float(np.vdot(X, X)), SETTLED / min(novel)) if novel else (1.0, 1.0)
    divisor = len(X) if prior is None else 2 * len(X)
    return Loss(
        lambda alphas: _totals(echelon, expected, prior, alphas) / divisor,
        span,
        offset=fixed / divisor,
    )


def _first_row(y: float, expected: bool, prior: NoisePrior | None) -> float:
    """It is predicted from the prior."""
    if prior is None:
        return y * y
    return math.log(2 * math.pi) + _noise_term(y, prior.a0, prior.b0, expected)


def _totals(echelon: Echelon, expected: bool, prior: NoisePrior | None, alphas: ndarray) -> ndarray:
    if len(alphas) < LINE:
        return _advance(echelon, expected, prior, alphas)
    padded = np.ones(math.ceil(len(alphas) / LINE) * LINE)  # to whole vector registers
    padded[: len(alphas)] = alphas
    groups = [padded[i : i + LANES] for i in range(0, len(padded), LANES)]
    totals = np.concatenate([_advance(echelon, expected, prior, each) for each in groups])
    return totals[: len(alphas)]


@compiled
def _rotate_to_echelon(X: ndarray) -> ndarray:
    """In place. Returns the row that opens each column."""
    n, p = X.shape
    openers = np.empty(min(n, p), np.int64)
    rank = 0
    basis = np.zeros((p, p))
    for k in range(p):
        basis[k, k] = 1
    row = np.empty(p)
    for i in range(n):
        for k in range(p):
            total = 0.0
            for j in range(p):
                total += basis[k, j] * X[i, j]
            row[k] = total
        is_new = False
        for k in range(rank, p):
            magnitude = 0.0
            for j in range(p):
                magnitude += abs(basis[k, j] * X[i, j])
            is_new |= abs(row[k]) > NEW_DIRECTION * magnitude
        if is_new:
            _gather(row, basis, rank)
            openers[rank] = i
            rank += 1
        for k in range(p):
            X[i, k] = row[k] if k < rank else 0.0
    return openers[:rank]


@compiled
def _gather(row: ndarray, basis: ndarray, column: int) -> None:
    """Turn the basis from `column` on, so that the row has no entry beyond that column."""
    for k in range(column + 1, len(row)):
        if row[k] != 0:
            length = np.hypot(row[column], row[k])
            cos = row[column] / length
            sin = row[k] / length
            row[column] = length
            for j in range(len(row)):
                kept = basis[column, j]
                basis[column, j] = cos * kept + sin * basis[k, j]
                basis[k, j] = cos * basis[k, j] - sin * kept


@compiled
def _advance(
    echelon: Echelon, expected: bool, prior: NoisePrior | None, alphas: ndarray
) -> ndarray:
    """The total over all rows but the first, without the prior's part of x'Sx."""
    n = len(echelon.y)
    rank = len(echelon.openers)
    width = len(alphas)
    block = aligned(rank + 1, CELLS)  # the response and then the covariates, as they are reduced
    R = _filled(rank * (rank + 1) // 2, width, 0.0)  # packed; each row starts with its response
    D = _filled(rank, width, 1.0)
    work = aligned(3, CELLS)
    rotations = Rotations(weight=work[0], keep=work[1], take=work[2])
    total = np.zeros(width)
    squares = np.zeros(width)  # 2(b − b₀)
    seen = 0
    for start in range(0, n, BLOCK):
        while seen < rank and echelon.openers[seen] < start + BLOCK:
            seen += 1
        _load(echelon, start, block[: seen + 1])
        _start_weights(alphas, rotations.weight)
        for j in range(seen - 1, -1, -1):  # the newest direction first
            counted_from = echelon.openers[j] + 1 - start if expected else BLOCK
            _find_rotations(block[j + 1], D[j], rotations, total, counted_from)
            first = j * (j + 1) // 2
            for k in range(j + 1):
                _rotate(block[k], R[first + k], block[j + 1], rotations)
        if prior is None:
            _add_squares(block[0], start, total)
            continue
        for row in range(min(BLOCK, n - start)):
            residual = block[0, row * LANES :]
            weight = rotations.weight[row * LANES :]
            if start + row:
                _add_noise_terms(residual, squares, alphas, start + row, expected, prior, total)
            for lane in range(width):
                squares[lane] += weight[lane] * residual[lane] * residual[lane]
    return total


@compiled
def _filled(rows: int, width: int, value: float) -> ndarray:
    array = aligned(rows, width)
    for k in range(rows):
        for lane in range(width):
            array[k, lane] = value
    return array


@compiled
def _load(echelon: Echelon, start: int, block: ndarray) -> None:
    """Copy the rows from `start` to every lane. Past the end come zeros, which change nothing."""
    X, y, _ = echelon
    for row in range(BLOCK):
        i = start + row
        for k in range(len(block)):
            if i >= len(y):
                entry = 0.0
            elif k == 0:
                entry = y[i]
            else:
                entry = X[i, k - 1]
            for lane in range(LANES):
                block[k, row * LANES + lane] = entry


# These loops are functions of their own because only then does the compiler vectorise them.


@compiled
def _start_weights(alphas: ndarray, weight: ndarray) -> None:
    for lane in range(len(alphas)):
        alpha = alphas[lane]
        for row in range(BLOCK):
            weight[row * LANES + lane] = alpha


@compiled
def _find_rotations(
    pivots: ndarray, D: ndarray, rotations: Rotations, total: ndarray, counted_from: int
) -> None:
    """Take the rows' entries in one direction into D, and count that direction's part of x'Sx."""
    weight, keep, take = rotations
    for lane in range(len(D)):
        precision = D[lane]
        variance = 1 / precision
        spread = 0.0
        for row in range(BLOCK):
            cell = row * LANES + lane
            pivot = pivots[cell]
            left = weight[cell]
            if row >= counted_from:
                spread += pivot * pivot * variance
            before = precision
            precision += left * pivot * pivot
            variance = 1 / precision
            kept = before * variance
            keep[cell] = kept
            take[cell] = left * pivot * variance
            weight[cell] = left * kept
        D[lane] = precision
        total[lane] += spread


@compiled
def _rotate(entries: ndarray, R: ndarray, pivots: ndarray, rotations: Rotations) -> None:
    """Apply those rotations to the rows' entries in another column, and to that entry of R."""
    _, keep, take = rotations
    for lane in range(len(R)):
        factor = R[lane]
        for row in range(BLOCK):
            cell = row * LANES + lane
            before = entries[cell]
            entries[cell] = before - pivots[cell] * factor
            factor = keep[cell] * factor + take[cell] * before
        R[lane] = factor


@compiled
def _add_squares(residuals: ndarray, start: int, total: ndarray) -> None:
    for lane in range(len(total)):
        squares = 0.0
        for row in range(BLOCK):
            residual = residuals[row * LANES + lane]
            if start + row:
                squares += residual * residual
        total[lane] += squares


@compiled
def _add_noise_terms(
    residual: ndarray,
    squares: ndarray,
    alphas: ndarray,
    count: int,
    expected: bool,
    prior: NoisePrior,
    total: ndarray,
) -> None:
    for lane in range(len(alphas)):
        a = prior.a0 + alphas[lane] * count / 2
        b = prior.b0 + squares[lane] / 2
        total[lane] += math.log(2 * math.pi) + _noise_term(residual[lane], a, b, expected)


@compiled
def _noise_term(residual: float, a: float, b: float, expected: bool) -> float:
    """log s² + r²/s², with s² ~ InvGamma(a, b): its expectation, or its value at the mean of s²."""
    if not expected:
        return log(b / (a - 1)) + (a - 1) * residual * residual / b
    # ψ(a) = ψ(a + 6) − Σ 1/(a + k) over k below 6, whose terms are taken in pairs from each end.
    outer = a * (a + 5)
    steps = (2 * a + 5) * (1 / outer + 1 / (outer + 4) + 1 / (outer + 6))
    inverse = 1 / (a + 6)
    series = 0.0
    for coefficient in DIGAMMA_SERIES:
        series = (series + coefficient) * (inverse * inverse)
    return log(b * inverse) + inverse / 2 + series + steps + a * residual * residual / b
