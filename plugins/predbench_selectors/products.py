"""Products of matrices with few columns and many rows, at which BLAS is up to three times slower.

Each matrix is given transposed and in C order. Its columns are taken three against three, so that
nine sums stay in registers, and its rows a block at a time, so that they stay in the cache.
"""

import numpy as np
from numpy import ndarray

from .alignment import aligned
from .compiling import compiled

TILE = 3
BLOCK = 384
MOST_COLUMNS = 128  # beyond which a block outgrows the cache, and BLAS takes over

Columns = tuple[ndarray, ndarray, ndarray]
Numbers = tuple[float, float, float]


@compiled
def counted_grams(columns: ndarray, counts: ndarray) -> ndarray:
    """For each row c of counts, the lower triangle of X' diag(c) X, row by row.

    It is quicker than `column_sums` if there are many such rows, and few columns.
    """
    p, n = columns.shape
    pairs = aligned(p * (p + 1) // 2, BLOCK)
    floats = aligned(TILE, BLOCK)
    sums = np.zeros((len(counts) + TILE, len(pairs) + TILE))
    for start in range(0, n, BLOCK):
        end = min(start + BLOCK, n)
        for j in range(p):
            for k in range(j + 1):
                pair = pairs[j * (j + 1) // 2 + k]
                _multiply(columns[j, start:end], columns[k, start:end], pair)
        for j in range(0, len(counts), TILE):
            for place in range(min(TILE, len(counts) - j)):
                own = counts[j + place, start:end]
                for i in range(len(own)):
                    floats[place, i] = own[i]
            left = _three(floats, 0, 0, end - start)
            for k in range(0, len(pairs), TILE):
                _add_products(left, _three(pairs, k, 0, end - start), sums, j, k)
    return sums[: len(counts), : len(pairs)]


@compiled
def column_sums(columns: ndarray, weights: ndarray, values: ndarray) -> tuple[ndarray, ndarray]:
    """X' diag(weights) X and X' values, in one pass."""
    p, n = columns.shape
    linear = np.zeros(p)
    sums = np.zeros((p + TILE, p + TILE))
    weighted = aligned(TILE, BLOCK)
    for start in range(0, n, BLOCK):
        end = min(start + BLOCK, n)
        for j in range(0, p, TILE):
            for place in range(min(TILE, p - j)):
                own = columns[j + place, start:end]
                _multiply(own, weights[start:end], weighted[place])
                linear[j + place] += _inner(own, values[start:end])
            left = _three(weighted, 0, 0, end - start)
            for k in range(0, j + 1, TILE):
                _add_products(left, _three(columns, k, start, end), sums, j, k)
    for j in range(p):
        for k in range(j):
            sums[k, j] = sums[j, k]
    return sums[:p, :p], linear


@compiled
def row_forms(columns: ndarray, m: ndarray, S: ndarray, linear: ndarray, forms: ndarray) -> None:
    """For each row x, add x'm to `linear` and x'Sx to `forms`, in one pass."""
    p, n = columns.shape
    padded = np.zeros(p + TILE)
    lower = np.zeros((p + TILE, p + TILE))
    for j in range(p):
        padded[j] = m[j]
        for k in range(j):
            lower[j, k] = S[j, k] + S[k, j]
        lower[j, j] = S[j, j]
    for start in range(0, n, BLOCK):
        end = min(start + BLOCK, n)
        for j in range(0, p, TILE):
            left = _three(columns, j, start, end)
            _add_linear(left, (padded[j], padded[j + 1], padded[j + 2]), linear[start:end])
            for k in range(0, j + 1, TILE):
                _add_forms(left, _three(columns, k, start, end), lower, j, k, forms[start:end])


@compiled
def _multiply(a: ndarray, b: ndarray, out: ndarray) -> None:
    for i in range(len(a)):
        out[i] = a[i] * b[i]


@compiled
def _inner(a: ndarray, b: ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@compiled
def _three(columns: ndarray, first: int, start: int, end: int) -> Columns:
    """The last column stands in for any beyond it."""
    second = min(first + 1, len(columns) - 1)
    third = min(first + 2, len(columns) - 1)
    return columns[first, start:end], columns[second, start:end], columns[third, start:end]


@compiled
def _add_products(left: Columns, right: Columns, sums: ndarray, j: int, k: int) -> None:
    """To the tile of `sums` that starts at (j, k). Sums beyond the matrix mean nothing."""
    first = second = third = (0.0, 0.0, 0.0)
    for i in range(len(left[0])):
        row = right[0][i], right[1][i], right[2][i]
        first = _plus(first, left[0][i], row)
        second = _plus(second, left[1][i], row)
        third = _plus(third, left[2][i], row)
    for place in range(TILE):
        sums[j, k + place] += first[place]
        sums[j + 1, k + place] += second[place]
        sums[j + 2, k + place] += third[place]


@compiled
def _add_linear(columns: Columns, factors: Numbers, totals: ndarray) -> None:
    for i in range(len(totals)):
        totals[i] += _dot((columns[0][i], columns[1][i], columns[2][i]), factors)


@compiled
def _add_forms(left: Columns, right: Columns, S: ndarray, j: int, k: int, forms: ndarray) -> None:
    """With the tile of S that starts at (j, k)."""
    first = S[j, k], S[j, k + 1], S[j, k + 2]
    second = S[j + 1, k], S[j + 1, k + 1], S[j + 1, k + 2]
    third = S[j + 2, k], S[j + 2, k + 1], S[j + 2, k + 2]
    for i in range(len(forms)):
        row = right[0][i], right[1][i], right[2][i]
        images = _dot(first, row), _dot(second, row), _dot(third, row)
        forms[i] += _dot((left[0][i], left[1][i], left[2][i]), images)


@compiled
def _plus(sums: Numbers, factor: float, row: Numbers) -> Numbers:
    return sums[0] + factor * row[0], sums[1] + factor * row[1], sums[2] + factor * row[2]


@compiled
def _dot(a: Numbers, b: Numbers) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
