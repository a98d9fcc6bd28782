"""Scores of a whole vector's predictive laws, in the data's own units."""

import math

import numpy as np

from predbench import Metric

lazy from ..prediction.laws import Laws
lazy from .vector import Vector

NEED_THE_TRUTH = ("kl_risk", "squared_error")


def kl_risk(laws: Laws, data: Vector) -> float:
    """The KL loss, exact in y, summed over the vector."""
    if data.theta is None:
        return math.nan
    losses = laws.kl_losses(data.theta)
    return float(np.maximum(losses, 0).sum())  # a perfect prediction's may round to below 0


def squared_error(laws: Laws, data: Vector) -> float:
    """The squared distance of the predictive means from θ, summed over the vector."""
    if data.theta is None:
        return math.nan
    return float(np.sum((laws.means() - data.theta) ** 2)) * data.unit**2


def log_loss(laws: Laws, data: Vector) -> float:
    """The mean of −log p(y | x) over the future values.

    A group of a vector that was fitted whole counts by its size. So the groups' scores average to
    the mean over all rows, and their standard error is the cluster-robust one.
    """
    if data.y is None:
        return math.nan
    losses = math.log(data.unit) - laws.log_density(data.y[None, :])[0]
    overall = float(losses.mean())
    if data.scored is None or not math.isfinite(overall):
        return overall
    return overall + float(np.sum(losses[data.scored] - overall)) * data.groups / len(losses)


METRICS = [
    Metric("kl_risk", "adaptive", kl_risk),
    Metric("squared_error", "adaptive", squared_error),
    Metric("log_loss", "adaptive", log_loss),
]
