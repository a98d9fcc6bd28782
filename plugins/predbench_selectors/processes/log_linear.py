"""The Poisson model's pseudo-true coefficients b, for counts whose true mean is exp(η).

They solve E[x exp(x'b)] = E[x exp(η)]. Rare large covariates can hold much of these means, so a
mean over points would miss it. But both are moments of the covariates' law, tilted by exp(η).
"""

import math

import numpy as np
from numpy import ndarray

from predbench import InputError

from ..quantiles import special
from .parts import ChiSquareCovariates, InteractionMean, NormalCovariates, QuadraticMean
from .simulated import Simulated

INFINITE = "the counts' mean is infinite, so there are no pseudo-true coefficients"


def closed_form(process: Simulated) -> ndarray | None:
    """None if there is none."""
    covariates = process.covariates
    is_linear = process.mean.kind == "linear"
    omitted = np.delete(process.all_beta, process.kept)
    if is_linear and not omitted.any():
        return _with_intercept(process, process.intercept or 0, process.all_beta[process.kept])
    if isinstance(covariates, NormalCovariates):
        return _of_normal_covariates(process, covariates.correlation)
    if isinstance(covariates, ChiSquareCovariates) and is_linear and process.intercept is not None:
        if omitted.max() >= 0.5:
            raise InputError(INFINITE)
        # They are independent, so what is omitted only multiplies the mean by E exp(its term).
        log_factor = -covariates.df * np.sum(omitted + np.log1p(-2 * omitted) / 2)
        return np.append(process.intercept + log_factor, process.all_beta[process.kept])
    return None


def _of_normal_covariates(process: Simulated, correlation: float) -> ndarray:
    """With η = constant + β'x + x'Qx, the tilted law is normal, with the precision Σ⁻¹ − 2Q."""
    beta = process.all_beta
    places = np.arange(len(beta))
    covariance = correlation ** np.abs(places[:, None] - places)
    constant = process.intercept or 0.0
    Q = np.zeros_like(covariance)
    match process.mean:
        case QuadraticMean(coefficient):
            Q[0, 0] = coefficient
            constant -= coefficient
        case InteractionMean(coefficient):
            Q[0, -1] += coefficient / 2
            Q[-1, 0] += coefficient / 2

    root = np.linalg.cholesky(covariance)
    precisions, axes = np.linalg.eigh(np.eye(len(beta)) - 2 * root.T @ Q @ root)
    if precisions[0] <= 0:
        raise InputError(INFINITE)
    to_x = root @ axes
    tilted_mean = to_x @ (beta @ to_x / precisions)
    log_mean = constant + (beta @ tilted_mean - np.log(precisions).sum()) / 2  # log E exp(η)

    # Tilted by exp(x'b), the kept covariates have the mean Σb and the mass exp(b'Σb/2).
    kept = process.kept
    slopes = np.linalg.solve(covariance[np.ix_(kept, kept)], tilted_mean[kept])
    variance = slopes @ tilted_mean[kept]
    if process.intercept is None and variance:
        # A factor t on the slopes must make up the mass: t exp(t² variance/2) = E exp(η).
        slopes *= math.sqrt(special().wrightomega(math.log(variance) + 2 * log_mean) / variance)
    return _with_intercept(process, log_mean - variance / 2, slopes)


def _with_intercept(process: Simulated, intercept: float, slopes: ndarray) -> ndarray:
    return slopes if process.intercept is None else np.append(intercept, slopes)
