"""From whatever an estimator returns to a rule whose risk can be integrated."""

from ..densities import as_density
from ..priors.prior import Prior
from ..setting import Setting
from .bayes_risk import BayesRule
from .density_risk import DensityRule
from .risk_curve import Rule


def as_rule(output: object, setting: Setting) -> Rule:
    if isinstance(output, Prior) and output.symmetric:
        return BayesRule(output, setting)
    return DensityRule(as_density(output, setting.r), setting)
