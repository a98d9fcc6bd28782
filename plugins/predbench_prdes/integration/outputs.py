"""From whatever an estimator returns to a rule whose risk can be integrated."""

from predbench import Invalid

from ..densities import Density
from ..priors.prior import Prior
from ..setting import Setting
from .bayes_risk import BayesRule
from .density_risk import DensityRule
from .risk_curve import Rule


def as_rule(output: object, setting: Setting) -> Rule:
    if isinstance(output, Prior):
        return BayesRule(output, setting)
    if isinstance(output, Density):
        return DensityRule(output, setting)
    if callable(output):
        return DensityRule(Density(output), setting)
    raise Invalid(f"a prde must return a log density, a Density or a Prior, not {output!r:.80}")
