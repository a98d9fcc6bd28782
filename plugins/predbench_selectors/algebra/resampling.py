"""Shuffles, and cross-products of bootstrap resamples without forming the resamples."""

from collections.abc import Iterator

import numpy as np
from numpy import ndarray

from ..compiling import compiled

ENTRIES = 1 << 18  # of the weights or the products that are held at once


def shuffled(X: ndarray, y: ndarray, rng: np.random.Generator | None) -> tuple[ndarray, ndarray]:
    """Copies with the rows in a random order or, without `rng`, as they are."""
    X, y = np.array(X, float, order="C"), np.array(y, float)
    if rng is not None:
        _shuffle(X, y, rng.random(len(y)))
    return X, y


@compiled
def _shuffle(X: ndarray, y: ndarray, uniforms: ndarray) -> None:
    """Fisher and Yates's, in place."""
    for i in range(1, len(y)):
        k = int(uniforms[i] * (i + 1))
        y[i], y[k] = y[k], y[i]
        for j in range(X.shape[1]):
            X[i, j], X[k, j] = X[k, j], X[i, j]


def resampled_products(A: ndarray, resamples: int, rng: np.random.Generator) -> Iterator[ndarray]:
    """A*A*' for resamples A* of the columns of A, a stack of them at a time."""
    k, n = A.shape
    first, second = np.triu_indices(k)
    pairs = A[first] * A[second] if len(first) * n <= 32 * ENTRIES else None
    step = max(1, ENTRIES // max(n, k * k))
    for start in range(0, resamples, step):
        size = min(step, resamples - start)
        weights = _counts(rng.random((size, n)))
        if pairs is None:
            yield np.array([(A * each) @ A.T for each in weights])
        else:
            products = np.empty((size, k, k))
            products[:, first, second] = products[:, second, first] = weights @ pairs.T
            yield products


@compiled
def _counts(uniforms: ndarray) -> ndarray:
    """How often each row is drawn, in each resample."""
    counts, n = np.zeros_like(uniforms), uniforms.shape[1]
    for b in range(len(uniforms)):
        for i in range(n):
            counts[b, np.uint32(uniforms[b, i] * n)] += 1
    return counts
