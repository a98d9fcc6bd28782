"""From whatever an estimator returns to a rule whose risk can be integrated."""

from ..densities import Switching, as_density
from ..priors.prior import Prior
from ..setting import Setting
from .bayes_risk import BayesRule
from .density_risk import DensityRule
from .risk_curve import Rule
from .thresholded_risk import ThresholdedRule


def as_rule(output: object, setting: Setting) -> Rule:
    if isinstance(output, Prior) and output.symmetric:
        return BayesRule(output, setting)
    density = as_density(output, setting.r)
    rule = density.log_density
    if isinstance(rule, Switching) and rule.prior and rule.variance == 1 + rule.r == 1 + setting.r:
        return ThresholdedRule(rule.prior, rule.threshold, setting)
    return DensityRule(density, setting)
