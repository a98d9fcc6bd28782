"""Products of one design with many weightings of its rows, or with many covariance matrices."""

import copy
from functools import lru_cache

import numpy as np
from numpy import ndarray

from ... import products

MOST_PAIRS = 1 << 17  # entries; a larger design is worked through for one weighting at a time...
LONG = 1 << 18  # ...by compiled loops, if it has this many rows × columns², and is not too wide


@lru_cache(maxsize=16)
def _triangle(p: int) -> tuple[ndarray, ndarray, ndarray, ndarray]:
    """The row and column of each pair, its share of S + S', and each entry's place among them."""
    first, second = np.triu_indices(p)
    places = np.empty((p, p), int)
    places[first, second] = places[second, first] = np.arange(len(first))
    return first, second, np.where(first == second, 0.5, 1.0), places


class Design:
    """Its columns are best orthogonal, since covariance matrices are used as they are.

    If it is to be `reused`, and is small, the products of its pairs of columns are stored.
    """

    def __init__(self, X: ndarray, reused: bool = True) -> None:
        self.X = X
        self.n, self.p = X.shape
        self.identity = np.eye(self.p)
        self._is_long = self.n * self.p**2 >= LONG and 1 < self.p <= products.MOST_COLUMNS
        self._pairs: ndarray | None = None
        if reused and self.n * self.p * (self.p + 1) / 2 <= MOST_PAIRS:
            self._first, self._second, self._shares, self._places = _triangle(self.p)
            self._pairs = X.take(self._first, axis=1) * X.take(self._second, axis=1)

    @classmethod
    def rotated(cls, X: ndarray, V: ndarray, reused: bool = True) -> Design:
        """XV, with each column in one piece of memory."""
        return cls((V.T @ X.T).T, reused)

    def first_rows(self, count: int) -> Design:
        first = copy.copy(self)
        first.X = self.X[:count]
        first.n = count
        if self._pairs is not None:
            first._pairs = self._pairs[:count]
        return first

    def sums(self, weights: ndarray, values: ndarray) -> tuple[ndarray, ndarray]:
        """X' diag(w) X and X'v, for each row w of weights, none negative, and row v of values."""
        if self._pairs is not None:
            return weights.dot(self._pairs).take(self._places, axis=1), values.dot(self.X)
        columns = np.ascontiguousarray(self.X.T)
        if not self._is_long:
            weighted = (columns * roots for roots in np.sqrt(weights))
            return np.array([each @ each.T for each in weighted]), values.dot(self.X)
        matrices = np.empty((len(weights), self.p, self.p))
        vectors = np.empty((len(weights), self.p))
        for k in range(len(weights)):
            matrices[k], vectors[k] = products.column_sums(columns, weights[k], values[k])
        return matrices, vectors

    def marginals(self, means: ndarray, covariances: ndarray) -> tuple[ndarray, ndarray]:
        """x'm and x'Sx, with a row for each m and its S, and a column for each x."""
        if self._pairs is not None:
            # A computed inverse is not quite symmetric, and its errors cancel only as a whole.
            both = covariances + covariances.transpose(0, 2, 1)
            packed = both[:, self._first, self._second] * self._shares
            return means.dot(self.X.T), packed.dot(self._pairs.T)
        columns = np.ascontiguousarray(self.X.T)
        if not self._is_long:
            forms = [np.einsum("ji,ji->i", each @ columns, columns) for each in covariances]
            return means.dot(columns), np.array(forms)
        linear, spreads = np.zeros((2, len(means), self.n))
        for k in range(len(means)):
            products.row_forms(columns, means[k], covariances[k], linear[k], spreads[k])
        return linear, spreads

    def cross_products(self, weights: ndarray) -> ndarray:
        """X' diag(weights) X alone, for one weighting."""
        return self.sums(weights[None], weights[None])[0][0]

    def spreads(self, covariance: ndarray) -> ndarray:
        """x'Sx alone, for one S."""
        return self.marginals(np.zeros((1, self.p)), covariance[None])[1][0]
