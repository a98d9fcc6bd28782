"""A dataset under a working model, scaled once for any number of selectors."""

import numpy as np
from numpy import ndarray

from .models.fits import Fit, Rows
from .scaling import Scaling


def frozen(values: ndarray) -> ndarray:
    """A read-only copy."""
    copy = np.array(values, float, order="C")
    copy.flags.writeable = False
    return copy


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
