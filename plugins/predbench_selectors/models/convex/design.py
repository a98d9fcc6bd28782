"""Products of one design with many weightings of its rows, or with many covariance matrices."""

from __future__ import annotations

import copy
from functools import lru_cache

import numpy as np
from numpy import ndarray

MOST_PAIRS = 1 << 21  # entries; a larger design is worked through for one weighting at a time
BLOCK = 1 << 14  # entries of it that are then held at once, so that they stay in the cache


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

    def _blocks(self) -> list[slice]:
        step = max(BLOCK // max(self.p, 1), self.p)
        return [slice(start, start + step) for start in range(0, self.n, step)]

    def cross_products(self, weights: ndarray) -> ndarray:
        """X' diag(w) X, for each row w of weights, none of which is negative."""
        if self._pairs is not None:
            return weights.dot(self._pairs).take(self._places, axis=1)
        products = np.zeros((len(weights), self.p, self.p))
        roots = np.sqrt(weights)
        for rows in self._blocks():
            for product, own in zip(products, roots[:, rows], strict=True):
                weighted = self.X.T[:, rows] * own
                product += weighted @ weighted.T
        return products

    def spreads(self, covariances: ndarray) -> ndarray:
        """x'Sx, with a row for each S and a column for each x."""
        if self._pairs is not None:
            return (covariances[:, self._first, self._second] * self._uses).dot(self._pairs.T)
        spreads = np.empty((len(covariances), self.n))
        for rows in self._blocks():
            columns = self.X.T[:, rows]
            for spread, covariance in zip(spreads, covariances, strict=True):
                np.einsum("ji,ji->i", covariance @ columns, columns, out=spread[rows])
        return spreads
