"""The global minimum of a loss that is cheap and exact.

The loss is scanned on a ladder in log α that covers its span, with far rungs at each end. A minimum
lies wherever the slope turns from falling to rising, and is found as a root of the slope. An end is
a candidate only if the slope points to it, since values alone are too flat there.
"""

import math
from functools import cache
from itertools import pairwise

import numpy as np

import predbench

from .loss import Loss

Point = tuple[float, float, float]  # log α, the value, and the slope in log α

STEP = 1.0  # between rungs, in log α
MARGIN = 2.0  # beyond the span; further out, a loss is close to quadratic in α or 1/α
FAR = (4.0, 10.0, 25.0)  # rungs beyond that; estimated slopes, which fade early, need the second
BELOW_CAP = 0.01  # a rung closer than this to the cap gives way to it
DELTA = 1e-4  # half the distance over which a slope is estimated, if the loss gives none
NOISE = 1e-10  # such a slope is rounding if it is below this share of the value
HALVINGS = 4  # of a step in which a dip may hide
FLATTER = 0.7  # a dip may hide where the mean slope of a step is below this share of its ends'
SETTLED = 1e-6  # a secant step in log α after which the root counts as found...
LOCAL = 0.05  # ...if the secant is no longer than this
SECANT_ERROR = 3e-8
RESOLUTION = 1e-7  # in log α; two points closer than this would give a secant of rounding
BENT_STEPS = 2  # later secants are too short for their values to say more than their slopes
SECANTS_FIRST = 4  # steps, after which every other one bisects
MOST_STEPS = 100


def minimise(loss: Loss, span: tuple[float, float]) -> float:
    cap = math.log(loss.max_alpha)
    scan = _scan(loss, span, cap)
    # Candidates are (value, −log α), so that the least is the best, and of equals the largest α.
    candidates = [each for each in _minima(loss, scan, span) if each[0] < math.inf]
    best = min(candidates, default=(math.inf, 0.0))
    if not loss.slopes or not candidates:  # it may have steps or gaps, which slopes do not describe
        rungs = [(value, -log) for log, value, _ in scan if value < math.inf]
        if not rungs:
            raise predbench.Invalid("the loss is NaN or infinite at every alpha")
        lowest = min(rungs)
        if lowest[0] + 10 * NOISE * abs(lowest[0]) < best[0] or lowest[0] == -math.inf:
            best = lowest
    log_alpha = -best[1]
    return loss.max_alpha if log_alpha >= cap else math.exp(log_alpha)


def points(loss: Loss, logs: list[float]) -> list[Point]:
    if loss.slopes:
        values, slopes = np.asarray(loss.function(np.array([*map(math.exp, logs)]))).tolist()
        return list(zip(logs, values, slopes, strict=True))
    pairs = [math.exp(log + side) for side in (-DELTA, DELTA) for log in logs]
    with np.errstate(all="ignore"):
        values = loss.varying(np.array(pairs)).tolist()
    return [
        (log, (above + below) / 2, (above - below) / (2 * DELTA))
        for log, below, above in zip(logs, values, values[len(logs) :], strict=False)
    ]


def _point(loss: Loss, log: float) -> Point:
    if not loss.slopes:
        return points(loss, [log])[0]
    found = np.asarray(loss.function(np.array((math.exp(log),))))
    return log, found.item(0), found.item(1)


@cache
def _ladder(rungs: int, slopes: bool) -> list[float]:
    top = STEP * (rungs - 1)
    far = FAR[::2] if slopes else FAR
    return sorted([*(STEP * i for i in range(rungs)), *(-x for x in far), *(top + x for x in far)])


def _scan(loss: Loss, span: tuple[float, float], cap: float) -> list[Point]:
    low = min(math.log(span[0]), cap) - MARGIN
    high = min(math.log(span[1]) + MARGIN, cap)
    rungs = 1 + math.ceil(max(high - low, 0) / STEP)
    logs = [low + rung for rung in _ladder(rungs, loss.slopes)]
    if cap < math.inf:
        logs = [each for each in logs if each < cap - BELOW_CAP] + [cap]
    scan = points(loss, logs)
    for _ in range(HALVINGS):
        middles = [
            (left + right) / 2
            for (left, f, df), (right, g, dg) in pairwise(scan)
            if df * dg > 0
            and (g - f) / (df + dg) < FLATTER / 2 * (right - left)
            and right - left < STEP + BELOW_CAP * 2
            and abs(df + dg) > 100 * NOISE * abs(f)
        ]
        if not middles:
            break
        scan = sorted(scan + points(loss, middles))
    return scan


def _minima(loss: Loss, scan: list[Point], span: tuple[float, float]) -> list[tuple[float, float]]:
    """The value and −log α of each local minimum, ends included."""
    floor = 0 if loss.slopes else NOISE
    centre = math.log(span[0] * span[1]) / 2
    minima = []
    previous = None  # the last point whose slope has a sign
    falling = True
    for point in scan:
        _, value, slope = point
        if abs(slope) > floor * abs(value):
            if falling and slope > 0 and previous is None:
                minima.append((scan[0][1], math.inf))
            elif falling and slope > 0 and previous is not None:
                log, least = _root(loss, previous, point, centre)
                minima.append((least, -log))
            previous = point
            falling = slope < 0
    if falling:
        minima.append((scan[-1][1], -math.inf))
    return minima


def _root(loss: Loss, falling: Point, rising: Point, centre: float) -> tuple[float, float]:
    """Log α and the value where the slope crosses zero, by secants in a shrinking bracket.

    The secants are drawn in the shrinkage x = 1/(1 + α/α₀), with log α₀ = `centre`, in which a loss
    is close to quadratic. Below α₀, 1 − x takes its place, so that it is the small one. With exact
    slopes, a long secant is bent so that it adds up to the change in the value.
    """
    low, older_value, low_slope = falling
    high, value, slope = rising
    side = 1 if low + high > 2 * centre else -1

    def in_x(log: float, slope: float) -> tuple[float, float]:
        x = 1 / (1 + math.exp(side * (log - centre)))
        return x, slope / (x * (1 - x) or math.ulp(0))

    older, newer = low, high
    older_x, older_slope = in_x(low, low_slope)
    newer_x, newer_slope = in_x(high, slope)
    for step in range(MOST_STEPS):
        length = abs(newer - older)
        bulge = 0.0
        if loss.slopes and step < BENT_STEPS and length > LOCAL and newer_x != older_x:
            mean_slope = side * (older_value - value) / (newer_x - older_x)
            bulge = 6 * mean_slope - 3 * (older_slope + newer_slope)
        x = newer_x + (older_x - newer_x) * _zero(newer_slope, older_slope, bulge)
        log = centre + side * math.log(1 / x - 1) if 0 < x < 1 else math.nan
        # With exact slopes, a secant's error is about its length times its step.
        settled = max(SETTLED, SECANT_ERROR / length) if loss.slopes else SETTLED
        if abs(log - newer) < settled and length < LOCAL:
            return log, value
        if not low < log < high or (step > SECANTS_FIRST and step % 2):
            log = (low + high) / 2
        elif abs(log - newer) < RESOLUTION:
            log = newer + math.copysign(RESOLUTION, log - newer)
        older, older_x, older_slope, older_value = newer, newer_x, newer_slope, value
        newer, value, slope = _point(loss, log)
        newer_x, newer_slope = in_x(newer, slope)
        if slope < 0:
            low = newer
        else:
            high = newer
        if slope == 0 or high - low < RESOLUTION:
            break
    return newer, value


def _zero(start: float, end: float, bulge: float) -> float:
    """The t at which start + (end − start)t + bulge × t(1 − t) is 0, on the side of the line's."""
    linear = end - start + bulge
    square = linear * linear + 4 * bulge * start
    if not (bulge and square > 0):
        return start / (start - end) if start != end else math.nan
    return -2 * start / (linear + math.copysign(math.sqrt(square), end - start) or math.nan)
