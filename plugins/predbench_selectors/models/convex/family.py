"""The posteriors of one dataset under a convex loss, over α and over subsets of the rows."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy import ndarray

from ...spectrum import Spectrum
from ..fits import Rows
from .design import Design
from .losses import ConvexLoss, NotConverged
from .minimiser import minimise, secant_unit, weighted_derivatives
from .newton import FINEST_WIDTH, newton
from .propagation import Posteriors, Problem, Sites, propagate

TOLERANCE = 1e-4  # of EP, in sds
BATCH = 1 << 15  # weightings × rows that are swept together
CAP_WITHOUT_MINIMISER = 100.0
CAP_WITH_KINKS = 10.0  # in natural αs; beyond it, EP's error grows
SMOOTH_RATIO = 1.5  # curvatures over narrow and wide secants differ by less, or the loss has kinks
PRECISE = 1e9  # α × loss × √n, beyond which rounding hides the tilt and Laplace's method is exact
# In natural αs. Beyond it, a posterior is 30 times as narrow as the minimiser's own error, and
# Laplace's method will do where EP fails.
SHARP = 1e3
FLAT = 1e-5  # of the largest mean curvature in any direction; less is only the secants' rounding
LEAST_KEPT = 0.3  # of each site's precision, or else a line through two α has been taken too far
EXACT_FIT = 1e-9  # slopes below this share of those at β = 0 are rounding


class Family:
    """Coefficients are along the design's right singular vectors; elsewhere the prior is kept.

    Attributes:
        minimiser: None if there is none.
        anchor: The minimiser or, without one, the posterior mode at the largest α allowed.
        max_alpha: That α. It is finite only without a minimiser, or with kinks.
        eta: Each row's linear predictor at the anchor.
        unit: The scale of η on which the loss bends there.
        start: The sites of Laplace's method there, for a weight of 1.
        slopes: Of each row's loss at the anchor.
        curvatures: Likewise. With kinks, they are EP's sites at the natural α.
    """

    def __init__(self, loss: ConvexLoss, rows: Rows, spectrum: Spectrum) -> None:
        self.n = len(rows.y)
        offset = np.zeros(self.n) if rows.offset is None else np.array(rows.offset)
        design = Design.rotated(rows.X, spectrum.V)
        self.problem = Problem(loss, design, np.array(rows.y), offset)
        self.minimiser = minimise(self.problem)
        if self.minimiser is None:
            self.max_alpha = CAP_WITHOUT_MINIMISER
            width = secant_unit(self.problem, np.zeros(self.n)) / CAP_WITHOUT_MINIMISER
            self.anchor = self._mode(np.full(self.n, self.max_alpha), np.zeros(design.p), width)
        else:
            self.max_alpha = math.inf
            self.anchor = self.minimiser

        linear = design.X.dot(self.anchor)
        self.eta = offset + linear
        self.unit = secant_unit(self.problem, linear)
        self._width = FINEST_WIDTH * self.unit
        self._first_slopes, _ = loss.derivatives(offset, rows.y, self._width)
        self.slopes, self.curvatures = loss.derivatives(self.eta, rows.y, self._width)
        self.start = Sites(self.curvatures, self.curvatures * linear - self.slopes)
        is_rounding = np.abs(self.slopes).max() <= EXACT_FIT * np.abs(self._first_slopes).max()
        if self.minimiser is not None and (is_rounding or design.p == self.n):
            self.slopes = np.zeros(self.n)
        self.has_kinks = self._seems_kinked()
        if self.has_kinks:
            self._allow_for_kinks(linear)

    def _mode(self, weights: ndarray, start: ndarray, width: float) -> ndarray:
        design = self.problem.design
        derivatives = weighted_derivatives(self.problem, weights)
        return newton(design, derivatives, np.ones(design.p), start, width)[0]

    def _seems_kinked(self) -> bool:
        """Whether a few rows hold all the curvature, so that Laplace's method fails."""
        loss = self.problem.loss
        if loss.is_smooth is not None:
            return not loss.is_smooth
        if loss.response == "real" and self._has_flat_direction():
            return True
        narrow = self.curvatures.sum()
        width = self.unit / (2 * self.n ** (1 / 3))
        wide = loss.derivatives(self.eta, self.problem.y, width)[1].sum()
        return not (narrow <= SMOOTH_RATIO * wide and wide <= SMOOTH_RATIO * narrow)

    def _has_flat_direction(self) -> bool:
        """As when no row of some group lies within the narrow bend of Huber's loss."""
        design = self.problem.design
        lengths = np.linalg.norm(design.X, axis=0)  # the columns are orthogonal
        sizes = np.linalg.eigvalsh(
            design.cross_products(self.curvatures) / lengths / lengths[:, None]
        )
        return bool(len(sizes) and sizes[0] < FLAT * sizes[-1])

    def _allow_for_kinks(self, linear: ndarray) -> None:
        loss, _, y, _ = self.problem
        natural = loss.natural_alpha(self.eta, y) if self.slopes.any() else 1.0
        self.max_alpha = min(self.max_alpha, CAP_WITH_KINKS * natural)
        _, smoothed = loss.derivatives(self.eta, y, self.unit / 2)
        self.start = Sites(smoothed, smoothed * linear)
        # With the prior centred on the minimiser, where the curvature is wanted.
        centred = self.problem._replace(offset=self.eta)
        start = Sites(smoothed, np.zeros(self.n))
        found = propagate(centred, np.full((1, self.n), natural), start, TOLERANCE)
        self.curvatures = found.t[0] / natural

    @cached_property
    def _hessian(self) -> ndarray:
        return self.problem.design.cross_products(self.curvatures)

    @cached_property
    def unit_spreads(self) -> ndarray:
        """x'H⁻¹x for each row, with H the Hessian at the minimiser."""
        return self.problem.design.spreads(self.inverse_hessian)

    @cached_property
    def inverse_hessian(self) -> ndarray:
        sizes = np.sqrt(np.diag(self._hessian))
        sizes[sizes == 0] = 1
        outer = np.outer(sizes, sizes)
        return np.linalg.pinv(self._hessian / outer, hermitian=True) / outer

    @cached_property
    def span(self) -> tuple[float, float]:
        """From where the data first moves the prior, to where no row's η is left uncertain."""
        pull = float(np.linalg.norm(self._first_slopes.dot(self.problem.design.X)))
        low = min(1 / (max(pull, np.trace(self._hessian)) or 1.0), self.max_alpha)
        if self.max_alpha < math.inf:
            return low, self.max_alpha
        leverage = min(float((self.unit_spreads * self.curvatures).max()), 1 - 1 / self.n)
        return low, max(low, np.trace(self.inverse_hessian), leverage / (1 - leverage))

    @cached_property
    def laplace_from(self) -> float:
        if self.max_alpha < math.inf:
            return math.inf
        largest = float(np.abs(self.problem.loss.varying(self.eta, self.problem.y)).max())
        return PRECISE / (math.sqrt(self.n) * (largest or 1.0))

    @cached_property
    def sharp_from(self) -> float:
        return SHARP * self.problem.loss.natural_alpha(self.eta, self.problem.y)

    def propagate(self, weights: ndarray, start: Sites, tolerance: float = TOLERANCE) -> Posteriors:
        """A posterior for each row of weights, from that row of `start`."""
        is_laplace = weights.max(axis=1) >= self.laplace_from
        try:
            posteriors = self._by_sweeps(weights, is_laplace, start, tolerance)
        except NotConverged:  # as when the one row that held that start in place is left out
            is_sharp = (weights.max(axis=1) >= self.sharp_from) & (self.max_alpha == math.inf)
            if start is self.start and not is_sharp.any():
                raise
            is_laplace |= is_sharp
            posteriors = self._by_sweeps(weights, is_laplace, self.start, tolerance)
        for place in np.flatnonzero(is_laplace):
            posteriors.put(slice(place, place + 1), self._laplace(weights[place]))
        return posteriors

    def _by_sweeps(
        self, weights: ndarray, skipped: ndarray, start: Sites, tolerance: float
    ) -> Posteriors:
        if skipped.any():
            weights = weights * ~skipped[:, None]
        return propagate(self.problem, weights, start, tolerance)

    def _laplace(self, weights: ndarray) -> Posteriors:
        design = self.problem.design
        linear = design.X.dot(self._mode(weights, self.anchor, self._width))
        slopes, t = weighted_derivatives(self.problem, weights)(linear, self._width)
        return Posteriors.of(design, t[None], (t * linear - slopes)[None])

    def batches(self, count: int) -> Iterator[slice]:
        """Of that many weightings."""
        step = max(1, BATCH // max(self.n, self.problem.design.p**2))
        return (slice(start, min(start + step, count)) for start in range(0, count, step))


class Path:
    """The posteriors on all the rows. Each starts from those nearest to it that are known."""

    def __init__(self, family: Family) -> None:
        self.family = family
        self.known: dict[float, Sites] = {math.inf: family.start}  # for a weight of 1

    def at(self, alphas: ndarray, tolerance: float = TOLERANCE) -> Posteriors:
        weights = np.outer(alphas, np.ones(self.family.n))
        posteriors = self.family.propagate(weights, self.starts(alphas), tolerance)
        for alpha, t, nu in zip(alphas.tolist(), posteriors.t, posteriors.nu, strict=True):
            if 0 < alpha < self.family.laplace_from:
                self.known[alpha] = Sites(t / alpha, nu / alpha)
        return posteriors

    def starts(self, alphas: ndarray) -> Sites:
        """A row for each α."""
        return Sites(*map(np.array, zip(*map(self._start, alphas.tolist()), strict=True)))

    def _start(self, alpha: float) -> Sites:
        """Sites are about linear in 1/α: between two that are known, and some way below."""
        above = sorted(each for each in self.known if each >= alpha)
        below = max((each for each in self.known if each < alpha), default=None)
        if above[0] == alpha:
            return self.known[alpha]
        if below is not None:
            return self._on_line(above[0], below, alpha)
        if len(above) > 1 and alpha > 0:
            beyond = self._on_line(above[1], above[0], alpha)
            if (beyond.t >= LEAST_KEPT * self.known[above[0]].t).all():
                return beyond
        return self.known[above[0]]

    def _on_line(self, larger: float, smaller: float, alpha: float) -> Sites:
        share = (1 / alpha - 1 / larger) / (1 / smaller - 1 / larger)
        pairs = zip(self.known[larger], self.known[smaller], strict=True)
        return Sites(*[high + share * (low - high) for high, low in pairs])
