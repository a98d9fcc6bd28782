"""exp and log for compiled loops. Unlike the C library's, these run in vector registers.

Both are good to about 1e-14, relatively.
"""

import math

import numpy as np
from numpy import ndarray

from .compiling import compiled

MANTISSA_BITS = 52
EXPONENT_BIAS = 1023
ROOT_HALF_BITS = 0x3FE6A09E667F3BCD  # of √½
LOG_2 = math.log(2)
LARGEST_POWER = 700.0  # exp is held constant beyond ± this, short of overflow
# Each series is in pairs of an odd term's coefficient and an even one's, from the highest down.
EXP_SERIES = tuple((1 / math.factorial(k + 1), 1 / math.factorial(k)) for k in range(10, -1, -2))
ATANH_SERIES = tuple((2 / (2 * k + 3), 2 / (2 * k + 1)) for k in range(8, -1, -2))


@compiled
def _polynomial(series: tuple[tuple[float, float], ...], x: float) -> float:
    """By Horner's rule in x², whose chain of dependent steps is half as long as in x."""
    total = series[0][0] * x + series[0][1]
    for odd, even in series[1:]:
        total = total * (x * x) + (odd * x + even)
    return total


@compiled
def exp(x: float) -> float:
    """As 2ᵏ·exp(r), with |r| ≤ ½ log 2."""
    held = -LARGEST_POWER if x < -LARGEST_POWER else x  # which keeps a NaN
    held = LARGEST_POWER if held > LARGEST_POWER else held
    k = np.floor(held * (1 / LOG_2) + 0.5)
    r = held - k * LOG_2
    power_of_two = np.int64(np.int32(k) + EXPONENT_BIAS) << MANTISSA_BITS
    return _polynomial(EXP_SERIES, r) * np.int64(power_of_two).view(np.float64)


@compiled
def _log(x: float, less_one: float) -> float:
    """As k·log 2 + log m, with √½ ≤ m < √2, and log m = 2 atanh((m − 1)/(m + 1))."""
    bits = np.float64(x).view(np.int64)
    k = (bits - ROOT_HALF_BITS) >> MANTISSA_BITS
    m = np.int64(bits - (k << MANTISSA_BITS)).view(np.float64)
    excess = less_one if k == 0 else m - 1
    s = excess / (2 + excess)
    value = np.int32(k) * LOG_2 + s * _polynomial(ATANH_SERIES, s * s)
    return value if x < math.inf else x


@compiled
def log(x: float) -> float:
    """For x above 1e-308."""
    return _log(x, x - 1)


@compiled
def log1p(x: float) -> float:
    """log(1 + x), for x above −1."""
    return _log(1 + x, x)


def exponential(x: ndarray) -> ndarray:
    """`exp` of an array."""
    return _exponential(x.ravel()).reshape(x.shape)


def softplus(x: ndarray) -> ndarray:
    """log(1 + exp(x)), of an array."""
    return _softplus(x.ravel()).reshape(x.shape)


@compiled
def _exponential(x: ndarray) -> ndarray:
    values = np.empty(len(x))
    for i in range(len(x)):
        values[i] = exp(x[i])
    return values


@compiled
def _softplus(x: ndarray) -> ndarray:
    values = np.empty(len(x))
    for i in range(len(x)):
        values[i] = exp(-abs(x[i]))
    for i in range(len(x)):
        values[i] = max(x[i], 0.0) + log1p(values[i])
    return values
