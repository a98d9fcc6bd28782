"""The selectors that give α by a formula, against that formula written out."""

import numpy as np
import pytest
from scipy.stats import chi2

from predbench_selectors import select

UNIT = {"noise_variance": 1, "prior_variance": 1}
RNG = np.random.default_rng(0)
X = RNG.standard_normal((60, 3)) * [1, 3, 0.5]
Y = X @ [1, -0.5, 0.1] + RNG.standard_normal(60) * (1 + np.abs(X[:, 0]))
FIT = np.linalg.lstsq(X, Y)[0]


def test_lyddon():
    J, K = X.T @ X / 60, (X.T * (Y - X @ FIT) ** 2) @ X / 60
    expected = np.trace(J @ np.linalg.solve(K, J)) / np.trace(J)
    assert select(X, Y, "lyddon", **UNIT).alpha == pytest.approx(expected)


def test_holmes_walker_matches_the_expected_fisher_divergences():
    rng = np.random.default_rng(1)
    betas = rng.standard_normal((40_000, 3))

    def information(y):
        return np.mean((y - betas @ X.T) ** 2 * np.sum(X**2, axis=1))

    expected = np.sqrt(
        information(X @ FIT + rng.standard_normal((len(betas), 60))) / information(Y)
    )
    assert select(X, Y, "holmes-walker", **UNIT).alpha == pytest.approx(expected, rel=1e-3)


def test_gpc_is_where_real_bootstrap_posteriors_stop_covering():
    resamples = (np.random.default_rng(5).random((200, 60)) * 60).astype(int)

    def covered(alpha):
        count = 0
        for rows in resamples:
            precision = np.eye(3) + alpha * X[rows].T @ X[rows]
            gap = np.linalg.solve(precision, alpha * X[rows].T @ Y[rows]) - FIT
            count += gap @ precision @ gap <= chi2.ppf(0.95, 3)
        return count

    alpha = select(X, Y, "gpc", **UNIT, seed=5).alpha
    assert (covered(alpha * 0.99999), covered(alpha * 1.00001)) == (191, 190)


def test_gpc_takes_its_degrees_of_freedom_from_the_rank():
    padded = np.column_stack([X, np.zeros((60, 4))])
    expected = select(X, Y, "gpc", **UNIT).alpha
    assert select(padded, Y, "gpc", **UNIT).alpha == pytest.approx(expected, rel=1e-6)


def test_schedule():
    assert select(X, Y, "schedule", **UNIT, gamma=0.25, c=3).alpha == pytest.approx(3 / 60**0.25)
