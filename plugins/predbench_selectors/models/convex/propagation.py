"""Expectation propagation, for a batch of weightings of the same rows.

Row i's factor exp(−wᵢℓᵢ) is replaced by a *site*, exp(−tᵢξ²/2 + νᵢξ), in ξ = xᵢ'β. Then:

1. The posterior has S = (I + X' diag(t) X)⁻¹ and m = SX'ν, so ξ has μᵢ = xᵢ'm and sᵢ = xᵢ'Sxᵢ.
2. Without its site, that is the *cavity*, with vᵢ = sᵢ/(1 − tᵢsᵢ) and uᵢ = μᵢ + vᵢ(tᵢμᵢ − νᵢ).
3. With M and V the moments of the cavity times the true factor, the site becomes tᵢ = 1/V − 1/vᵢ
   and νᵢ = M/V − uᵢ/vᵢ.

A *sweep* does that for all rows at once. Every array here has a row for each weighting.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ...compiling import compiled
from .design import Design
from .losses import ConvexLoss, NotConverged
from .stepping import LEAST_SPREAD, Marginals, Progress, judge
from .tilting import Cavities, Moments

MOST_SWEEPS = 500
# After so many sweeps, a move of so many sds is the integrals' own error. EP's is larger still.
RELAXED = {50: 1e-3, 150: 1e-2}
LONGEST_SHIFT = 2.0  # of any ξ in one sweep, in sds, unless the loss is smooth
MOST_HALVINGS = 20
LEAST_GAP = 1e-14  # 1 − tᵢsᵢ, which is positive but for rounding


class Problem(NamedTuple):
    """A loss with its data."""

    loss: ConvexLoss
    design: Design
    y: ndarray
    offset: ndarray

    def first_rows(self, count: int) -> Problem:
        design = self.design.first_rows(count)
        return self._replace(design=design, y=self.y[:count], offset=self.offset[:count])


class Sites(NamedTuple):
    t: ndarray
    nu: ndarray


class Posteriors(NamedTuple):
    t: ndarray
    nu: ndarray
    precisions: ndarray
    covariances: ndarray
    means: ndarray
    row_means: ndarray  # μ, without the offset
    row_spreads: ndarray  # s

    @classmethod
    def of(cls, design: Design, t: ndarray, nu: ndarray) -> Posteriors:
        precisions, pulls = design.sums(t, nu)
        precisions += design.identity
        # One solve gives both, and the mean far more accurately than a product with S would.
        right = np.empty((len(t), design.p, design.p + 1))
        right[:, :, :-1] = design.identity
        right[:, :, -1] = pulls
        try:
            solved = np.linalg.solve(precisions, right)
        except np.linalg.LinAlgError:
            raise NotConverged("the posterior is too narrow for floating-point numbers") from None
        covariances = solved[:, :, :-1].copy()
        means = solved[:, :, -1].copy()
        return cls(t, nu, precisions, covariances, means, *design.marginals(means, covariances))

    def take(self, which: ndarray | slice) -> Posteriors:
        return Posteriors(*[each[which] for each in self])

    def put(self, which: ndarray | slice, values: Posteriors) -> None:
        for own, given in zip(self, values, strict=True):
            own[which] = given

    def cavities(self) -> tuple[ndarray, ndarray]:
        """u and v."""
        v = self.row_spreads / np.maximum(1 - self.t * self.row_spreads, LEAST_GAP)
        return self.row_means + v * (self.t * self.row_means - self.nu), v


def propagate(problem: Problem, weights: ndarray, start: Sites, tolerance: float) -> Posteriors:
    """Sweep until no ξ is more than `tolerance` of its sd from the fixed point, nor is its sd.

    Args:
        weights: The power of each row's factor: α times how often the row counts.
        start: Sites for a weight of 1.
    """
    current = result = Posteriors.of(problem.design, weights * start.t, weights * start.nu)
    active = np.arange(len(weights))
    progress = Progress.start(*weights.shape)
    for sweep in range(MOST_SWEEPS):
        following = Posteriors.of(
            problem.design, *_matched_sites(problem, weights, current, progress.step)
        )
        if not problem.loss.is_smooth:
            _shorten_leaps(problem.design, current, following, progress.step)
        tolerance = max(tolerance, RELAXED.get(sweep, 0))
        is_done = judge(_marginals(current), _marginals(following), progress, tolerance, sweep)
        current = following
        if is_done.all() and len(active) == len(result.t):
            return current
        if is_done.any():
            result.put(active[is_done], current.take(is_done))
            is_open = ~is_done
            active = active[is_open]
            if not len(active):
                return result
            current = current.take(is_open)
            weights = weights[is_open]
            progress = Progress(*[each[is_open] for each in progress])
    raise NotConverged(
        f"expectation propagation did not converge in {MOST_SWEEPS} sweeps, at about"
        f" alpha = {np.median(weights[0][weights[0] > 0]):.3g}"
    )


def _shorten_leaps(
    design: Design, current: Posteriors, following: Posteriors, step: ndarray
) -> None:
    """Halve, in place, each step that would carry some ξ too far.

    Rows that are tied on a kink hold all the curvature. Once a step has left them behind, nothing
    holds the posterior, and it swings from side to side for ever.
    """
    for _ in range(MOST_HALVINGS):
        squares = (following.row_means - current.row_means) ** 2
        is_leap = (squares > LONGEST_SHIFT**2 * current.row_spreads + LEAST_SPREAD).any(axis=1)
        if not is_leap.any():
            return
        t = (current.t[is_leap] + following.t[is_leap]) / 2
        nu = (current.nu[is_leap] + following.nu[is_leap]) / 2
        following.put(is_leap, Posteriors.of(design, t, nu))
        step[is_leap] /= 2


def _marginals(posteriors: Posteriors) -> Marginals:
    return Marginals(posteriors.row_means, posteriors.row_spreads)


def _matched_sites(problem: Problem, weights: ndarray, current: Posteriors, step: ndarray) -> Sites:
    old = Sites(current.t, current.nu)
    arrays, places = _cavities(weights, old, _marginals(current), problem.y, problem.offset)
    cavities = Cavities(*[each[: len(places)] for each in arrays])
    moments = problem.loss.tilted(cavities)
    return Sites(*_match(cavities, moments, places, old, problem.offset, step))


@compiled
def _cavities(
    weights: ndarray, sites: Sites, marginals: Marginals, y: ndarray, offset: ndarray
) -> tuple[ndarray, ndarray]:
    """The fields of `Cavities`, in η, for the rows that count; and those rows' places."""
    count, n = weights.shape
    arrays = np.empty((6, count * n))
    places = np.empty(count * n, np.uint64)
    used = 0
    for b in range(count):
        for i in range(n):
            mean = marginals.means[b, i]
            spread = marginals.spreads[b, i]
            t = sites.t[b, i]
            v = spread / max(1 - t * spread, LEAST_GAP)
            k = np.uint64(used)
            arrays[0, k] = offset[i] + mean + v * (t * mean - sites.nu[b, i])
            arrays[1, k] = v
            arrays[2, k] = y[i]
            arrays[3, k] = weights[b, i]
            arrays[4, k] = offset[i] + mean
            arrays[5, k] = math.sqrt(spread)
            places[k] = b * n + i
            used += (weights[b, i] > 0) & (spread > LEAST_SPREAD)
    return arrays, places[:used]


@compiled
def _match(
    cavities: Cavities,
    moments: Moments,
    places: ndarray,
    old: Sites,
    offset: ndarray,
    step: ndarray,
) -> ndarray:
    """The new t and ν."""
    count, n = old.t.shape
    new = np.zeros((2, count, n))
    b = 0
    for k in range(len(places)):
        while np.int64(places[k]) >= (b + 1) * n:
            b += 1
        i = np.uint64(np.int64(places[k]) - b * n)
        precision = 1 / cavities.variance[k]
        t = max(1 / moments.variance[k] - precision, 0.0)
        nu = t * (moments.mean[k] - offset[i]) + (moments.mean[k] - cavities.mean[k]) * precision
        new[0, b, i] = old.t[b, i] + step[b] * (t - old.t[b, i])
        new[1, b, i] = old.nu[b, i] + step[b] * (nu - old.nu[b, i])
    return new
