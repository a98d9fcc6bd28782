"""Products of one design with many weightings of its rows, or with many covariance matrices."""

from __future__ import annotations

import copy
from functools import lru_cache

import numpy as np
from numpy import ndarray

from ... import products

MOST_PAIRS = 1 << 17  # entries; a larger design is worked through for one weighting at a time...
LONG = 1 << 18  # ...by compiled loops, if it has this many rows × columns², and is not too wide


@lru_cache(maxsize=16)
def _triangle(p: int) -> tuple[ndarray, ndarray, ndarray, ndarray]:
    """The row and column of each pair, how often it occurs, and each entry's place among them."""
    first, second = np.triu_indices(p)
    places = np.empty((p, p), int)
    places[first, second] = places[second, first] = np.arange(len(first))
    return first, second, np.where(first == second, 1.0, 2.0), places


class Design:
    """Its columns are best orthogonal, since covariance matrices are used as they are.

    If it is to be `reused`, and is small, the products of its pairs of columns are stored.
    """

    def __init__(self, X: ndarray, reused: bool = True) -> None:
        self.X = X
        self.n, self.p = X.shape
        self.identity = np.eye(self.p)
        self._is_long = LONG <= self.n * self.p**2 and 1 < self.p <= products.MOST_COLUMNS
        self._pairs: ndarray | None = None
        if reused and self.n * self.p * (self.p + 1) / 2 <= MOST_PAIRS:
            self._first, self._second, self._uses, self._places = _triangle(self.p)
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

    def cross_products(self, weights: ndarray) -> ndarray:
        """X' diag(w) X, for each row w of weights, none of which is negative."""
        if self._pairs is not None:
            return weights.dot(self._pairs).take(self._places, axis=1)
        columns = np.ascontiguousarray(self.X.T)
        if self._is_long:
            return np.array([products.weighted_gram(columns, each) for each in weights])
        weighted = (columns * roots for roots in np.sqrt(weights))
        return np.array([each @ each.T for each in weighted])

    def spreads(self, covariances: ndarray) -> ndarray:
        """x'Sx, with a row for each S and a column for each x."""
        if self._pairs is not None:
            return (covariances[:, self._first, self._second] * self._uses).dot(self._pairs.T)
        columns = np.ascontiguousarray(self.X.T)
        if self._is_long:
            return np.array([products.quadratic_forms(columns, each) for each in covariances])
        return np.array([np.einsum("ji,ji->i", each @ columns, columns) for each in covariances])
