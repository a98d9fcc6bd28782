"""From whatever a method returns for a whole vector to its predictive laws."""

from predbench import Invalid

from ..densities import Density
from ..priors.prior import Prior
from .bayes_laws import BayesLaws
from .density_laws import VectorLaws
from .laws import Laws
from .observed import Observed
from .prde_laws import GroupedLaws, Groups


def as_laws(output: object, observed: Observed) -> Laws:
    """Raises `Invalid` unless the output gives a proper density for each coordinate."""
    laws: Laws
    if isinstance(output, Prior):
        laws = BayesLaws(output, observed)
    elif isinstance(output, Groups):
        laws = GroupedLaws(output, observed)
    elif isinstance(output, Density):
        laws = VectorLaws(output.log_density, observed)
    elif callable(output):
        laws = VectorLaws(output, observed)
    else:
        raise Invalid(
            f"an adaptive method must return a Prior or a log density, not {output!r:.80}"
        )
    laws.require_valid()
    return laws
