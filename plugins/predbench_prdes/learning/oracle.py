"""The separable oracle: the Bayes rule of the true means' own distribution.

With equal variances, no fixed rule that treats each coordinate by itself has a lower risk.
"""

import math
from collections.abc import Sequence

import numpy as np

from predbench import Bounded, Metric

from ..prediction.bayes_laws import BayesLaws
from ..priors.normals import Normals
from ..priors.prior import Prior
from .fitting.binning import SHORT, binned
from .vector import Vector


def oracle_scores(data: Vector, metrics: Sequence[Metric]) -> list[float | Bounded]:
    if data.theta is None:
        return [math.nan] * len(metrics)
    means, counts = np.unique(data.theta, return_counts=True)
    if len(means) > SHORT:
        _, s, r = data.observed
        finest = np.min(s * r / (1 + r))  # the smallest variance through which the prior is seen
        means, _, counts = binned(data.theta, np.broadcast_to(finest, data.theta.shape))
    laws = BayesLaws(Prior(0, Normals(counts / counts.sum(), means)), data.observed)
    return [metric.score(laws, data) for metric in metrics]
