"""The two numbers that define a problem, and the paper's constants."""

import math
from typing import Annotated, NamedTuple

from annotated_types import Ge, Le

ETA_RANGE = (1e-300, 0.9)  # a smaller η underflows, and at 1 the thresholds vanish
R_RANGE = (1e-3, 1e3)  # the work grows as 1/√r
Eta = Annotated[float, Ge(ETA_RANGE[0]), Le(ETA_RANGE[1])]
Ratio = Annotated[float, Ge(R_RANGE[0]), Le(R_RANGE[1])]


class Setting(NamedTuple):
    """A problem, with the paper's constants as attributes.

    Attributes:
        eta: The share of the means that is not zero.
        r: The future's variance over the past's.
    """

    eta: float
    r: float

    @property
    def v(self) -> float:
        """The variance of the best estimate of θ from both the past and the future."""
        return self.r / (1 + self.r)

    @property
    def lambda_e(self) -> float:
        """λₑ, the threshold for estimation."""
        return math.sqrt(-2 * math.log(self.eta))

    @property
    def lambda_f(self) -> float:
        """λ_f, the threshold for prediction."""
        return math.sqrt(self.v) * self.lambda_e

    @property
    def asymptotic_risk(self) -> float:
        """The minimax risk per non-zero coordinate, to first order as η → 0."""
        return self.lambda_f**2 / (2 * self.r)
