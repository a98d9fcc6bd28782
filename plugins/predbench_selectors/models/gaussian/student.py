"""Compiled log losses of Student's law, exact up to the normal limit.

With ν degrees of freedom, squared scale v and q = r²/v, the loss is

    G(ν/2) + ½ log 2πv + ½(ν + 1) log(1 + q/ν),     G(a) = log Γ(a) − log Γ(a + ½) + ½ log a.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ...compiling import compiled
from ...elementary import log1p
from .blocks import Sloped, sum_of_logs

# G(a) = Σ coefficient/aᵏ over odd k, to 1e-15 from this a on.
SERIES_FROM = 16
SERIES = (1 / 8, -1 / 192, 1 / 640, -17 / 14336, 31 / 18432)
TINY = 1e-4  # q/ν below which a difference of logarithms is taken from its series


class NoisePrior(NamedTuple):
    """The noise variance is InvGamma(a0, b0)."""

    a0: float
    b0: float


@compiled
def normaliser(a: float) -> tuple[float, float]:
    """G(a), and its derivative in a."""
    value = derivative = 0.0
    while a < SERIES_FROM:
        value += math.log1p(0.5 / a) - math.log1p(1 / a) / 2
        derivative += 1 / (a + 0.5) - 0.5 / a - 0.5 / (a + 1)
        a += 1
    power = 1 / a
    for k in range(len(SERIES)):
        value += SERIES[k] * power
        derivative -= (2 * k + 1) * SERIES[k] * power / a
        power /= a * a
    return value, derivative


@compiled
def student_log_loss(
    residual: Sloped, scale: Sloped, degrees: float, degrees_slope: float
) -> tuple[float, float]:
    """The sum over a block, and its slope. Overwrites the squared scales."""
    r, dr = residual
    v, dv = scale
    w = 1 / degrees
    logs = slope = by_degrees = 0.0
    for i in range(len(r)):
        precision = 1 / v[i]
        q = r[i] * r[i] * precision
        x = q * w
        log = log1p(x)
        damping = 1 / (1 + x)
        logs += log
        growth = dv[i] * precision
        slope += growth + (1 + w) * damping * (2 * r[i] * dr[i] * precision - q * growth)
        series = x * x * (1 / 2 - x * (2 / 3 - x * 3 / 4))
        difference = series if x < TINY else log - x * damping
        by_degrees += difference - w * x * damping
    constant, derivative = normaliser(degrees / 2)
    value = (degrees + 1) * logs + sum_of_logs(v) + len(r) * (math.log(2 * math.pi) + 2 * constant)
    slope += (by_degrees + len(r) * derivative) * degrees_slope
    return value / 2, slope / 2


@compiled
def mean_log_term(
    residuals: ndarray, sds: ndarray, widths: ndarray, nodes: ndarray, weights: ndarray
) -> float:
    """The mean over the rows of E log(1 + (residual + sd·Z)²/width²), by a rule for Z."""
    centres = np.empty(len(residuals))
    scales = np.empty(len(residuals))
    for i in range(len(residuals)):
        centres[i] = residuals[i] / widths[i]
        scales[i] = sds[i] / widths[i]
    total = 0.0
    for k in range(len(nodes)):
        at_node = 0.0
        for i in range(len(residuals)):
            x = centres[i] + scales[i] * nodes[k]
            at_node += log1p(x * x)
        total += weights[k] * at_node
    return total / len(residuals)
