"""The Poisson model's pseudo-true coefficients b, for counts whose true mean is exp(η).

They solve E[x exp(x'b)] = E[x exp(η)]. Rare large covariates can hold much of these means, so a
mean over points would miss it. But both are moments of the covariates' law, tilted by exp(η).
"""

import math

import numpy as np
from numpy import ndarray
lazy from scipy.optimize import brentq

from predbench import InputError

from ..quantiles import special
from . import chi_square_tilting as chi_square
from .parts import ChiSquareCovariates, InteractionMean, NormalCovariates, QuadraticMean
from .simulated import Simulated

INFINITE = "the counts' mean is infinite, so there are no pseudo-true coefficients"
LARGEST_LOG_FACTOR = 25.0  # beyond it, a slope is ½ but for rounding
SHORT_OF_THE_END = 1e-9  # in log t; at the end itself, a slope is −∞


def closed_form(process: Simulated) -> ndarray | None:
    """None for bounded covariates, of which none is rare enough to be missed."""
    covariates = process.covariates
    is_linear = process.mean.kind == "linear"
    omitted = np.delete(process.all_beta, process.kept)
    if is_linear and not omitted.any():
        return _with_intercept(process, process.intercept or 0, process.all_beta[process.kept])
    if isinstance(covariates, NormalCovariates):
        return _of_normal_covariates(process, covariates.correlation)
    if isinstance(covariates, ChiSquareCovariates):
        return _of_chi_square_covariates(process, covariates.df)
    return None


def _of_chi_square_covariates(process: Simulated, df: float) -> ndarray:
    beta = process.all_beta.copy()
    kept = process.kept
    if process.mean.kind == "linear" and process.intercept is not None:
        # What is omitted only multiplies the mean by E exp(its term), whatever the other slopes.
        beta[kept] = 0
        return np.append(_tilted(process, df, beta).log_mass, process.all_beta[kept])

    log_mean, all_means = _tilted(process, df, beta)
    means = all_means[kept]
    if process.intercept is None:
        means = means * _factor_without_intercept(df, means, log_mean)
    slopes = chi_square.slopes_for(df, means)
    return _with_intercept(process, log_mean - chi_square.log_mass(df, slopes).sum(), slopes)


def _tilted(process: Simulated, df: float, beta: ndarray) -> chi_square.Tilted:
    found = chi_square.tilted(df, beta, process.mean)
    if found is None:
        raise InputError(INFINITE)
    return found._replace(log_mass=found.log_mass + (process.intercept or 0))


def _factor_without_intercept(df: float, means: ndarray, log_mean: float) -> float:
    """The t on the tilted means that makes up the mass: t E exp(x'b) = E exp(η)."""

    def excess(log_t: float) -> float:
        slopes = chi_square.slopes_for(df, math.exp(log_t) * means)
        return log_t + chi_square.log_mass(df, slopes).sum() - log_mean

    top = min(log_mean + 1, LARGEST_LOG_FACTOR)  # since E exp(x'b) is at least 1
    if np.any(means < 0):  # no tilted mean reaches −df
        top = min(top, math.log(df / -means.min()) - SHORT_OF_THE_END)
    if excess(top) < 0:
        raise InputError("the counts' mean is too large for a model without an intercept")
    return math.exp(brentq(excess, min(top, 0) - LARGEST_LOG_FACTOR, top))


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
