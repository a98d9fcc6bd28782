"""The models' rows of `make peers`: `select` beside scikit-learn's cross-validated fits."""

import warnings
from functools import partial

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegressionCV, RidgeCV

from predbench_selectors import select
from timing import in_turns, warmed

LOGISTIC_TARGETS = {(100, 5): 5, (1000, 5): 20, (100_000, 20): 10}


def binary(rng, n, p):
    X = rng.standard_normal((n, p))
    return X, 1.0 * (rng.random(n) < expit(X[:, :3] @ [1, -0.5, 0.1]))


def logistic_cv(X, y):
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return LogisticRegressionCV(Cs=20, cv=10, scoring="neg_log_loss").fit(X, y)


def logistic():
    """The search's length depends on the data, so small sizes are timed on several datasets."""
    for (n, p), target in LOGISTIC_TARGETS.items():
        rng = np.random.default_rng(0)
        datasets = [binary(rng, n, p) for _ in range(5 if n <= 1000 else 2)]
        own, peer = in_turns(
            warmed([partial(select, *each, "bcv", model="logistic") for each in datasets]),
            warmed([partial(logistic_cv, *each) for each in datasets]),
        )
        yield f"`select`, `bcv`, logistic, {n:,} × {p}", "`LogisticRegressionCV`", own, peer, target


def unknown_variance():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((5000, 2))
    y = X @ [-0.5, 0.1] + np.sqrt(2) * rng.standard_normal(5000)
    ridge = RidgeCV(np.logspace(-4, 6, 200), fit_intercept=False)
    own, peer = in_turns(
        warmed([partial(select, X, y, "bcv", model="unknown-variance")] * 200),
        warmed([partial(ridge.fit, X, y)] * 20),
    )
    yield "`select`, `bcv`, unknown variance, 5000 × 2", "`RidgeCV`", own, peer, 20
