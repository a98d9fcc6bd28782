"""A convex loss, with defaults for all that the engine needs of it beyond its values."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy import ndarray

import predbench

from . import tilting
from .tilting import Cavities, Moments

UNITS = (1e-12, 1e12)  # the range in which a loss's unit of η is looked for
NARROW = 1e-3  # of a secant beside that unit, for it to give the slope
WILD = 30.0  # times the spread of the kinks; no row counts as further than that from its own


class NotConverged(predbench.InputError):
    """An iteration did not settle, so there is no number to give."""


class ConvexLoss(ABC):
    """Only `varying` is required. Arrays of η broadcast against arrays of y.

    Attributes:
        is_smooth: True if it has exact `derivatives`, False if its slope jumps, and None if that is
            to be found out from the data.
        response: What y may be.
    """

    is_smooth: bool | None = None
    response: str = "real"

    @abstractmethod
    def varying(self, eta: ndarray, y: ndarray) -> ndarray:
        """The loss, less its `constant`."""

    def constant(self, y: ndarray) -> ndarray | float:
        """A part of the loss that does not depend on η."""
        return 0.0

    def loss(self, eta: ndarray, y: ndarray) -> ndarray:
        return self.varying(eta, y) + self.constant(y)

    def bends(self, y: ndarray) -> list[ndarray]:
        """The η at which it has a kink or a sharp bend, each with an entry for each y."""
        return []

    def distances_from_kinks(self, eta: ndarray, y: ndarray) -> ndarray:
        """Of each row's η from the nearest of its `bends`; 0 if the loss has none."""
        return np.abs(np.array(self.bends(y) or [eta]) - eta).min(axis=0)

    def derivatives(self, eta: ndarray, y: ndarray, width: float) -> tuple[ndarray, ndarray]:
        """Its slope and its curvature in η. By default, by secants over ± `width` and twice that.

        Then a kink has a curvature wherever it changes the slope, as Newton's method needs.
        """
        return secants(lambda at: self.varying(at, y), eta, width)

    def tilted(self, cavities: Cavities) -> Moments:
        """Of N(η; mean, variance) × exp(−power × `varying`)."""
        return tilting.tilted(self.varying, lambda y, _: self.bends(y), self.is_smooth, cavities)

    def expected(self, mean: ndarray, variance: ndarray, y: ndarray) -> ndarray:
        """The mean of `varying` over a normal η."""
        return tilting.expectation(self.varying, mean, variance, y)

    def unit(self, eta: ndarray, y: ndarray, halvings: int = 0) -> float:
        """The move of every η that changes the mean slope by the slopes' sd; 0 if that is 0.

        For the squared error it is the residuals' sd. If the slopes are bounded, half of their
        range is enough. It is found to a factor of 2, and each of the `halvings` halves the log of
        that.
        """

        def change_and_sd(width: float) -> tuple[float, float]:
            with np.errstate(all="ignore"):
                below, just_below, middle, just_above, above = (
                    self.varying(eta + share * width, y) for share in (-1, -NARROW, 0, NARROW, 1)
                )
                change = np.mean(above - 2 * middle + below) / width
                return change, np.std(just_above - just_below) / (2 * NARROW * width)

        whole_range, _ = change_and_sd(UNITS[1])

        def is_enough(width: float) -> bool:
            change, sd = change_and_sd(width)
            return not change < np.fmin(sd, whole_range / 2)

        high = 1.0
        while not is_enough(high) and high < UNITS[1]:
            high *= 2
        while is_enough(high / 2):
            high /= 2
            if high < UNITS[0]:
                return 0.0
        low = high / 2
        for _ in range(halvings):
            middle = math.sqrt(low * high)
            if is_enough(middle):
                high = middle
            else:
                low = middle
        return high

    def untied_unit(self, eta: ndarray, y: ndarray) -> float:
        """A positive `unit`, which rows that are tied on a kink cannot make all but 0."""
        kinks = np.unique(self.bends(y) or 0.0)
        spread = np.median(np.abs(kinks - np.median(kinks)))
        distances = np.minimum(self.distances_from_kinks(eta, y), WILD * spread)
        return max(self.unit(eta, y), float(distances.mean())) or 1.0

    def natural_alpha(self, eta: ndarray, y: ndarray) -> float:
        """About the α at which the posterior has the spread of the minimiser, which fits `eta`."""
        slopes, curvatures = self.derivatives(eta, y, self.untied_unit(eta, y) / 4)
        if not (slopes.any() and curvatures.any()):
            return 1.0
        return float(curvatures.mean() / np.mean(slopes**2))

    def exact_minimiser(self, X: ndarray, y: ndarray, weights: ndarray) -> ndarray | None:
        """If Newton's method does not suit the loss, its own way. X has orthogonal columns."""
        return None


def secants(
    loss: Callable[[ndarray], ndarray], eta: ndarray, width: float
) -> tuple[ndarray, ndarray]:
    """A convex function's slope over ± `width`, and its curvature over twice that."""
    far_below, below, middle, above, far_above = (
        loss(eta + steps * width) for steps in range(-2, 3)
    )
    curvatures = (far_above - 2 * middle + far_below) / (2 * width) ** 2
    return (above - below) / (2 * width), np.maximum(curvatures, 0)
