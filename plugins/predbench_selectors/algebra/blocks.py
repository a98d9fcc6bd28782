"""Compiled pieces that losses are built from. They work on a cache-sized block of rows."""

import math

import numpy as np
from numpy import ndarray

from ..compiling import compiled

BLOCK = 512
HUGE = 1e100  # stands for α = ∞: every formula has reached its limit, and none overflows


@compiled
def scratch(rows: int, width: int) -> ndarray:
    """An empty array that starts on a cache line, which makes the loops a third faster."""
    memory = np.empty(rows * width + 8)
    start = (8 - np.int64(memory.ctypes.data) // 8 % 8) % 8
    return memory[start : start + rows * width].reshape(rows, width)


@compiled
def shrunk(
    base: ndarray,
    A: ndarray,
    w: ndarray,
    d: ndarray,
    alpha: float,
    start: int,
    out: ndarray,
    grown: np.bool_,
) -> tuple[ndarray, ndarray]:
    """baseᵢ + Σⱼ Aⱼᵢwⱼcⱼ and its slope, on the block from `start`. If `grown`, fⱼ replaces cⱼ."""
    size = min(BLOCK, len(base) - start)
    value, slope, first = out[0, :size], out[1, :size], base[start : start + size]
    if len(d) == 0:
        for i in range(size):
            value[i], slope[i] = first[i], 0.0
    for j in range(len(d)):
        c = 1 / (1 + alpha * d[j])
        f = alpha * d[j] * c
        weight, change = (w[j] * f, w[j] * c * f) if grown else (w[j] * c, -w[j] * c * f)
        column = A[j, start : start + size]
        if j == 0:
            for i in range(size):
                value[i], slope[i] = first[i] + weight * column[i], change * column[i]
        else:
            for i in range(size):
                value[i] += weight * column[i]
                slope[i] += change * column[i]
    return value, slope


@compiled
def add_squares(r: ndarray, dr: ndarray, total: ndarray, place: int) -> None:
    """Add Σ r² to `total[0, place]`, and its slope to `total[1, place]`."""
    value = slope = 0.0
    for i in range(len(r)):
        value += r[i] * r[i]
        slope += r[i] * dr[i]
    total[0, place] += value
    total[1, place] += 2 * slope


@compiled
def add_log_loss(
    r: ndarray, dr: ndarray, v: ndarray, dv: ndarray, noise: ndarray, total: ndarray, place: int
) -> None:
    """Likewise for Σ ½[log 2πv + (r² + noise)/v]. Overwrites `v`."""
    value = slope = 0.0
    for i in range(len(r)):
        precision = 1 / v[i]
        ratio = (r[i] * r[i] + noise[i]) * precision
        value += ratio
        slope += (2 * r[i] * dr[i] + dv[i] * (1 - ratio)) * precision
    # Σ log v costs one logarithm: add the exponents, and multiply the mantissas, each in [1, 2).
    bits, exponents, product = v.view(np.int64), 0, 1.0
    for i in range(len(r)):
        exponents += (bits[i] >> 52) - 1023
        bits[i] = (bits[i] & 0xFFFFFFFFFFFFF) | 0x3FF0000000000000
    for i in range(len(r)):
        product *= v[i]
    logs = math.log(product) + exponents * math.log(2) + len(r) * math.log(2 * math.pi)
    total[0, place] += (value + logs) / 2
    total[1, place] += slope / 2
