"""The supremum of a risk curve, which has many local peaks."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from .risk_curve import Rule, Table

SCAN_POINTS_PER_SD = 4  # the curve is smoothed by N(0, v), so it cannot turn between these
FEWEST_SCAN_POINTS = 9
SCAN_MARGIN = 12  # beyond the rule's last feature, after which the curve has settled
FAR = (4, 16, 64, 256, 1024)  # multiples of the scanned range, at which growth is looked for
# Of a rise between far windows to the one before. It is 1 for a risk that grows as log θ, and ¼
# for one that nears a limit as 1/θ.
UNBOUNDED_GROWTH = 0.75
FLAT = 1e-12  # a curve that varies less than this, beyond its error, has no peak to place
MAX_CANDIDATES = 24
ZOOM = 8  # each round divides the step by this,
ZOOM_POINTS = np.linspace(-1, 1, 2 * ZOOM + 1)
ZOOM_ROUNDS = 4  # which leaves a 4096th of the scan's step
EQUAL = 1e-9  # peaks as close as this count as equal


class Peak(NamedTuple):
    risk: float
    error: float
    theta: float
    theta_error: float
    thetas: ndarray  # the scan, for figures
    risks: ndarray


def find_peak(rule: Rule, limit: float) -> Peak:
    """Over |θ| ≤ limit. With no limit, the risk is infinite if it keeps growing far out."""
    reach = limit
    if limit == math.inf:
        reach = max(4 * rule.setting.lambda_e, rule.reach) + SCAN_MARGIN
    best = _highest(rule, 0 if rule.even else -reach, reach)
    if limit == math.inf and best.risk < math.inf:
        best = _looking_far_out(rule, best, reach)
        if not rule.even:
            best = _looking_far_out(rule, best, -reach)
    return best


def _looking_far_out(rule: Rule, best: Peak, end: float) -> Peak:
    """The best peak, after a look at windows far beyond one end of the scan."""
    width = math.copysign(rule.setting.lambda_e, end)
    windows = [_highest(rule, *sorted([end * k, end * k + width])) for k in FAR]
    unbounded = best._replace(risk=math.inf, error=0.0, theta=math.inf, theta_error=0.0)
    if windows[-1].risk == math.inf:
        return unbounded

    rises = np.diff([each.risk for each in windows])
    still_rising = all(
        further.risks.min() - further.error > nearer.risk + nearer.error
        for nearer, further in itertools.pairwise(windows[-3:])
    )
    if still_rising and rises[-1] > UNBOUNDED_GROWTH * rises[-2]:
        return unbounded
    for each in windows:
        if each.risk - each.error > best.risk + best.error:
            best = each._replace(thetas=best.thetas, risks=best.risks)
    if still_rising and best.theta == windows[-1].theta:  # a limit, approached and never reached
        best = best._replace(theta=math.inf, error=best.error + rises[-1])
    return best


def _highest(rule: Rule, low: float, high: float) -> Peak:
    """Scan [low, high], and then zoom in on every peak that could be the highest."""
    count = math.ceil(SCAN_POINTS_PER_SD * (high - low) / math.sqrt(rule.setting.v))
    thetas = np.linspace(low, high, max(FEWEST_SCAN_POINTS, count))
    curve = rule.curve(thetas)
    risks, errors = curve(thetas)
    if risks.max() == math.inf:
        return Peak(math.inf, 0.0, abs(thetas[risks.argmax()]), 0.0, thetas, risks)
    if np.ptp(risks) <= 2 * errors.max() + FLAT:
        return Peak(risks.max(), errors.max(), abs(min(max(low, 0.0), high)), 0.0, thetas, risks)

    step = thetas[1] - thetas[0]
    centres = thetas[_candidates(risks)]
    for _ in range(ZOOM_ROUNDS):
        peaks = _zoomed(curve, np.clip(centres[:, None] + step * ZOOM_POINTS, low, high))
        centres = peaks.thetas
        step /= ZOOM

    highest = peaks.risks.max()
    # Periodic priors have equal peaks: report the first.
    equal = np.flatnonzero(peaks.risks >= highest - EQUAL * abs(highest))
    first = equal[np.abs(peaks.thetas[equal]).argmin()]
    between_points = peaks.spreads[first] / ZOOM**2  # what a parabola could add there
    error = peaks.errors[first] + between_points
    return Peak(highest, error, abs(peaks.thetas[first]), step, thetas, risks)


def _candidates(risks: ndarray) -> ndarray:
    """The places of the scan's local peaks that could hide the highest one."""
    mirrored = np.concatenate([risks[1:2], risks, risks[-2:-1]])
    before = mirrored[:-2]
    after = mirrored[2:]
    curvature = 2 * risks - before - after
    is_peak = (risks >= before) & (risks >= after)
    ceilings = np.where(
        is_peak, risks + curvature / 2, -np.inf
    )  # a parabola adds at most an eighth
    places = np.argsort(-ceilings, kind="stable")[:MAX_CANDIDATES]
    return places[ceilings[places] >= risks.max()]


class _Candidates(NamedTuple):
    thetas: ndarray
    risks: ndarray
    errors: ndarray
    spreads: ndarray  # of the risks around each


def _zoomed(curve: Table, points: ndarray) -> _Candidates:
    """The best of each row of points, for the rows that could still hold the highest peak."""
    rising = np.argsort(points, axis=None)
    found = np.empty((2, points.size))
    found[:, rising] = curve(points.ravel()[rising])
    risks, errors = found.reshape(2, *points.shape)
    spreads = np.ptp(risks, axis=1)
    rows = np.flatnonzero(risks.max(axis=1) + spreads >= risks.max() - EQUAL)
    best = (rows, risks[rows].argmax(axis=1))
    return _Candidates(points[best], risks[best], errors[best], spreads[rows])
