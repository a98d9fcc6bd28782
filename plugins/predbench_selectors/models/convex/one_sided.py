"""Predict counts where the posterior is one-sided, as for a level of zeros or a far covariate.

There, η may be as low as the prior allows, but the data rule out high values. A normal law with
its mean and variance reaches high all the same, and the mean of exp(η) is then far too large. So
the exact posterior is integrated along the line on which that η moves.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ..fits import Fit, Rows
from ..scores import Prediction
from .losses import ConvexLoss
from .tilting import Cavities, tilted

WIDE = 4.0  # a variance of η, above which the upper tail decides the mean of exp(η)
POWERS = np.arange(3.0)  # of exp(η), whose means are wanted
STEEPEST = 500  # rows whose η moves most along the line; about as many stand for all the others


class _AtMean(NamedTuple):
    """The rows, with their η and the slopes of their losses at the posterior mean."""

    data: Rows
    eta: ndarray
    slopes: ndarray


def with_upper_tails_cut(
    loss: ConvexLoss,
    data: Rows,
    fit: Fit,
    X: ndarray,
    prediction: Prediction,
    least: ndarray | float,
) -> Prediction:
    """Each wide law of η gives way to the normal one that has the right two moments of exp(η).

    That is, if the log of its own mean of exp(η) is above `least`.
    """
    is_high = prediction.mean + prediction.spread / 2 > least
    wide = np.flatnonzero(is_high & (prediction.spread > WIDE))
    if not len(wide):
        return prediction
    distinct, places = np.unique(X[wide], axis=0, return_inverse=True)
    covariance = fit.covariance
    eta = data.X.dot(fit.mean) + (0 if data.offset is None else data.offset)
    at_mean = _AtMean(data, eta, loss.derivatives(eta, data.y, 0.0)[0])
    logs = [_log_moments(loss, at_mean, fit, x, covariance @ x) for x in distinct]
    first, second = np.reshape(logs, (-1, 2))[places.ravel()].T
    is_cut = first < prediction.spread[wide] / 2
    mean = prediction.mean.copy()
    spread = prediction.spread.copy()
    mean[wide[is_cut]] += (2 * first - second / 2)[is_cut]
    spread[wide[is_cut]] = np.maximum(second - 2 * first, 0)[is_cut]
    return replace(prediction, mean=mean, spread=spread)


def _log_moments(
    loss: ConvexLoss, at_mean: _AtMean, fit: Fit, x: ndarray, pull: ndarray
) -> ndarray:
    """log E exp(t) and log E exp(2t), where t is x'β less its mean. `pull` is Σx."""
    direction = pull / x.dot(pull)
    data, eta, slopes = at_mean
    moves = data.X.dot(direction)
    rows, weights = _standing_for_all(moves)
    missed_slope = slopes.dot(moves) - weights.dot(slopes[rows] * moves[rows])

    def total_loss(t: ndarray, _: ndarray) -> ndarray:
        losses = loss.varying(eta[rows] + t[..., None] * moves[rows], data.y[rows])
        return losses.dot(weights) + missed_slope * t

    # Along the line the prior is normal, and a factor exp(kt) only shifts and scales that law.
    variance = 1 / direction.dot(direction)
    centre = -variance * direction.dot(fit.mean)
    shifted = Cavities.unguessed(
        centre + POWERS * variance, np.array(variance), np.zeros(1), fit.alpha
    )
    shifted = shifted._replace(guess_mean=np.zeros(3), guess_sd=np.ones(3))
    with np.errstate(over="ignore", invalid="ignore"):
        logs = tilted(total_loss, lambda *_: [], None, shifted).log_mass
    logs += POWERS * centre + POWERS**2 * variance / 2
    return logs[1:] - logs[0]


def _standing_for_all(moves: ndarray) -> tuple[ndarray, ndarray]:
    """Some of the rows, and how many each stands for."""
    if len(moves) <= 2 * STEEPEST:
        return np.arange(len(moves)), np.ones(len(moves))
    order = np.argpartition(-np.abs(moves), STEEPEST)
    others = order[STEEPEST:]
    sampled = others[:: len(others) // STEEPEST]
    weights = np.repeat([1, len(others) / len(sampled)], [STEEPEST, len(sampled)])
    return np.concatenate([order[:STEEPEST], sampled]), weights
