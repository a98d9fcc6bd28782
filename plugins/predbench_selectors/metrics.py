"""Scores of a posterior. Each takes it and the sample, whose truth no method sees."""

import math

from predbench import InputError, Metric

from . import asymptotics
from .posterior import Posterior
from .processes.source import Source
from .quantiles import squared_radius
from .sample import Sample

LEVEL = 0.95
ROUNDING = 1e-12  # a KL risk further below 0 than this is a fault, and is left to be seen


def alpha(posterior: Posterior, sample: Sample) -> float:
    """The chosen α."""
    return posterior.alpha


def log_loss(posterior: Posterior, sample: Sample) -> float:
    """Mean negative log predictive density on fresh or held-out rows."""
    return sample.behind(posterior).log_loss(posterior.alpha, posterior.mean_field)


def kl_risk(posterior: Posterior, sample: Sample) -> float:
    """KL divergence from the true law of y given x to the posterior predictive."""
    entropy = sample.test.entropy
    if entropy is None:
        raise InputError("kl_risk needs the true law of y, which this process does not give")
    risk = log_loss(posterior, sample) - entropy
    return 0.0 if -ROUNDING < risk < 0 else risk


def regret(posterior: Posterior, sample: Sample) -> float:
    """KL risk, or log loss, beyond that of the best α in hindsight."""
    least = sample.log_loss(sample.best_alpha(posterior.mean_field), posterior.mean_field)
    excess = log_loss(posterior, sample) - least
    if sample.behind(posterior) is not sample:  # an adjusted prior can beat every α
        return excess
    return max(excess, 0.0)  # the selector's own α is a candidate too


def mse(posterior: Posterior, sample: Sample) -> float:
    """Squared distance from the posterior mean to the pseudo-true coefficients."""
    error = posterior.mean - sample.beta
    return float(error.dot(error))


def coverage(posterior: Posterior, sample: Sample) -> float:
    """Whether the 95% credible ellipsoid holds the pseudo-true coefficients."""
    radius = squared_radius(LEVEL, sample.fits.X.shape[1], posterior.scaled.degrees)
    return float(posterior.distance(sample.beta) <= radius)


def interval_coverage(posterior: Posterior, sample: Sample, name: str) -> float:
    """Whether one coefficient's 95% credible interval holds its pseudo-true value."""
    place = sample.place(name)
    low, high = posterior.interval(LEVEL)[place]
    return float(low <= sample.beta[place] <= high)


def interval_length(posterior: Posterior, sample: Sample, name: str) -> float:
    """The length of one coefficient's 95% credible interval."""
    low, high = posterior.interval(LEVEL)[sample.place(name)]
    return float(high - low)


def coefficient_gap(posterior: Posterior, sample: Sample, name: str) -> float:
    """One coefficient's posterior mean less its pseudo-true or full-data value."""
    place = sample.place(name)
    return float(posterior.mean[place] - sample.benchmark[place])


METRICS = [
    Metric("alpha", "selector", alpha, "descriptive", ends=(0, math.inf)),
    Metric("kl_risk", "selector", kl_risk),
    Metric("log_loss", "selector", log_loss),
    Metric("regret", "selector", regret),
    Metric("mse", "selector", mse),
    Metric("coverage", "selector", coverage, "target", target=LEVEL),
    Metric("interval_coverage", "selector", interval_coverage, "target", LEVEL, indexed=True),
    Metric("interval_length", "selector", interval_length, "descriptive", indexed=True),
    Metric("coefficient_gap", "selector", coefficient_gap, "descriptive", indexed=True),
    Metric("bvm_tv", "selector", asymptotics.bvm_tv),
    Metric("bvm_wasserstein", "selector", asymptotics.bvm_wasserstein),
    Metric("mle_gap", "selector", asymptotics.mle_gap),
    Metric("scaled_mean", "selector", asymptotics.scaled_mean),
    Metric("scaled_variance", "selector", asymptotics.scaled_variance, "target", target=1),
]

OF_A_COEFFICIENT = {each.name for each in METRICS if each.indexed}
OF_THE_TRUE_COEFFICIENTS = {"mse", "coverage", "interval_coverage", "coefficient_gap"}
OF_A_NORMAL_POSTERIOR = {"bvm_tv", "bvm_wasserstein", "scaled_variance"}


def refuse_if_undefined(metric: str, source: Source) -> None:
    """Raise `InputError` if a case cannot give this metric."""
    name, _, index = metric.partition("[")
    model = source.model
    if name in OF_THE_TRUE_COEFFICIENTS:
        source.check_coefficients_exist()
    if name in OF_A_COEFFICIENT:
        source.check_coefficient(index.removesuffix("]"))
    elif name in OF_A_NORMAL_POSTERIOR and model.name != "known-variance":
        raise InputError("it needs the exactly normal posterior of the model 'known-variance'")
    elif name == "kl_risk" and not model.is_likelihood:
        raise InputError(f"the model '{model.name}' gives y no law; use log_loss or regret")
    elif name == "kl_risk" and source.lacks_entropy:
        raise InputError(f"{source.lacks_entropy}; use log_loss or regret")
