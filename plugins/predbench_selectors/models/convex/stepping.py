"""How long a step expectation propagation takes in each sweep, and when it has converged."""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ...compiling import compiled

PATIENCE = 10  # sweeps, after which each move that grows lowers the longest step allowed...
CAUTION = 0.7  # ...by this factor...
LOWEST_CEILING = 0.05  # ...down to this
ALIGNED = 0.99  # a cosine between two moves, above which they are a drift and no swing...
TRUST = 1.1  # ...so that the longest step allowed grows by this factor
FASTEST_RATE = 0.2  # that is counted on, since a fast fall may hide a slow one
LEAST_STEP = 0.01
MOST_RECOVERY = 1.5  # the factor by which a step may grow
LEAST_SPREAD = 1e-200  # a row of zeros has none, and says nothing about β
WITHOUT_SIGN = (1 << 63) - 1  # the bits of a float


class Progress(NamedTuple):
    """Moves are as they would have been with a full step."""

    step: ndarray  # the share of the way to the new sites that is taken
    ceiling: ndarray  # on that
    largest: ndarray  # of the last moves
    shifts: ndarray  # the last moves of the μᵢ, in sds
    growths: ndarray  # and of the sds, relatively

    @classmethod
    def start(cls, count: int, n: int) -> Progress:
        return cls(
            np.ones(count), np.ones(count), np.full(count, math.inf), *np.zeros((2, count, n))
        )


class Marginals(NamedTuple):
    means: ndarray
    spreads: ndarray


@compiled
def judge(
    before: Marginals, after: Marginals, progress: Progress, tolerance: float, sweep: int
) -> ndarray:
    """Which weightings have converged. Where moves swing back and forth, the step is shortened."""
    count, n = before.means.shape
    is_done = np.empty(count, np.bool_)
    squares = np.empty(n)
    for b in range(count):
        step = progress.step[b]
        per_step = 1 / step
        overlap = length = last_length = 0.0
        for i in range(n):
            variance = max((after.spreads[b, i] + before.spreads[b, i]) / 2, LEAST_SPREAD)
            per_sd = 1 / math.sqrt(variance)
            shift = (after.means[b, i] - before.means[b, i]) * per_sd * per_step
            growth = (after.spreads[b, i] - before.spreads[b, i]) * per_sd**2 * per_step / 2
            squares[i] = shift * shift + growth * growth
            overlap += shift * progress.shifts[b, i] + growth * progress.growths[b, i]
            length += squares[i]
            last_length += progress.shifts[b, i] ** 2 + progress.growths[b, i] ** 2
            progress.shifts[b, i] = shift
            progress.growths[b, i] = growth
        move = math.sqrt(_largest(squares))
        rate = move / progress.largest[b]
        progress.largest[b] = move
        # Under full steps the moves shrink geometrically, and those to come add up to this.
        is_steady = step == 1 and 0 < rate < 0.5
        to_come = max(rate, FASTEST_RATE) / (1 - rate) if is_steady else 1.0
        is_done[b] = move * to_come < tolerance
        if overlap > ALIGNED * math.sqrt(length * last_length):
            progress.ceiling[b] = min(TRUST * progress.ceiling[b], 1.0)
        elif rate > 1 and sweep >= PATIENCE:
            progress.ceiling[b] = max(CAUTION * progress.ceiling[b], LOWEST_CEILING)
        if last_length > 0 and not is_steady:
            # This step would have cancelled the part of the move that repeats the last one.
            factor = 1 / max(1 - overlap / last_length, 1 / MOST_RECOVERY)
            progress.step[b] = min(max(step * factor, LEAST_STEP), progress.ceiling[b])
    return is_done


@compiled
def _largest(squares: ndarray) -> float:
    """By their bits, which keep the order, put a NaN on top, and fit in vector registers."""
    bits = squares.view(np.int64)
    largest = 0
    for i in range(len(bits)):
        largest = max(largest, bits[i] & WITHOUT_SIGN)
    return np.int64(largest).view(np.float64)
