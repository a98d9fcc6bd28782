"""Posteriors on bootstrap resamples, for every α from one pass over each resample.

Let t be the least-squares fit to all the rows, and e its residuals. A resample has A = X'X and
u = X'e. With unit noise, its posterior has t at the squared distance

    Q(α) = (αu − t)'(I + αA)⁻¹(αu − t).

Once A is turned to a tridiagonal matrix, that costs O(p) for each α.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ...compiling import compiled
from ...products import counted_grams
from ...spectrum import Spectrum
from ..resampling import resample_counts

FEW_COLUMNS = 40  # up to which the products of their pairs stay in the cache


class Resamples(NamedTuple):
    """In each resample's own basis. Every array has a column for each resample."""

    diagonal: ndarray  # of A
    above: ndarray  # the entry of A above each diagonal one; 0 for the first
    u: ndarray
    t: ndarray
    squares: ndarray  # e'e

    @classmethod
    def draw(cls, spectrum: Spectrum, count: int, rng: np.random.Generator) -> Resamples:
        vectors = [np.zeros((spectrum.rank, count)) for _ in range(4)]
        resamples = cls(*vectors, squares=np.empty(count))  # type: ignore[misc]
        columns = np.empty((spectrum.rank + 1, len(spectrum.y)))
        np.multiply(spectrum.U, spectrum.root[:, None], out=columns[:-1])
        columns[-1] = spectrum.residuals()
        done = 0
        for products in _cross_products(columns, count, rng):
            _store(products, spectrum.coordinates, resamples, done)
            done += len(products)
        return resamples

    def distances(self, alphas: ndarray) -> ndarray:
        """Q, with a row for each α."""
        return _distances(self, alphas)


def _cross_products(columns: ndarray, count: int, rng: np.random.Generator) -> Iterator[ndarray]:
    """For stacks of resamples, the lower triangle of the columns' cross-products, row by row."""
    size, n = columns.shape
    stacks = resample_counts(n, count, rng)
    if size <= FEW_COLUMNS:
        for counts in stacks:
            yield counted_grams(columns, counts)
    else:
        triangle = np.tril_indices(size)
        for counts in stacks:
            for weights in counts:
                weighted = columns * np.sqrt(weights, dtype=float)
                yield (weighted @ weighted.T)[triangle][None]


@compiled
def _store(products: ndarray, fit: ndarray, resamples: Resamples, done: int) -> None:
    p = len(fit)
    A = np.empty((p, p))
    vectors = np.empty((2, p))  # u and t
    work = np.empty((2, p))
    for b in range(len(products)):
        for j in range(p):
            for k in range(j + 1):
                A[j, k] = A[k, j] = products[b, j * (j + 1) // 2 + k]
            vectors[0, j] = products[b, p * (p + 1) // 2 + j]
            vectors[1, j] = fit[j]
        for j in range(p - 1, 0, -1):
            resamples.above[j, done + b] = _reflect(A, vectors, j, work)
        for j in range(p):
            resamples.diagonal[j, done + b] = A[j, j]
            resamples.u[j, done + b] = vectors[0, j]
            resamples.t[j, done + b] = vectors[1, j]
        resamples.squares[done + b] = products[b, -1]


@compiled
def _reflect(A: ndarray, vectors: ndarray, size: int, work: ndarray) -> float:
    """Householder's reflection of the first `size` axes that leaves row `size` one entry in them.

    Returns that entry. Going from the last row up keeps the small eigenvalues, which come first.
    """
    last = size - 1
    rest = 0.0
    for k in range(last):
        rest += A[size, k] * A[size, k]
    if rest == 0:
        return A[size, last]
    entry = -math.copysign(math.sqrt(rest + A[size, last] ** 2), A[size, last])
    for k in range(size):
        work[0, k] = A[size, k]
    work[0, last] -= entry  # the normal of the mirror
    factor = -1 / (entry * work[0, last])  # 2 over its squared length
    overlap = 0.0
    for j in range(size):
        total = 0.0
        for k in range(size):
            total += A[j, k] * work[0, k]
        work[1, j] = factor * total
        overlap += work[0, j] * work[1, j]
    for j in range(size):
        work[1, j] -= factor * overlap / 2 * work[0, j]
    for j in range(size):
        normal = work[0, j]
        image = work[1, j]
        for k in range(size):
            A[j, k] -= normal * work[1, k] + image * work[0, k]
    for j in range(len(vectors)):
        total = 0.0
        for k in range(size):
            total += vectors[j, k] * work[0, k]
        for k in range(size):
            vectors[j, k] -= factor * total * work[0, k]
    return entry


@compiled
def _distances(resamples: Resamples, alphas: ndarray) -> ndarray:
    """By elimination down the tridiagonal matrix I + αA, whose pivots are at least 1."""
    p, count = resamples.diagonal.shape
    Q = np.zeros((len(alphas), count))
    inverse_pivot = np.zeros(count)
    remainder = np.zeros(count)
    for k in range(len(alphas)):
        alpha = alphas[k]
        for j in range(p):
            for b in range(count):
                above = alpha * resamples.above[j, b]
                multiplier = above * inverse_pivot[b]
                pivot = 1 + max(alpha * resamples.diagonal[j, b] - multiplier * above, 0.0)
                gap = alpha * resamples.u[j, b] - resamples.t[j, b]
                remainder[b] = gap - multiplier * remainder[b]
                inverse_pivot[b] = 1 / pivot
                Q[k, b] += remainder[b] * remainder[b] * inverse_pivot[b]
    return Q
