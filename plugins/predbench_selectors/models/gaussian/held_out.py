"""Losses of a posterior on rows that it has not seen: at each α the mean, and its slope."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy import ndarray

from ...compiling import compiled
from ...laws import TestSet
from ...search import Loss
from ...spectrum import Spectrum, triangular_factor
from ..fits import Fold, Rows
from .blocks import BLOCK, Series, evaluate, normal_log_loss, space, sum_of_squares

TALL = 4  # rows for each column, above which rows are worth replacing by their triangular factor


def _residuals(fit: Spectrum, along: ndarray, y: ndarray) -> Series:
    """y − x'm, where x'm = Σⱼ (V'x)ⱼ fⱼ zⱼ/√dⱼ, and `along` holds V'x."""
    return Series(np.array(y, float), along, -fit.coordinates, fit.d, grows=True)


def squared_error(rows: Rows, folds: Sequence[Fold]) -> Loss:
    """The mean over the folds' rows, when each fold is predicted from all other rows."""
    count = sum(len(rows.y[fold]) for fold in folds)
    residuals = []
    spans: list[float] = []
    for train, test in _splits(rows, folds):
        fit = Spectrum(train.X, train.y)
        residuals.append(_residuals(fit, fit.V.T.dot(test.X.T), test.y))
        spans += fit.span

    def curve(alphas: ndarray) -> ndarray:
        totals = np.zeros((2, len(alphas)))
        for each in residuals:
            _add_squares(each, alphas, 1 / count, totals)
        return totals

    return Loss(curve, (min(spans), max(spans)), slopes=True)


def _splits(rows: Rows, folds: Sequence[Fold]) -> list[tuple[Rows, Rows]]:
    """For each fold, rows to fit and rows to predict that have the right cross-products."""
    if len(folds) == 1:
        return [(_without(rows, folds[0]), rows.take(folds[0]))]
    numbers = np.arange(len(rows.y))
    uses = np.bincount(np.concatenate([numbers[fold] for fold in folds]), minlength=len(numbers))
    if uses.max() > 1:
        return [(_without(rows, fold), rows.take(fold)) for fold in folds]
    table = np.column_stack([rows.X, rows.y])
    parts = [_condensed(table[which]) for which in (*folds, uses == 0)]
    trains = [np.concatenate(parts[:k] + parts[k + 1 :]) for k in range(len(folds))]
    return [(_rows(train), _rows(test)) for train, test in zip(trains, parts, strict=False)]


def _without(rows: Rows, fold: Fold) -> Rows:
    n = len(rows.y)
    if isinstance(fold, slice) and fold.indices(n)[1:] == (n, 1):
        kept = rows.take(slice(fold.indices(n)[0]))
    else:
        kept = rows.take(np.delete(np.arange(n), fold))
    return kept if len(kept.y) else _rows(np.zeros((1, rows.X.shape[1] + 1)))


def _condensed(table: ndarray) -> ndarray:
    """A fit depends on its rows only through their triangular factor, which is far smaller."""
    if len(table) > TALL * (table.shape[1] - 1):
        return triangular_factor(table)
    return table


def _rows(table: ndarray) -> Rows:
    return Rows(table[:, :-1], table[:, -1])


@compiled
def _add_squares(residuals: Series, alphas: ndarray, weight: float, totals: ndarray) -> None:
    n = len(residuals.base)
    for start in range(0, n, BLOCK):
        residual = space(min(BLOCK, n - start))
        for k in range(len(alphas)):
            evaluate(residuals, alphas[k], start, residual)
            value, slope = sum_of_squares(residual)
            totals[0, k] += weight * value
            totals[1, k] += weight * slope


def series(fit: Spectrum, test: TestSet, mean_field: bool) -> tuple[Series, Series]:
    """E y − x'm and 1 + x'Sx, on the test rows."""
    X = test.X
    along = fit.V.T.dot(X.T)
    floor = np.ones(len(X))
    if mean_field:
        squares = np.square(X.T, order="C")
        precisions = (fit.V * fit.V).dot(fit.d)
    else:
        squares = along * along
        precisions = fit.d
        if fit.rank < X.shape[1]:  # the prior is kept where the data says nothing
            floor += np.sum((X.T - fit.V @ along) ** 2, axis=0)
    variances = Series(floor, squares, np.ones(len(precisions)), precisions)
    return _residuals(fit, along, test.mean), variances


def log_loss(fit: Spectrum, test: TestSet, mean_field: bool) -> Callable[[ndarray], ndarray]:
    """The mean of −E log N(y; x'm, 1 + x'Sx), which needs only the mean and variance of y."""
    noise = np.zeros(len(test.X)) + test.variance
    return partial(_log_losses, *series(fit, test, mean_field), noise)


@compiled
def _log_losses(residuals: Series, variances: Series, noise: ndarray, alphas: ndarray) -> ndarray:
    n = len(noise)
    totals = np.zeros((2, len(alphas)))
    for start in range(0, n, BLOCK):
        size = min(BLOCK, n - start)
        residual = space(size)
        variance = space(size)
        for k in range(len(alphas)):
            evaluate(residuals, alphas[k], start, residual)
            evaluate(variances, alphas[k], start, variance)
            value, slope = normal_log_loss(residual, variance, noise[start:])
            totals[0, k] += value / n
            totals[1, k] += slope / n
    return totals
