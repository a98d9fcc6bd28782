"""Predict counts where the posterior is one-sided, as for a level whose counts are all 0.

There, η may be as low as the prior allows, but the data rule out high values. A normal law with
its mean and variance reaches high all the same, and the mean of exp(η) is then far too large. So
the exact posterior is integrated along the line on which that η moves.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy import ndarray

from ..fits import Fit, Rows
from ..scores import Prediction
from .losses import ConvexLoss
from .tilting import Cavities, tilted

WIDE = 4.0  # a variance of η, above which the upper tail decides the mean of exp(η)
POWERS = np.arange(3.0)  # of exp(η), whose means are wanted


def with_upper_tails_cut(
    loss: ConvexLoss, data: Rows, fit: Fit, X: ndarray, prediction: Prediction
) -> Prediction:
    """Each wide law of η gives way to the normal one that has the right two moments of exp(η)."""
    wide = np.flatnonzero(prediction.spread > WIDE)
    distinct, places = np.unique(X[wide], axis=0, return_inverse=True)
    covariance = fit.covariance
    logs = [_log_moments(loss, data, fit, x, covariance @ x) for x in distinct]
    first, second = np.reshape(logs, (-1, 2))[places.ravel()].T
    is_cut = first < prediction.spread[wide] / 2
    mean = prediction.mean.copy()
    spread = prediction.spread.copy()
    mean[wide[is_cut]] += (2 * first - second / 2)[is_cut]
    spread[wide[is_cut]] = np.maximum(second - 2 * first, 0)[is_cut]
    return replace(prediction, mean=mean, spread=spread)


def _log_moments(loss: ConvexLoss, data: Rows, fit: Fit, x: ndarray, pull: ndarray) -> ndarray:
    """log E exp(t) and log E exp(2t), where t is x'β less its mean. `pull` is Σx."""
    direction = pull / x.dot(pull)
    at_mean = data.X.dot(fit.mean) + (0 if data.offset is None else data.offset)
    slopes = data.X.dot(direction)

    def total_loss(t: ndarray, _: ndarray) -> ndarray:
        return loss.varying(at_mean + t[..., None] * slopes, data.y).sum(axis=-1)

    # Along the line the prior is normal, and a factor exp(kt) only shifts and scales that law.
    variance = 1 / direction.dot(direction)
    centre = -variance * direction.dot(fit.mean)
    shifted = Cavities.unguessed(
        centre + POWERS * variance, np.array(variance), np.zeros(1), fit.alpha
    )
    shifted = shifted._replace(guess_mean=np.zeros(3), guess_sd=np.ones(3))
    with np.errstate(over="ignore", invalid="ignore"):
        logs = tilted(total_loss, lambda y: [], None, shifted).log_mass
    logs += POWERS * centre + POWERS**2 * variance / 2
    return logs[1:] - logs[0]
