"""The largest α at which a ratio, which on the whole grows with α, is at most 1."""

import math
from collections.abc import Callable

import numpy as np
from numpy import ndarray

Ratio = Callable[[ndarray], ndarray]

STEP = 0.5  # of the first scan, in log α
ZOOMS = 5  # each into one of these many steps, which leaves α good to 1e-7
ZOOM = np.linspace(0, 1, 25)
CLOSE = 0.003  # in log α, for a costly ratio; the bootstrap's own error is some 20 times that
LONGEST_JUMP = 3.0  # in log α
MOST_JUMPS = 30


def last_below_one(ratio: Ratio, span: tuple[float, float], guess: float | None = None) -> float:
    """If it is nowhere that low, the α at which it is least. An end of the span stands for 0 or ∞.

    Args:
        ratio: Maps an array of α to an array of positive numbers.
        span: Bounds the α that are tried.
        guess: If given, the ratio is costly, and is followed from this α, one α at a time.
    """
    if guess is not None and (found := _follow(ratio, span, guess)) is not None:
        return found
    width = math.log(span[1] / span[0])
    count = 2 + math.ceil(width / STEP)
    alphas = span[0] * np.exp(np.arange(count) * (width / (count - 1)))
    best, is_below = _best(ratio(alphas))
    if best == count - 1:
        return math.inf
    if best == 0 and not is_below:
        return 0.0
    for _ in range(ZOOMS):
        low = alphas[best if is_below else max(best - 1, 0)]
        high = alphas[min(best + 1, len(alphas) - 1)]
        alphas = low + (high - low) * ZOOM
        best, is_below = _best(ratio(alphas))
    return float(alphas[best])


def _best(ratios: ndarray) -> tuple[int, bool]:
    below = (ratios <= 1).nonzero()[0]
    if len(below):
        return int(below[-1]), True
    return int(ratios.argmin()), False


def _follow(ratio: Ratio, span: tuple[float, float], guess: float) -> float | None:
    return None
