"""The selectors' losses under the Gaussian models, by real refits in 150-digit arithmetic."""

from typing import NamedTuple

import mpmath as mp
import numpy as np

FOR_INFINITY = 1e50


class Predicted(NamedTuple):
    residual: mp.mpf
    spread: mp.mpf  # x'Sx
    mean_field_spread: mp.mpf
    a: mp.mpf  # an unknown noise variance is InvGamma(a, b)
    b: mp.mpf


def _posterior(X, y, rows, alpha):
    precision = mp.eye(X.cols)
    shift = mp.zeros(X.cols, 1)
    for i in rows:
        precision += alpha * X[i, :].T * X[i, :]
        shift += alpha * X[i, :].T * y[i]
    S = precision**-1
    return S * shift, S, precision


def _predict(X, y, train, i, alpha):
    m, S, precision = _posterior(X, y, train, alpha)
    x = X[i, :]
    squares = mp.fsum((y[k] - (X[k, :] * m)[0]) ** 2 for k in train)
    return Predicted(
        residual=y[i] - (x * m)[0],
        spread=(x * S * x.T)[0],
        mean_field_spread=mp.fsum(x[j] ** 2 / precision[j, j] for j in range(X.cols)),
        a=2 + alpha * len(train) / 2,
        b=1 + (alpha * squares + mp.norm(m) ** 2) / 2,
    )


def _left_out(X, y, alpha):
    return [_predict(X, y, set(range(X.rows)) - {i}, i, alpha) for i in range(X.rows)]


def _sequential(X, y, alpha):
    return [_predict(X, y, range(i), i, alpha) for i in range(X.rows)]


def _train_test(X, y, alpha):
    cut = round(0.7 * X.rows)
    return [_predict(X, y, range(cut), i, alpha) for i in range(cut, X.rows)]


def _k_fold(X, y, alpha):
    folds = [each.tolist() for each in np.array_split(np.arange(X.rows), min(10, X.rows))]
    return [_predict(X, y, set(range(X.rows)) - set(f), i, alpha) for f in folds for i in f]


def _normal(residual, variance):
    return (mp.log(2 * mp.pi * variance) + residual**2 / variance) / 2


def _student(row, spread):
    width = 2 * row.b * (1 + spread)
    constant = mp.loggamma(row.a) - mp.loggamma(row.a + 0.5) + mp.log(mp.pi * width) / 2
    return constant + (row.a + 0.5) * mp.log(1 + row.residual**2 / width)


def _r_log(row):
    squares = row.a / row.b * row.residual**2 + row.spread
    return (mp.log(2 * mp.pi * row.b) - mp.digamma(row.a) + squares) / 2


def _square(row):
    return row.residual**2


def _gcv(X, y, alpha):
    rest = mp.eye(X.rows) - alpha * X * _posterior(X, y, range(X.rows), alpha)[1] * X.T
    return mp.norm(rest * y) ** 2 / mp.fsum(rest[i, i] for i in range(X.rows)) ** 2


def _evidence(X, y, alpha):
    covariance = X * X.T + mp.eye(X.rows) / alpha
    return (y.T * mp.lu_solve(covariance, y))[0] + mp.log(mp.det(covariance))


WHOLE = {"gcv": _gcv, "empirical-bayes": _evidence}
SQUARES = {
    "loocv": (_left_out, _square),
    "safebayes-i-square": (_sequential, _square),
    "train-test": (_train_test, _square),
    "k-fold": (_k_fold, _square),
}
BY_ROW = {
    "known-variance": {
        "bcv": (_left_out, lambda row: _normal(row.residual, 1 + row.spread)),
        "bcv-vi": (_left_out, lambda row: _normal(row.residual, 1 + row.mean_field_spread)),
        "safebayes": (_sequential, lambda row: row.residual**2 + row.spread),
        **SQUARES,
    },
    "unknown-variance": {
        "bcv": (_left_out, lambda row: _student(row, row.spread)),
        "bcv-vi": (_left_out, lambda row: _student(row, row.mean_field_spread)),
        "safebayes": (_sequential, _r_log),
        "safebayes-i-log": (_sequential, lambda row: _normal(row.residual, row.b / (row.a - 1))),
        **SQUARES,
    },
}


@mp.workdps(150)
def exact_loss(method, model, X, y, alpha):
    data = mp.matrix(X.tolist()), mp.matrix(y.tolist()), mp.mpf(min(alpha, FOR_INFINITY))
    if method in WHOLE:
        return WHOLE[method](*data)
    predict, score = BY_ROW[model][method]
    rows = predict(*data)
    return mp.fsum(map(score, rows)) / len(rows)


def loss(method, model, X, y, alpha):
    """One that is of the size of the stand-in for α = ∞ has no finite limit."""
    value = float(exact_loss(method, model, X, y, alpha))
    return np.inf if alpha == np.inf and value > FOR_INFINITY**0.75 else value
