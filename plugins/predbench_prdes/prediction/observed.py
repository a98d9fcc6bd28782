"""A vector of observations with its variances, checked and freed of its units."""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from predbench import InputError

from ..arrays import Places, Real, at

LARGEST = 1e7  # in standard deviations: beyond it, rounding would show in the sixth digit
VARIANCE_RANGE = (1e-8, 1e8)  # of a past variance over the median
RATIO_RANGE = (1e-4, 1e8)  # of a future variance over its past one; the work grows as 1/√r
SAME = 1e-12  # variances as close as this differ only by rounding


class Observed(NamedTuple):
    """Xᵢ ~ N(θᵢ, sᵢ), to predict Yᵢ ~ N(θᵢ, rᵢsᵢ). What all coordinates share is one number."""

    x: ndarray
    s: Real
    r: Real

    def at(self, places: Places) -> Observed:
        return Observed(self.x[places], at(self.s, places), at(self.r, places))

    def inputs(self) -> tuple[ndarray, ndarray, Real]:
        """As an adaptive method takes them: read-only, and with a vector of variances."""
        x, variance = (np.broadcast_to(each, self.x.shape) for each in (self.x, self.s))
        if isinstance(self.r, ndarray):
            return x, variance, np.broadcast_to(self.r, x.shape)
        return x, variance, self.r


class BadValue(InputError):
    """One entry of an argument is wrong. Readers of files put its line in place of its index."""

    def __init__(self, name: str, place: int | None, cause: str) -> None:
        where = name if place is None else f"{name}[{place}]"
        super().__init__(f"{where}: {cause}")
        self.name = name
        self.place = place
        self.cause = cause

    def __reduce__(self) -> tuple[type, tuple[str, int | None, str]]:
        return BadValue, (self.name, self.place, self.cause)


def numbers(values: ArrayLike, name: str) -> ndarray:
    """An argument as floats, with NaN for masked entries."""
    try:
        if np.iscomplexobj(values):
            raise TypeError
        if hasattr(values, "filled"):
            values = values.astype(float).filled(np.nan)  # type: ignore[union-attr]
        return np.asarray(values, float)
    except TypeError, ValueError:
        raise InputError(f"{name}: should be numbers, got {values!r:.60}") from None


def require_within(values: Real, low: float, high: float, name: str, cause: str) -> None:
    """Raise `BadValue` for the first value outside [low, high]. `cause` may show it as {}."""
    flat = np.ravel(values)
    if low <= flat.min(initial=high) and flat.max(initial=low) <= high:
        return
    place = int(np.argmin((low <= flat) & (flat <= high)))
    raise BadValue(name, place if np.ndim(values) else None, cause.format(f"{flat[place]:g}"))


def require_near(values: ndarray, name: str) -> None:
    """Raise `BadValue` unless these numbers of standard deviations are finite and not huge."""
    cause = f"should be a number within {LARGEST:g} standard deviations of 0, got {{}}"
    require_within(values, -LARGEST, LARGEST, name, cause)


def standardised(
    x: ndarray, past_variance: ArrayLike, future_variance: ArrayLike
) -> tuple[Observed, float]:
    """The flattened observations in the unit in which the median variance is 1, and that unit."""
    s = _variances(past_variance, x.shape, "past_variance")
    t = _variances(future_variance, x.shape, "future_variance")
    median = float(np.median(s)) if isinstance(s, ndarray) else s
    unit = math.sqrt(median)
    observed = Observed(x.ravel() / unit, s / median, _collapsed(t / s))

    low, high = VARIANCE_RANGE
    cause = f"the variance should be {low:g} to {high:g} times the median one, got {{}} times"
    require_within(observed.s, low, high, "past_variance", cause)
    low, high = RATIO_RANGE
    cause = f"the future's variance should be {low:g} to {high:g} times the past's, got {{}} times"
    require_within(observed.r, low, high, "future_variance", cause)
    require_near(observed.x, "x")
    if isinstance(s, ndarray):
        require_near(observed.x / np.sqrt(observed.s), "x")
    return observed, unit


def _variances(given: ArrayLike, shape: tuple[int, ...], name: str) -> Real:
    values = numbers(given, name)
    limits = np.finfo(float)
    require_within(values, limits.tiny, limits.max, name, "should be a positive number, got {}")
    if not values.ndim:
        return float(values)
    try:
        return _collapsed(np.broadcast_to(values, shape).ravel())
    except ValueError:
        cause = f"should be one number or have the shape of x, {shape}, not {values.shape}"
        raise InputError(f"{name}: {cause}") from None


def _collapsed(values: Real) -> Real:
    """One number in place of a vector of equal ones."""
    if not isinstance(values, ndarray):
        return values
    if not len(values):
        return 1.0
    if values.max() <= values.min() * (1 + SAME):
        return float(values.max())
    return values
