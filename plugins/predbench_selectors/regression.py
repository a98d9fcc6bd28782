"""A dataset under a working model, scaled once for any number of selectors."""

import copy
from typing import Self

import numpy as np
from numpy import ndarray

from .columns import AsGiven
from .interval_prior import prior_factor
from .models.fits import Fit, Rows
from .scaling import Scaling


def frozen(values: ndarray) -> ndarray:
    """A read-only copy."""
    array = np.array(values, float, order="C")
    array.flags.writeable = False
    return array


class Regression:
    """The scaled problem, with the way back to the data's own units.

    Attributes:
        scaling: That way.
        fits: What selectors get. Its arrays are read-only.
    """

    def __init__(self, data: Rows, scaling: Scaling) -> None:
        self._hold(scaling.rows(data), scaling)

    def _hold(self, scaled: Rows, scaling: Scaling) -> None:
        self.scaling = scaling
        X, y, offset = scaled
        if offset is not None:
            offset = _read_only(offset)
        self.fits = scaling.model.fits(Rows(_read_only(X), _read_only(y), offset), scaling.matrix)
        self._fitted: dict[tuple[float, bool], Fit] = {}

    def unbiased_at(self, alpha: float) -> Self:
        """The same with another prior, if one that is scaled to the data would spoil coverage.

        Args:
            alpha: The tempering of the intervals.
        """
        if isinstance(self.scaling.columns, AsGiven):
            return self
        factor = prior_factor(self.fits, alpha)
        if factor == 1:
            return self
        other = copy.copy(self)
        other._hold(self.fits.rows._replace(X=factor * self.fits.X), self.scaling.widened(factor))
        return other

    def fit(self, alpha: float, mean_field: bool = False) -> Fit:
        """The scaled problem's posterior, which selectors that agree on α share."""
        key = alpha, mean_field
        if key not in self._fitted:
            fits = self.fits.mean_field() if mean_field else self.fits
            self._fitted[key] = fits.fit(alpha)
        return self._fitted[key]


def _read_only(values: ndarray) -> ndarray:
    flags = values.flags
    return (
        values if flags.owndata and flags.c_contiguous and not flags.writeable else frozen(values)
    )
