"""A design's columns as the prior N(0, I) should see them, and the way back to their coefficients.

For a prior that is scaled to the data, each column is centred and divided by its sd. Powers,
interactions and a factor's levels are also made orthogonal to lower terms of the same variables. So
nothing depends on units and origins, or on which level is the reference.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from .data.layout import Layout
from .settings import Settings
from .spectrum import EPS, Spectrum

CONSTANT = 16 * EPS  # a column whose sd is below this share of its mean is constant
ALIASED = 1e-9  # a unit column that is this close to the span of others lies in it
BLOCK = 1 << 15  # entries of a design that are scaled at once, so that they stay in the cache


@dataclass(frozen=True)
class AsGiven:
    """The columns exactly as they are."""

    width: int
    intercept = None
    adds_intercept = False

    def design(self, X: ndarray, factor: float) -> ndarray:
        return X if factor == 1 else X * factor

    @property
    def matrix(self) -> ndarray:
        return np.eye(self.width)

    def reported(self, coefficients: ndarray, centre: float) -> ndarray:
        return coefficients

    def internal(self, reported: ndarray, centre: float) -> ndarray:
        return reported


class Intercept(NamedTuple):
    """The first column of a standardised design."""

    recipe: ndarray | None  # the data's coefficients that give a column of ones; None if none do
    value: float  # in every row


@dataclass(frozen=True)
class Standardised(Settings):
    """The design is the intercept, if there is one, and then (X[:, kept] − means)/sds × mixing."""

    width: int
    kept: ndarray
    means: ndarray
    sds: ndarray
    mixing: ndarray | None
    intercept: Intercept | None

    @classmethod
    def of(cls, X: ndarray, layout: Layout | None) -> Standardised:
        """Without a formula's `layout`, an intercept is added unless a column is constant."""
        n, width = X.shape
        columns = np.array(X.T, order="C")
        means = columns.sum(axis=1) / n
        columns -= means[:, None]
        sds = np.sqrt(np.einsum("ij,ij->i", columns, columns) / n)
        varies = sds > CONSTANT * np.abs(means)
        kept = varies.nonzero()[0]
        recipe = _constant_column(means, varies) if len(kept) < width else None
        if recipe is None and layout is not None:
            recipe = _spanned_ones(X)
        if recipe is None and layout is not None:
            intercept = None
            means = np.zeros(width)
            columns = X.T
            sds = np.sqrt(np.mean(columns**2, axis=1))
        else:
            # With many more columns than rows, a tight intercept would let centring give away
            # each left-out response.
            intercept = Intercept(recipe, math.sqrt(max(1, len(kept) / n)))
        sds = sds[kept]
        mixing = layout and _orthogonalising(columns[kept].T / sds, layout, kept)
        return cls(width, kept, means[kept], sds, mixing, intercept)

    @property
    def adds_intercept(self) -> bool:
        """Whether the reported coefficients begin with one that the data has no column for."""
        return self.intercept is not None and self.intercept.recipe is None

    def design(self, X: ndarray, factor: float) -> ndarray:
        """Read-only. It is worked out by columns, since NumPy is slow along short rows."""
        first = int(self.intercept is not None)
        slopes = len(self.kept) if self.mixing is None else self.mixing.shape[1]
        design = np.empty((len(X), first + slopes))
        step = max(BLOCK // self.width, self.width)
        for start in range(0, len(X), step):
            rows = slice(start, start + step)
            varying = X[rows].T if len(self.kept) == self.width else X[rows].T[self.kept]
            columns = np.subtract(varying, self.means[:, None], order="C")
            columns *= (factor / self.sds)[:, None]
            if self.mixing is not None:
                columns = self.mixing.T @ columns
            design[rows, first:] = columns.T
            if self.intercept is not None:
                design[rows, 0] = factor * self.intercept.value
        design.flags.writeable = False
        return design

    @cached_property
    def ones(self) -> ndarray:
        """The reported coefficients that give a column of ones, or zeros without an intercept."""
        if self.intercept is None:
            return np.zeros(self.width)
        if self.intercept.recipe is None:
            return np.eye(1, 1 + self.width)[0]
        return self.intercept.recipe

    @cached_property
    def matrix(self) -> ndarray:
        """Turns coefficients of the design into the reported ones."""
        mixing = np.eye(len(self.kept)) if self.mixing is None else self.mixing
        per_unit = mixing / self.sds[:, None]
        slopes = np.zeros((len(self.ones), mixing.shape[1]))
        slopes[self.kept + self.adds_intercept] = per_unit
        if self.intercept is None:
            return slopes
        slopes -= np.outer(self.ones, self.means @ per_unit)
        return np.column_stack([self.ones * self.intercept.value, slopes])

    def reported(self, coefficients: ndarray, centre: float) -> ndarray:
        """With `centre` added to every row's linear predictor."""
        return self.matrix.dot(coefficients) + centre * self.ones

    @cached_property
    def _inverse(self) -> ndarray:
        lengths = np.linalg.norm(
            self.matrix, axis=1
        )  # rows differ in size as the columns' units do
        lengths[lengths == 0] = 1
        return np.linalg.pinv(self.matrix / lengths[:, None]) / lengths

    def internal(self, reported: ndarray, centre: float) -> ndarray:
        """The inverse of `reported`."""
        return self._inverse.dot(reported - centre * self.ones)


Columns = AsGiven | Standardised


def _constant_column(means: ndarray, varies: ndarray) -> ndarray | None:
    """The coefficients that turn the first constant column, other than of zeros, into ones."""
    anchors = np.flatnonzero(~varies & (means != 0))
    if not len(anchors):
        return None
    recipe = np.zeros(len(means))
    recipe[anchors[0]] = 1 / means[anchors[0]]
    return recipe


def _spanned_ones(X: ndarray) -> ndarray | None:
    """A formula without an intercept may still span one, as with all of a factor's levels."""
    recipe = Spectrum(X, np.ones(len(X))).least_squares
    return recipe if np.abs(X @ recipe - 1).max() <= ALIASED else None


def _orthogonalising(Z: ndarray, layout: Layout, kept: ndarray) -> ndarray:
    """M such that each column of ZM has variance 1 and is orthogonal to the terms below it."""
    variables = [layout.variables[j] for j in kept]
    identity = np.eye(len(kept))
    pieces = [np.empty((len(kept), 0))]
    for group in dict.fromkeys(variables):
        own = [j for j, each in enumerate(variables) if each == group]
        own.sort(key=lambda j: layout.degrees[kept[j]])
        below = [j for j, each in enumerate(variables) if each < group]
        recipe = identity[:, own]
        rest = Z[:, own]
        if below:
            explained = np.linalg.lstsq(Z[:, below], rest, rcond=None)[0]
            recipe = recipe - identity[:, below] @ explained
            rest = rest - Z[:, below] @ explained
        pieces.append(_orthonormal(recipe, rest))
    return np.hstack(pieces)


def _orthonormal(recipe: ndarray, columns: ndarray) -> ndarray:
    """The recipe for the columns after Gram–Schmidt, without any that earlier ones span."""
    while columns.shape[1]:
        R = np.asarray(np.linalg.qr(columns, mode="r")) / math.sqrt(len(columns))
        sizes = np.pad(np.abs(np.diag(R)), (0, columns.shape[1] - len(R)))
        if sizes.min() > ALIASED:
            return recipe @ np.linalg.inv(R) * np.sign(np.diag(R))
        aliased = np.argmax(sizes <= ALIASED)
        recipe = np.delete(recipe, aliased, axis=1)
        columns = np.delete(columns, aliased, axis=1)
    return recipe
