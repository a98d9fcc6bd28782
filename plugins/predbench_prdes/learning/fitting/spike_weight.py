"""The weight w of a given slab, in the prior (1 − w)δ₀ + w·slab."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ...gaussian import log_normal, scaled_exp
from .binning import Points

TOLERANCE = 1e-6  # of Newton's last step, relative to w and to 1 − w; it leaves about its square
MAX_STEPS = 200  # each at least halves the distance to 0, or doubles that to 1


class SlabFits(NamedTuple):
    weights: ndarray
    log_likelihoods: ndarray


def best_weights(points: Points, log_slabs: ndarray, floor: float) -> SlabFits:
    """For each of several slabs, the w in [floor, 1] that maximises ℓ.

    w·ℓ′(w) is concave, so Newton's method descends to its root from the right without passing it.

    Args:
        points: The data.
        log_slabs: Each slab's log marginal at the points, as a row.
        floor: The smallest w.
    """
    log_spike = np.broadcast_to(log_normal(points.x, 0, points.s), log_slabs.shape)
    (spike, slab), log_scale = scaled_exp(np.array([log_spike, log_slabs]))
    gain = slab - spike

    def marginals(w: ndarray) -> ndarray:
        return (1 - w[:, None]) * spike + w[:, None] * slab

    rising_at_half = (gain / (spike + slab)) @ points.counts > 0
    w = np.where(rising_at_half, 1.0, max(0.5, floor))
    for _ in range(MAX_STEPS):
        slopes = gain / marginals(w)
        score = np.minimum(slopes @ points.counts, 0)  # it is positive only where w stays at 1
        information = (slopes * slopes) @ points.counts + np.finfo(float).tiny
        before = w
        w = np.maximum(w - w * score / (score - w * information), floor)
        if np.all(before - w <= TOLERANCE * np.minimum(w, 1 - w)):
            break
    return SlabFits(w, (np.log(marginals(w)) + log_scale) @ points.counts)
