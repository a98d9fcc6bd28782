"""The predictive distribution of a whole vector, in the data's own units."""

import math
from functools import cached_property

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from predbench import InputError

from ..priors.prior import Prior
from .bayes_laws import BayesLaws
from .laws import Laws
from .observed import numbers, require_within


class Predictive:
    """What `predictive` returns. Coordinates are independent, given the fit.

    Every result ends with the shape of the observations.

    Attributes:
        mean: Each coordinate's predictive mean. For a prior, it is the posterior mean of θ.
        prior: The prior, or None if the method gave a density.
        log_likelihood: That of the observations under the prior, or NaN without one.
        non_zero: Each coordinate's posterior chance that θ ≠ 0, or NaN without a prior.
    """

    def __init__(self, laws: Laws, shape: tuple[int, ...], unit: float) -> None:
        self._laws = laws
        self._shape = shape
        self._size = math.prod(shape)
        self._unit = unit

    def _shaped(self, values: ndarray, leading: tuple[int, ...] = ()) -> ndarray:
        return values.reshape(leading + self._shape)[()]

    @cached_property
    def mean(self) -> ndarray:
        means = self._laws.means()
        means *= self._unit
        return self._shaped(means)

    @cached_property
    def prior(self) -> Prior | None:
        if isinstance(self._laws, BayesLaws):
            return self._laws.prior.scaled(self._unit)
        return None

    @cached_property
    def log_likelihood(self) -> float:
        if isinstance(self._laws, BayesLaws):
            return float(self._laws.log_marginals().sum()) - self._size * math.log(self._unit)
        return math.nan

    @cached_property
    def non_zero(self) -> ndarray:
        if isinstance(self._laws, BayesLaws):
            return self._shaped(self._laws.chances_non_zero())
        return self._shaped(np.full(self._size, np.nan))

    def log_density(self, y: ArrayLike) -> ndarray:
        """Each coordinate's log density. Their sum is that of the vector.

        Args:
            y: Future values, which broadcast with the observations.
        """
        future = numbers(y, "y")
        largest = np.finfo(float).max
        require_within(future, -largest, largest, "y", "should be a finite number, got {}")
        try:
            shape = np.broadcast_shapes(future.shape, self._shape)
        except ValueError:
            cause = f"its shape, {future.shape}, does not fit that of x, {self._shape}"
            raise InputError(f"y: {cause}") from None
        if not math.prod(shape):
            return np.empty(shape)

        # The laws take a table with a column for each coordinate, so the other axes go first.
        own_shape = (1,) * (len(shape) - len(self._shape)) + self._shape
        axes = np.argsort([length != 1 for length in own_shape], kind="stable")
        arranged = np.broadcast_to(future / self._unit, shape).transpose(axes)
        found = self._laws.log_density(arranged.reshape(-1, self._size)) - math.log(self._unit)
        return found.reshape(arranged.shape).transpose(np.argsort(axes))[()]

    def quantile(self, q: ArrayLike) -> ndarray:
        """Each coordinate's quantiles.

        Args:
            q: A level, or an array of them, strictly between 0 and 1.
        """
        levels = numbers(q, "q")
        if not np.all((levels > 0) & (levels < 1)):
            raise InputError("q: should lie strictly between 0 and 1")
        return self._shaped(self._unit * self._laws.quantiles(levels.ravel()), levels.shape)

    def sample(
        self, size: int | None = None, seed: int | np.random.Generator | None = None
    ) -> ndarray:
        """Random future vectors.

        Args:
            size: How many. Left out, there is one, without an axis of its own.
            seed: For `numpy.random.default_rng`.
        """
        leading = () if size is None else (size,)
        levels = np.random.default_rng(seed).random((math.prod(leading), self._size))
        return self._shaped(self._unit * self._laws.inverted(levels), leading)
