"""The clustered discrete prior, the paper's (1.2) to (1.4).

The first cluster is μⱼ = min(λ_f γ^(j − 1), λₑ), j = 1..K, with γ = 1 + 4r. Cluster i has the atoms
(i − 1)μ_K + μⱼ, each sign of each with mass (1 − η)ηⁱ/(2K).
"""

import math
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from ..decorator import prde
from ..priors.atoms import Atoms
from ..priors.prior import Prior
from ..setting import Setting
from . import CLUSTERED


def cluster_size(r: float) -> int:
    """K, the paper's (1.4)."""
    if r >= 0.5:
        return 1
    return 1 + math.ceil(math.log(1 + 1 / r) / (2 * math.log(1 + 4 * r)))


@prde("clustered", citation=CLUSTERED)
def clustered(
    eta: float,
    r: float,
    ratio: Annotated[float, Ge(1), Le(1e4)] | None = None,
    size: Annotated[int, Ge(1), Le(1000)] | None = None,
    period_lambda_e: Annotated[float, Ge(0.01), Le(10)] | None = None,
) -> Prior:
    """Clusters of equal atoms, repeated with geometrically falling mass.

    Args:
        eta: The share of the means that is not zero.
        r: The future's variance over the past's.
        ratio: γ, in place of 1 + 4r.
        size: K, in place of the paper's.
        period_lambda_e: The distance between clusters in units of λₑ, in place of μ_K.
    """
    setting = Setting(eta, r)
    K = size or cluster_size(r)
    gamma = ratio or 1 + 4 * r
    with np.errstate(over="ignore"):
        cluster = np.minimum(setting.lambda_f * gamma ** np.arange(float(K)), setting.lambda_e)
    period = cluster[-1]
    if period_lambda_e:
        period = period_lambda_e * setting.lambda_e
    log_mass = math.log((1 - eta) * eta / (2 * K))
    return Prior(1 - eta, Atoms(cluster, log_mass, period=period, decay=-math.log(eta)))
