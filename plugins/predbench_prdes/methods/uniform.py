"""The Bayes rule of the flat prior, which ignores sparsity. Its risk is ½ log(1/v) at every θ."""

from ..decorator import prde
from ..densities import LogDensity
from ..gaussian import log_normal


@prde("uniform")
def uniform(eta: float, r: float) -> LogDensity:
    """N(x, 1 + r)."""
    return lambda y, x: log_normal(y, x, 1 + r)
