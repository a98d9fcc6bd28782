"""The predictive laws of methods that give a log density."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from numpy import ndarray
lazy from scipy.special import ndtri

from ..arrays import Places
from ..densities import LogDensity
from ..gaussian import log_normal
from ..returned_code import log_density_values, require_pointwise, require_same
from .laws import IntegratedLaws
from .observed import Observed

VECTOR_BLOCK = 1 << 15  # coordinates tabulated together, when every call computes all of them
VECTOR_ENTRIES = 1 << 16  # handed to such a function at a time
PROBES = 24  # values of x, and of y, in the table on which pooling is looked for


class NormalLaws(IntegratedLaws):
    """N(meanᵢ, variance)."""

    def __init__(self, means: ndarray, variance: float, observed: Observed) -> None:
        super().__init__(observed)
        self._means = means
        self._variance = variance

    def log_density_at(self, y: ndarray, places: Places) -> ndarray:
        return log_normal(y, self._means[places], self._variance)

    def means(self) -> ndarray:
        return self._means.copy()

    def inverted(self, levels: ndarray) -> ndarray:
        return self._means + np.sqrt(self._variance) * ndtri(levels)

    def require_valid(self) -> None:
        pass


class PointwiseLaws(IntegratedLaws):
    """A prde's log p(y | x), applied to each coordinate by itself."""

    def __init__(self, function: LogDensity, observed: Observed) -> None:
        super().__init__(observed)
        self.function = function

    def log_density_at(self, y: ndarray, places: Places) -> ndarray:
        return log_density_values(self.function, y, self.observed.x[None, places])

    def require_valid(self) -> None:
        x = self.observed.x
        points = np.linspace(x.min() - 1, x.max() + 2, PROBES)
        require_pointwise("the log density", self.function, points[None, :], points[:, None])
        super().require_valid()


class VectorLaws(IntegratedLaws):
    """An adaptive method's log density, a function of `y` or `(y, x)` for the whole vector."""

    block = VECTOR_BLOCK

    def __init__(self, function: Callable[..., ndarray], observed: Observed) -> None:
        super().__init__(observed)
        self.function = function
        if not _needs_two_arguments(function):
            self.function = lambda y, x: function(y)

    def parts(self, rows: int) -> Iterator[slice]:
        yield slice(None)

    def log_density_at(self, y: ndarray, places: Places) -> ndarray:
        x = self.observed.x
        found = np.empty(y.shape)
        step = max(1, VECTOR_ENTRIES // len(x))
        for start in range(0, len(y), step):
            rows = slice(start, start + step)
            whole = np.tile(x, (len(y[rows]), 1))  # the other coordinates need some y too
            whole[:, places] = y[rows]
            found[rows] = log_density_values(self.function, whole, x)[:, places]
        return found

    def means(self) -> ndarray:
        return self._means.copy()

    @cached_property
    def _means(self) -> ndarray:
        return super().means()

    def require_valid(self) -> None:
        """It may pool over x, but never over y, which holds the future or lies around θ."""
        x, s, _ = self.observed
        rng = np.random.default_rng(0)
        y = x + np.sqrt(s) * rng.standard_normal((2, len(x)))
        kept = rng.random(len(x)) < 0.5
        fewer = np.where(kept, y[:1], y[:1] + np.sqrt(s))  # one row less, and other neighbours
        together = self.log_density(y)[0, kept]
        require_same("the log density", together, self.log_density(fewer)[0, kept])
        self.means()  # tabulates every coordinate, and so checks its mass


def _needs_two_arguments(function: Callable[..., ndarray]) -> bool:
    try:
        inspect.signature(function, annotation_format=Format.FORWARDREF).bind("y")
    except TypeError:
        return True
    except ValueError:  # compiled code may have no signature
        pass
    return False
