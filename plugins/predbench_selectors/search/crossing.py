"""The largest α at which a ratio, which on the whole grows with α, is at most 1."""

import math
from collections.abc import Callable

import numpy as np
from numpy import ndarray

from . import by_values
from .loss import Costly, Loss

Ratio = Callable[[ndarray], ndarray]

STEP = 0.5  # of the first scan, in log α
ZOOMS = 5  # each into one of these many steps, which leaves α good to 1e-7
ZOOM = np.linspace(0, 1, 25)
TOP = 24  # the first scan's largest α, below which it goes on only if none of them will do
STRAIGHT = 2e-3  # a relative step in α, over which a ratio without a kink is all but a line...
AROUND = np.array([1 - 5e-7, 1 + 5e-7])  # ...that crosses 1 this close to where the ratio does
CLOSE = 0.02  # a last step in log α, for a costly ratio; the bootstrap's own error is 5 times that
LEAST_SLOPE = 0.25
LONGEST_JUMP = 3.0  # in log α
MOST_JUMPS = 30


def last_below_one(ratio: Ratio, span: tuple[float, float], guess: float | None = None) -> float:
    """If it is nowhere that low, the α at which it is least. An end of the span stands for 0 or ∞.

    Args:
        ratio: Maps an array of α to an array of positive numbers.
        span: Bounds the α that are tried.
        guess: If given, the ratio is costly, and is followed from this α, one α at a time.
    """
    if guess is not None:
        return _follow(ratio, span, guess)
    width = math.log(span[1] / span[0])
    count = 2 + math.ceil(width / STEP)
    alphas = span[0] * np.exp(np.arange(count) * (width / (count - 1)))
    ratios = np.full(count, math.inf)
    ratios[-TOP:] = ratio(alphas[-TOP:])
    if count > TOP and not (ratios <= 1).any():
        ratios[:-TOP] = ratio(alphas[:-TOP])
    best, is_below = _best(ratios)
    if best == count - 1:
        return math.inf
    if best == 0 and not is_below:
        return 0.0
    for _ in range(ZOOMS):
        low = alphas[best if is_below else max(best - 1, 0)]
        high = alphas[min(best + 1, len(alphas) - 1)]
        if is_below and 0 < high - low < STRAIGHT * low:
            pair = AROUND * _line_crossing(alphas[best : best + 2], ratios[best : best + 2])
            before, after = at_pair = ratio(pair)
            if before <= 1 < after:
                return _line_crossing(pair, at_pair)
        alphas = low + (high - low) * ZOOM
        ratios = ratio(alphas)
        best, is_below = _best(ratios)
    return float(alphas[best])


def _line_crossing(alphas: ndarray, ratios: ndarray) -> float:
    low, high = alphas.tolist()
    below, above = ratios.tolist()
    return low + (high - low) * (1 - below) / (above - below)


def _best(ratios: ndarray) -> tuple[int, bool]:
    below = (ratios <= 1).nonzero()[0]
    if len(below):
        return int(below[-1]), True
    return int(ratios.argmin()), False


def _follow(ratio: Ratio, span: tuple[float, float], guess: float) -> float:
    """By secants of log ratio in log α, which is close to a line of slope 1."""
    bottom, top = map(math.log, span)
    below = -math.inf  # the largest log α known to be low enough...
    above = math.inf  # ...and the least beyond it that is known not to be
    log = min(max(math.log(guess), bottom), top)
    previous = None
    for _ in range(MOST_JUMPS):
        value = math.log(max(ratio(np.array([math.exp(log)])).item(), math.ulp(0)))
        if value <= 0:
            below = log
        else:
            above = log
        if below == top:
            return math.inf
        slope = 1.0 if previous is None else (value - previous[1]) / (log - previous[0])
        if below == -math.inf and (slope <= 0 or log == bottom):  # the prior is in the way
            return _from_the_least(ratio, span)
        previous = log, value
        jump = min(max(-value / max(slope, LEAST_SLOPE), -LONGEST_JUMP), LONGEST_JUMP)
        log = min(max(log + jump, bottom), top)
        if not below <= log <= above:
            log = (below + above) / 2
        if abs(log - previous[0]) < CLOSE and log != top:
            break
    return math.exp(log)


def _from_the_least(ratio: Ratio, span: tuple[float, float]) -> float:
    least = by_values.minimise(Loss(ratio, max_alpha=span[1]), Costly(), span)
    if least == 0 or ratio(np.array([least])).item() > 1:
        return least
    return _follow(ratio, span, least)
