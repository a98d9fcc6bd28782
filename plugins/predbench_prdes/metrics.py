"""Exact scores of a rule, each with an estimate of its numerical error."""

import math
from functools import cached_property

from predbench import Bounded, Metric

from .integration.bayes_risk import BayesRule
from .integration.peak import Peak, find_peak
from .integration.risk_curve import Rule
from .processes import Problem


class Fit:
    """A rule on a problem. The search for its peak is done once, if a metric asks."""

    def __init__(self, rule: Rule, problem: Problem) -> None:
        self.rule = rule
        self.problem = problem

    @cached_property
    def peak(self) -> Peak:
        return find_peak(self.rule, self.problem.theta_max)


def _sum(*terms: tuple[float, Bounded]) -> Bounded:
    """Σ factor × score, with its error."""
    value = sum(factor * score.value for factor, score in terms)
    error = sum(abs(factor) * score.error for factor, score in terms)
    return Bounded(value, error)


def origin_risk(fit: Fit, problem: Problem) -> Bounded:
    """The risk at θ = 0."""
    return fit.rule.origin_risk


def peak_risk(fit: Fit, problem: Problem) -> Bounded:
    """The supremum of the risk over θ."""
    return Bounded(fit.peak.risk, fit.peak.error)


def peak_theta(fit: Fit, problem: Problem) -> Bounded:
    """The smallest |θ| at which the risk peaks."""
    return Bounded(fit.peak.theta, fit.peak.theta_error)


def peak_ratio(fit: Fit, problem: Problem) -> Bounded:
    """The peak risk over the asymptotic minimax risk, as in the paper's Table 2."""
    return _sum((1 / problem.setting.asymptotic_risk, peak_risk(fit, problem)))


def l0_risk(fit: Fit, problem: Problem) -> Bounded:
    """The worst risk of a whole sparse vector, per non-zero coordinate."""
    eta = problem.setting.eta
    return _sum((1, peak_risk(fit, problem)), ((1 - eta) / eta, fit.rule.origin_risk))


def minimax_gap(fit: Fit, problem: Problem) -> Bounded:
    """l0_risk less the lower bound that holds for every rule."""
    return _sum((1, l0_risk(fit, problem)), (-1, problem.lower_bound))


def bayes_risk(fit: Fit, problem: Problem) -> Bounded | float:
    """The risk averaged over the rule's own prior, over η; only for Bayes rules."""
    if not (isinstance(fit.rule, BayesRule) and fit.rule.is_bayes):
        return math.nan
    return _sum((fit.rule.setting.eta / problem.setting.eta, fit.rule.bayes_risk()))


def vector_risk(fit: Fit, problem: Problem) -> Bounded:
    """The risk of the scenario's own vector, per non-zero coordinate."""
    assert problem.signals is not None
    zeros_per_signal = problem.dimension / len(problem.signals) - 1
    risks, errors = fit.rule.risk(problem.signals)
    of_a_signal = Bounded(risks.mean(), errors.mean())
    return _sum((1, of_a_signal), (zeros_per_signal, fit.rule.origin_risk))


METRICS = [
    Metric("origin_risk", "prde", origin_risk),
    Metric("peak_risk", "prde", peak_risk),
    Metric("peak_ratio", "prde", peak_ratio),
    Metric("l0_risk", "prde", l0_risk),
    Metric("minimax_gap", "prde", minimax_gap),
    Metric("vector_risk", "prde", vector_risk),
    Metric("peak_theta", "prde", peak_theta, "descriptive"),
    Metric("bayes_risk", "prde", bayes_risk, "descriptive"),
]
