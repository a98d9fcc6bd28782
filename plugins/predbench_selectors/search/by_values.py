"""The minimum of a loss that is costly and only approximate, from few of its values.

A coarse ladder in log α is tried from the top down, with both ends. A loss may have several
dips. Around each that could hold the minimum, points are then added, until a parabola through close
neighbours gives its bottom. If each α costs the same alone as in a batch, they are added singly,
and it is enough that the last one bears out what the others foretold.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import predbench

from .loss import Costly, Loss

COARSE = math.log(10) / 2  # between rungs, in log α
FINE = 0.2  # between the last points
MARGIN = 1.0  # of the ladder beyond the span
FAR = (4.5, 2.0)  # rungs beyond that, where a loss is close to quadratic in α or 1/α
DEPTH = 0.5  # a dip may go this share of its steeper side's rise below its rung, as a V does
ROUNDS = 8  # of adding points
NEAR = 2  # points on each side through which a polynomial shows where to add them
SAMPLES = 1001  # of that polynomial
BORNE_OUT = 0.06  # the most that a point may move a bottom: in log α, and as a share of its depth
LASTING = 0.5  # the share of a loss's curvature in 1/α that is counted on, up to the next rung


class _Bottom(NamedTuple):
    """Of a dip. The least is the best, and of equal values that is the largest α."""

    value: float
    minus_log: float


class _Tried:
    """The values so far, by log α."""

    def __init__(self, loss: Loss, centre: float) -> None:
        self.loss = loss
        self.centre = centre  # log α₀
        self.values: dict[float, float] = {}

    def add(self, logs: list[float]) -> None:
        logs = [log for log in logs if log not in self.values]
        if not logs:
            return
        alphas = np.minimum(np.exp(logs), self.loss.max_alpha)
        for log, value in zip(logs, self.loss.varying(alphas).tolist(), strict=True):
            self.values[log] = math.inf if math.isnan(value) else value

    @property
    def best(self) -> float:
        return self.best_between(-math.inf, math.inf)

    def best_between(self, low: float, high: float) -> float:
        return min((log for log in self.values if low <= log <= high), key=self.at)

    def at(self, log: float) -> _Bottom:
        return _Bottom(self.values[log], -log)

    def lowest_between(self, low: float, high: float, logs: list[float]) -> _Bottom:
        """Where the polynomial through these points is least.

        It is one in the shrinkage 1/(1 + α/α₀), in which a loss is close to quadratic.
        """
        known = [log for log in logs if self.values[log] < math.inf]
        best = min(known, key=self.at)
        rises = [self.values[log] - self.values[best] for log in known]
        between = np.linspace(low, high, SAMPLES)
        side = 1 if best > self.centre else -1  # so that the shrinkage is the small one
        shrinkage = 1 / (1 + np.exp(side * (np.concatenate([known, between]) - self.centre)))
        x = (shrinkage - shrinkage[-1]) / (shrinkage[len(known)] - shrinkage[-1])
        coefficients = np.linalg.solve(np.vander(x[: len(known)]), rises)
        fitted = np.polyval(coefficients, x[len(known) :])
        return _Bottom(self.values[best] + fitted.min(), -float(between[fitted.argmin()]))


def minimise(loss: Loss, costly: Costly, span: tuple[float, float]) -> float:
    tried = _Tried(loss, centre=math.log(span[0] * span[1]) / 2)
    cap = math.log(loss.max_alpha)
    _descend(tried, _ladder(span, cap), costly)
    if tried.values[tried.best] == math.inf:
        raise predbench.Invalid("the loss is NaN or infinite at every alpha")
    _approach_zero(tried)
    best = tried.at(tried.best)
    for possible, low, high in sorted(_dips(tried)):
        if possible <= best.value:
            best = min(best, _refine(tried, low, high, costly.singly))
    log = -best.minus_log
    return loss.max_alpha if log >= cap else math.exp(log)


def _ladder(span: tuple[float, float], cap: float) -> list[float]:
    """Falling, from the cap to log 0."""
    top = min(math.log(span[1]) + MARGIN, cap - COARSE)
    bottom = min(math.log(span[0]) - MARGIN, top)
    rungs = 1 + math.ceil((top - bottom) / COARSE)
    far = [top + distance for distance in FAR if top + distance < cap - COARSE]
    return [cap, *far, *(top - COARSE * rung for rung in range(rungs)), -math.inf]


def _descend(tried: _Tried, ladder: list[float], costly: Costly) -> None:
    """It stops early if both the rungs reached and α = 0 are hopeless."""
    for start in range(0, len(ladder), costly.batch):
        end = start + costly.batch
        tried.add(ladder[start:end])
        if not len(ladder) > end >= 3:
            continue
        previous, lowest, following = ladder[end - 2 : end + 1]
        if costly.singly and tried.best == lowest and tried.values[previous] < math.inf:
            _look_back(tried, previous, lowest)
        if _rise(tried, lowest, following, costly.singly) > costly.hopeless:
            level = tried.values[tried.best] + costly.hopeless
            if costly.least_at_zero and costly.least_at_zero() > level:
                tried.values[-math.inf] = math.inf  # it cannot win, so it is not computed
            tried.add([-math.inf])
            if tried.values[-math.inf] > level:
                return


def _rise(tried: _Tried, lowest: float, following: float, singly: bool) -> float:
    """Above the best, at the lowest rung tried or, if it rises ever faster, at the following."""
    last = sorted((log for log in tried.values if log >= lowest), reverse=True)[-3:]
    first, second, third = (tried.values[log] - tried.values[tried.best] for log in last)
    if not (third > second and math.isfinite(first + third + following)):
        return third
    inverses = np.exp(lowest - np.array([*last, following]))  # 1/α, in which it is like a parabola
    earlier, slope = np.diff([first, second, third]) / np.diff(inverses[:3])
    if slope <= earlier or not (singly or third > first):
        return third
    if singly:
        curvature = (slope - earlier) / (inverses[2] - inverses[0])
        slope += LASTING * curvature * (inverses[3] - inverses[1])
    return third + slope * (inverses[3] - 1)


def _look_back(tried: _Tried, previous: float, lowest: float) -> None:
    """If the loss seems to have turned before the lowest rung, a point at the turn shows it."""
    near = sorted(log for log in tried.values if log >= lowest)[: 2 * NEAR]
    guess = -tried.lowest_between(lowest, previous, near).minus_log
    if lowest + FINE < guess < previous - FINE:
        tried.add([guess])


def _approach_zero(tried: _Tried) -> None:
    """If the loss still falls at the lowest rung, its minimum may lie short of α = 0."""
    zero, lowest = sorted(tried.values)[:2]
    if tried.values[zero] < tried.values[lowest]:
        tried.add([lowest - distance for distance in FAR])


def _dips(tried: _Tried) -> Iterator[tuple[float, float, float]]:
    """For each rung below its neighbours: how low the loss may go there, and those neighbours."""
    logs = sorted(tried.values)
    for place, log in enumerate(logs):
        low = logs[max(place - 1, 0)]
        high = logs[min(place + 1, len(logs) - 1)]
        if tried.values[log] < math.inf and tried.best_between(low, high) == log:
            rise = max(tried.values[low], tried.values[high]) - tried.values[log]
            yield tried.values[log] - DEPTH * rise, low, high


def _refine(tried: _Tried, first: float, last: float, singly: bool) -> _Bottom:
    """The bottom of the dip between these two rungs."""
    for _ in range(ROUNDS):
        best = tried.best_between(first, last)
        if math.isinf(best):
            break
        logs = sorted(tried.values)
        place = logs.index(best)
        low = logs[place - 1] if place else -math.inf
        high = logs[min(place + 1, len(logs) - 1)]
        if low == -math.inf:
            tried.add([best - COARSE])
        elif high == math.inf:
            tried.add([best + COARSE])
        elif max(best - low, high - best) >= 2 * FINE:
            near = logs[max(place - NEAR, 0) : place + NEAR + 1]
            if singly and (bottom := _borne_out(tried, low, best, high)):
                return bottom
            guess = -tried.lowest_between(low, high, near).minus_log
            tried.add(_around(guess, low, best, high, singly))
        elif high == best:
            break
        else:
            return min(tried.at(best), tried.lowest_between(low, high, [low, best, high]))
    return tried.at(tried.best_between(first, last))


def _borne_out(tried: _Tried, low: float, best: float, high: float) -> _Bottom | None:
    """The bottom, if it is close to the best point, and the others alone put it there too."""
    known = [log for log, value in tried.values.items() if value < math.inf and log != best]
    others = sorted(known, key=lambda log: abs(log - best))[: 2 * NEAR]
    if len(others) < 2 * NEAR or not {low, high} <= {*others}:
        return None
    foretold = tried.lowest_between(low, high, others)
    found = tried.lowest_between(low, high, [best, *others])
    depth = min(tried.values[low], tried.values[high]) - found.value
    is_in_place = abs(found.minus_log - foretold.minus_log) < BORNE_OUT
    is_as_deep = abs(found.value - foretold.value) < BORNE_OUT * depth
    return found if is_in_place and is_as_deep and abs(best + found.minus_log) < FINE else None


def _around(guess: float, low: float, best: float, high: float, singly: bool) -> list[float]:
    """New points in the bracket, none of them almost on an old one."""

    def is_new(log: float) -> bool:
        return low + FINE / 4 < log < high - FINE / 4 and abs(log - best) > FINE / 4

    if singly and is_new(guess):
        return [guess]
    near_guess = list(filter(is_new, (guess + FINE, guess, guess - FINE)))
    return near_guess or list(filter(is_new, (best + FINE, best - FINE)))
