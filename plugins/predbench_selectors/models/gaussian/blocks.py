"""Compiled pieces that losses are built from. They work on a cache-sized block of rows."""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ...alignment import aligned
from ...compiling import compiled
from ...elementary import EXPONENT_BIAS, MANTISSA_BITS

BLOCK = 256
MANTISSA = (1 << MANTISSA_BITS) - 1  # its bits, in a float
ONE = EXPONENT_BIAS << MANTISSA_BITS  # the bits of 1.0


class Series(NamedTuple):
    """For each row i, baseᵢ + Σⱼ termsⱼᵢ weightsⱼ cⱼ. If it `grows`, fⱼ takes the place of cⱼ."""

    base: ndarray
    terms: ndarray
    weights: ndarray
    d: ndarray
    grows: bool = False

    def at(self, alpha: float) -> ndarray:
        """For every row."""
        gain = alpha * self.d
        return self.base + (self.weights * (gain if self.grows else 1) / (1 + gain)).dot(self.terms)


class Sloped(NamedTuple):
    """A number for each row of a block, with its slope."""

    value: ndarray
    slope: ndarray


@compiled
def space(size: int) -> Sloped:
    memory = aligned(2, BLOCK)
    return Sloped(memory[0, :size], memory[1, :size])


@compiled
def evaluate(series: Series, alpha: float, start: int, out: Sloped) -> None:
    """Fill `out` with the series at α, for the rows from `start`. Each pass adds two terms."""
    value, slope = out
    base = series.base[start:]
    if len(series.d) == 0:
        for i in range(len(value)):
            value[i] = base[i]
            slope[i] = 0.0
    for j in range(0, len(series.d), 2):
        a, da = _factor(series, alpha, j)
        b, db = _factor(series, alpha, j + 1)
        first = series.terms[j, start:]
        second = series.terms[min(j + 1, len(series.d) - 1), start:]
        if j == 0:
            for i in range(len(value)):
                value[i] = base[i] + a * first[i] + b * second[i]
                slope[i] = da * first[i] + db * second[i]
        else:
            for i in range(len(value)):
                value[i] += a * first[i] + b * second[i]
                slope[i] += da * first[i] + db * second[i]


@compiled
def _factor(series: Series, alpha: float, j: int) -> tuple[float, float]:
    """What term j is multiplied by, and its slope; 0 beyond the last term."""
    if j == len(series.d):
        return 0.0, 0.0
    c = 1 / (1 + alpha * series.d[j])
    f = alpha * series.d[j] * c
    weight = series.weights[j]
    if series.grows:
        return weight * f, weight * c * f
    return weight * c, -weight * c * f


@compiled
def sum_of_squares(residual: Sloped) -> tuple[float, float]:
    """Σ r², and its slope."""
    r, dr = residual
    value = slope = 0.0
    for i in range(len(r)):
        value += r[i] * r[i]
        slope += r[i] * dr[i]
    return value, 2 * slope


@compiled
def normal_log_loss(
    residual: Sloped, variance: Sloped, noise: ndarray | None
) -> tuple[float, float]:
    """Σ ½[log 2πv + (r² + noise)/v], and its slope. Overwrites the variances."""
    r, dr = residual
    v, dv = variance
    value = slope = 0.0
    for i in range(len(r)):
        precision = 1 / v[i]
        square = r[i] * r[i]
        if noise is not None:
            square += noise[i]
        ratio = square * precision
        value += ratio
        slope += (2 * r[i] * dr[i] + dv[i] * (1 - ratio)) * precision
    value += sum_of_logs(v) + len(r) * math.log(2 * math.pi)
    return value / 2, slope / 2


@compiled
def sum_of_logs(values: ndarray) -> float:
    """By one logarithm: add the exponents, and multiply the mantissas. Overwrites the values."""
    bits = values.view(np.uint64)
    exponents = np.uint64(0)
    for i in range(len(bits)):
        exponents += bits[i] >> np.uint64(MANTISSA_BITS)
        bits[i] = (bits[i] & np.uint64(MANTISSA)) | np.uint64(ONE)
    product = 1.0
    for i in range(len(values)):
        product *= values[i]
    return math.log(product) + (np.int64(exponents) - EXPONENT_BIAS * len(bits)) * math.log(2)
