"""exp and log for compiled loops. Unlike the C library's, these run in vector registers.

Both are good to about 1e-14, relatively.
"""

import math

import numpy as np

from .compiling import compiled

MANTISSA_BITS = 52
EXPONENT_BIAS = 1023
ROOT_HALF_BITS = 0x3FE6A09E667F3BCD  # of √½
LOG_2 = math.log(2)
LARGEST_POWER = 700.0  # exp is held constant beyond ± this, short of overflow
EXP_SERIES = tuple(1 / math.factorial(k) for k in range(11, -1, -1))
ATANH_SERIES = tuple(2 / k for k in range(19, 0, -2))


@compiled
def exp(x: float) -> float:
    """As 2ᵏ·exp(r), with |r| ≤ ½ log 2."""
    held = min(max(x, -LARGEST_POWER), LARGEST_POWER)
    k = np.floor(held * (1 / LOG_2) + 0.5)
    r = held - k * LOG_2
    total = 0.0
    for coefficient in EXP_SERIES:
        total = total * r + coefficient
    power_of_two = np.int64(np.int32(k) + EXPONENT_BIAS) << MANTISSA_BITS
    return total * np.int64(power_of_two).view(np.float64)


@compiled
def _log(x: float, less_one: float) -> float:
    """As k·log 2 + log m, with √½ ≤ m < √2, and log m = 2 atanh((m − 1)/(m + 1))."""
    bits = np.float64(x).view(np.int64)
    k = (bits - ROOT_HALF_BITS) >> MANTISSA_BITS
    m = np.int64(bits - (k << MANTISSA_BITS)).view(np.float64)
    excess = less_one if k == 0 else m - 1
    s = excess / (2 + excess)
    total = 0.0
    for coefficient in ATANH_SERIES:
        total = total * (s * s) + coefficient
    value = np.int32(k) * LOG_2 + total * s
    return value if x < math.inf else x


@compiled
def log(x: float) -> float:
    """For x above 1e-308."""
    return _log(x, x - 1)


@compiled
def log1p(x: float) -> float:
    """log(1 + x), for x above −1."""
    return _log(1 + x, x)
