"""Scores of a posterior. Each takes it and the sample, whose truth no method sees."""

import math
from functools import cache

import numpy as np
from numpy import ndarray

from predbench import InputError, Metric, untimed

from . import asymptotics
from .posterior import Posterior
from .sample import Sample

LEVEL = 0.95
ROUNDING = 1e-12  # a KL risk further below 0 than this is a fault, and is left to be seen


def _test_loss(posterior: Posterior, sample: Sample) -> float:
    if "loss" not in posterior.cache:
        curve = sample.test_loss(posterior.mean_field)
        posterior.cache["loss"] = curve(np.array([posterior.finite_alpha])).item(0)
    return posterior.cache["loss"]


def _error(posterior: Posterior, sample: Sample) -> ndarray:
    error = posterior.mean - sample.beta
    return sample.units.coefficients @ error if sample.units else error


@cache
def chi_square_quantile(df: int, level: float = LEVEL) -> float:
    with untimed():
        from scipy.special import chdtri

    return float(chdtri(df, 1 - level))


def alpha(posterior: Posterior, sample: Sample) -> float:
    """The chosen α."""
    return posterior.alpha


def log_loss(posterior: Posterior, sample: Sample) -> float:
    """Mean negative log predictive density on fresh or held-out rows."""
    return _test_loss(posterior, sample) + (math.log(sample.units.noise_sd) if sample.units else 0)


def kl_risk(posterior: Posterior, sample: Sample) -> float:
    """KL divergence from the true law of y given x to the posterior predictive."""
    if sample.test.entropy is None:
        raise InputError("kl_risk needs the true law of y, which this process does not give")
    risk = _test_loss(posterior, sample) - sample.test.entropy
    return 0.0 if -ROUNDING < risk < 0 else risk


def regret(posterior: Posterior, sample: Sample) -> float:
    """KL risk, or log loss, beyond that of the best α in hindsight."""
    best = Posterior(sample, sample.best_alpha(posterior.mean_field), posterior.mean_field)
    return max(_test_loss(posterior, sample) - _test_loss(best, sample), 0.0)


def mse(posterior: Posterior, sample: Sample) -> float:
    """Squared distance from the posterior mean to the pseudo-true coefficients."""
    error = _error(posterior, sample)
    return float(error.dot(error))


def coverage(posterior: Posterior, sample: Sample) -> float:
    """Whether the 95% credible ellipsoid holds the pseudo-true coefficients."""
    return float(posterior.distance(sample.beta) <= chi_square_quantile(len(sample.beta)))


def coefficient_gap(posterior: Posterior, sample: Sample, name: str) -> float:
    """One coefficient's posterior mean less its pseudo-true value; by name, or number from 1."""
    return float(_error(posterior, sample)[sample.place(name)])


METRICS = [
    Metric("alpha", "selector", alpha, "descriptive", ends=(0, math.inf)),
    Metric("kl_risk", "selector", kl_risk),
    Metric("log_loss", "selector", log_loss),
    Metric("regret", "selector", regret),
    Metric("mse", "selector", mse),
    Metric("coverage", "selector", coverage, "target", target=LEVEL),
    Metric("coefficient_gap", "selector", coefficient_gap, "descriptive", indexed=True),
    Metric("bvm_tv", "selector", asymptotics.bvm_tv),
    Metric("bvm_wasserstein", "selector", asymptotics.bvm_wasserstein),
    Metric("mle_gap", "selector", asymptotics.mle_gap),
    Metric("scaled_mean", "selector", asymptotics.scaled_mean),
    Metric("scaled_variance", "selector", asymptotics.scaled_variance, "target", target=1),
]
