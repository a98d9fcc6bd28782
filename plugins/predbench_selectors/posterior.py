"""An α-posterior, in the data's own units."""

import math

import numpy as np
from numpy import ndarray

from predbench import InputError

from .quantiles import half_width
from .regression import Regression


class Posterior:
    """The posterior of the coefficients. Metrics get one.

    Args:
        data: A `Sample`.
        alpha: The tempering, in [0, ∞]. At ∞ the posterior is the limit, which keeps the prior on
            the null space of X.
        mean_field: Whether to take the mean-field approximation.
    """

    def __init__(self, data: Regression, alpha: float, mean_field: bool = False) -> None:
        self.data = data
        self.alpha = alpha
        self.mean_field = mean_field
        self.scaling = data.scaling
        self.scaled = data.fit(alpha, mean_field)

    @property
    def mean(self) -> ndarray:
        """Of the coefficients."""
        return self.scaling.reported(self.scaled.mean.copy())  # a metric may work on it in place

    @property
    def covariance(self) -> ndarray:
        """Of the coefficients."""
        root = self._root()
        return root @ root.T / (1 - 2 / self.scaled.degrees)

    @property
    def sd(self) -> ndarray:
        """Of each coefficient."""
        return np.linalg.norm(self._root(), axis=1) / math.sqrt(1 - 2 / self.scaled.degrees)

    @property
    def noise_variance(self) -> float | None:
        """The one that was used or, where it is unknown, its posterior mean. None without one."""
        scaled = self.scaled.noise_variance
        return None if scaled is None else scaled * self.scaling.noise_sd**2

    def interval(self, level: float = 0.95) -> ndarray:
        """Central credible intervals: a row of two ends for each coefficient.

        Args:
            level: Their posterior probability.
        """
        if not 0 < level < 1:
            raise InputError(f"level: should be between 0 and 1, got {level!r}")
        half = half_width(level, self.scaled.degrees) * np.linalg.norm(self._root(), axis=1)
        return self.mean[:, None] + np.outer(half, (-1, 1))

    def distance(self, beta: ndarray) -> float:
        """(β − m)'Σ⁻¹(β − m), with the posterior's mean m and scale matrix Σ.

        Args:
            beta: Coefficients.
        """
        return self.scaled.distance(self.scaling.scaled(beta))

    def _root(self) -> ndarray:
        return self.scaled.times_root(self.scaling.matrix())
