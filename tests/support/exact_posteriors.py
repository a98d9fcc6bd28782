"""Tempered posteriors of two coefficients under a loss, by summing over a grid."""

import numpy as np
from scipy import special

POINTS = 61  # enough for a smooth loss
# The grid is turned by an odd angle, so that no kink of a loss runs along its lines.
TURN = np.array([[np.cos(0.6), -np.sin(0.6)], [np.sin(0.6), np.cos(0.6)]])


def logistic(eta, y):
    return np.logaddexp(0, (1 - 2 * y) * eta)


def poisson(eta, y):
    return np.exp(np.minimum(eta, 600)) - y * eta + special.gammaln(y + 1)


def median(eta, y):
    return np.abs(y - eta) / 2 + np.log(4)


LOSSES = {"logistic": logistic, "poisson": poisson, "quantile": median}


def _grid(centre, root, reach, points):
    line = np.linspace(-reach, reach, points)
    return centre + np.stack(np.meshgrid(line, line), axis=-1).reshape(-1, 2) @ (root @ TURN).T


def _moments(betas, logs):
    weights = special.softmax(logs)
    mean = weights @ betas
    return mean, (weights * (betas - mean).T) @ (betas - mean)


def _settle(log_density, prior_variance, points):
    """A grid of ± 12 sds, found by shrinking that of the prior."""
    centre = np.zeros(2)
    covariance = prior_variance * np.eye(2)
    for _ in range(12):
        betas = _grid(centre, np.linalg.cholesky(covariance), 8, 21)
        centre, found = _moments(betas, log_density(betas))
        covariance = found + covariance / 25
    return _grid(centre, np.linalg.cholesky(covariance), 12, points)


def summary(model, X, y, alpha, prior_variance, points=POINTS):
    """The posterior mean and sd, and the mean over i of −log E[exp(−lossᵢ) | the other rows]."""

    def losses(betas):
        return LOSSES[model](betas @ X.T, y)

    def log_density(betas):
        return -alpha * losses(betas).sum(axis=1) - np.sum(betas**2, axis=1) / (2 * prior_variance)

    betas = _settle(log_density, prior_variance, points)
    logs = log_density(betas)
    mean, covariance = _moments(betas, logs)
    without = logs[:, None] + alpha * losses(betas)
    scores = special.logsumexp(without, axis=0) - special.logsumexp(without - losses(betas), axis=0)
    # The grid must also hold the posterior without each row, and that times the row's likelihood.
    at_edge = np.ones((points, points), bool)
    at_edge[1:-1, 1:-1] = False
    for each in (without, without - losses(betas)):
        assert np.all(each[at_edge.ravel()].max(axis=0) < each.max(axis=0) - 9)
    return mean, np.sqrt(np.diag(covariance)), scores.mean()
