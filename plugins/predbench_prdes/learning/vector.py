"""One replication's data."""

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from ..prediction.observed import numbers, standardised


class Vector:
    """What an adaptive process draws. Methods see only `x` and the variances, rescaled.

    Args:
        x: The past values.
        past_variance: One number, or one for each.
        future_variance: Likewise.
        theta: The true means, for `kl_risk` and `squared_error`.
        y: The future values, for `log_loss`.
    """

    # A vector that is fitted whole may be scored on one of its groups.
    scored: ndarray | None = None
    groups: int = 1

    def __init__(
        self,
        x: ArrayLike,
        past_variance: ArrayLike = 1.0,
        future_variance: ArrayLike = 1.0,
        theta: ArrayLike | None = None,
        y: ArrayLike | None = None,
    ) -> None:
        past = numbers(x, "x")
        self.observed, self.unit = standardised(past, past_variance, future_variance)
        self.theta = self._rescaled(theta, past.shape)
        self.y = self._rescaled(y, past.shape)

    def _rescaled(self, values: ArrayLike | None, shape: tuple[int, ...]) -> ndarray | None:
        if values is None:
            return None
        rescaled = np.broadcast_to(values, shape).ravel() / self.unit
        rescaled.flags.writeable = False  # every metric of every method reads it
        return rescaled
