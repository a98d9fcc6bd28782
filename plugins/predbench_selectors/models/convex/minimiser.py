"""The coefficients with the least total loss, by Newton's method; or that there are none."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy import ndarray

import predbench

from ...spectrum import Spectrum
from ..fits import Rows
from .design import Design
from .losses import ConvexLoss, NotConverged
from .propagation import Problem

Derivatives = Callable[[ndarray, float], tuple[ndarray, ndarray]]  # of η, and a width for secants

MOST_STEPS = 500
CREEPING = 50  # steps, after which tiny ones only drift along a flat stretch of minimisers
OVERSHOOT = 0.1  # a step is halved while the loss rises at its end by this share of its first fall
LONGEST_MOVE = 100.0  # of η, relatively; far beyond it, secants would be lost in rounding
SETTLED = 1e-7  # a step in η, relative to its size, after which the next would be rounding
# With this penalty, relative to the slopes, a minimiser always exists. If removing the penalty
# would move it by more than this share, the loss has none of its own.
PENALTY = 1e-12
PENALTY_WITH_SECANTS = 1e-8  # whose slopes are rounded at about 1e-12
DEPENDS_ON_PENALTY = 1e-3
ROUNDING = 1e-14  # of the Hessian, relatively; that much is added, so that it is never singular
FAR = 1e30  # an η beyond any minimiser
FINEST_WIDTH = 1e-4  # of secants, in the loss's unit
LEAST_UNIT = 1e-6  # relative to η, so that the finest width is still far above its rounding
NARROWING = 10  # of that width...
COARSE = 0.02  # ...whenever a step is below this share of it
THINNING = 23  # one row in so many gives the first steps; a prime, so as to miss a table's cycles
LEAST_THINNED = 100  # such rows for each coefficient
ROUGH = 0.1  # a step in η at which those first steps end


class NoMinimiser(predbench.Skip, predbench.InputError):
    def __str__(self) -> str:
        return (
            "there is no posterior at alpha = inf: the data is separated, so that the loss falls"
            " for ever as some coefficients grow"
        )


class Least(NamedTuple):
    """The minimiser of least norm."""

    V: ndarray  # the design's right singular vectors
    coordinates: ndarray  # along them


def least_loss(
    loss: ConvexLoss, rows: Rows, weights: ndarray | None = None, start: ndarray | None = None
) -> Least:
    """Raises `NoMinimiser` if the loss falls for ever in some direction."""
    n, p = rows.X.shape
    V = Spectrum(rows.X, rows.y).V if n else np.empty((p, 0))
    offset = np.zeros(n) if rows.offset is None else rows.offset
    problem = Problem(loss, Design.rotated(rows.X, V, reused=False), rows.y, offset)
    found = minimise(problem, weights, None if start is None else start @ V)
    if found is None:
        raise NoMinimiser
    return Least(V, found)


def minimise(
    problem: Problem, weights: ndarray | None = None, start: ndarray | None = None
) -> ndarray | None:
    """Likewise, or None, for a design with orthogonal columns."""
    loss, design, y, offset = problem
    if not design.p:
        return np.zeros(0)
    exact = loss.exact_minimiser(
        design.X, y - offset, np.ones(len(y)) if weights is None else weights
    )
    if exact is not None:
        return exact
    if start is None and loss.is_smooth and design.n > THINNING * LEAST_THINNED * design.p:
        start = _from_thinned_rows(problem)
    derivatives = weighted_derivatives(problem, weights)
    beta, is_held = minimise_sum(design, derivatives, partial(secant_unit, problem), start)
    return None if is_held and _may_fall_for_ever(loss, y) else beta


def _from_thinned_rows(problem: Problem) -> ndarray | None:
    """A start, kept finite by one row's worth of penalty. None if far rows make it a bad one."""
    loss, design, y, offset = problem
    rows = slice(None, None, THINNING)
    few = Design(np.asfortranarray(design.X[rows]), reused=False)
    derivatives = weighted_derivatives(Problem(loss, few, y[rows], offset[rows]), None)
    penalty = np.mean(few.X**2, axis=0)
    penalty[penalty == 0] = 1
    start, _ = newton(few, derivatives, penalty, np.zeros(design.p), 0.0, ROUGH)
    at_start = loss.varying(offset + design.X.dot(start), y).sum()
    return start if at_start < loss.varying(offset, y).sum() else None


def _may_fall_for_ever(loss: ConvexLoss, y: ndarray) -> bool:
    """Unless some row's loss does, there is a minimiser, though it may be one of many.

    A loss that is flat beyond a kink, like the hinge, has reached its least value there.
    """
    with np.errstate(all="ignore"):
        middle, *ends = loss.varying(np.array([[0.0], [-FAR], [FAR]]), y)
    falls = ends <= middle
    for kink in loss.bends(y):
        falls &= ends < loss.varying(kink, y)
    return bool(falls.any())


def weighted_derivatives(problem: Problem, weights: ndarray | None) -> Derivatives:
    def derivatives(eta: ndarray, width: float) -> tuple[ndarray, ndarray]:
        slopes, curvatures = problem.loss.derivatives(eta + problem.offset, problem.y, width)
        return (slopes, curvatures) if weights is None else (weights * slopes, weights * curvatures)

    return derivatives


def secant_unit(problem: Problem, linear: ndarray) -> float:
    """For secants around these x'β; 0 for a loss with exact derivatives, which needs none."""
    loss, design, y, offset = problem
    if loss.is_smooth:
        return 0.0
    # With as many coefficients as rows, the fit leaves no slopes to go by.
    eta = offset if design.p == design.n else offset + linear
    return max(loss.unit(eta, y), LEAST_UNIT * float(np.abs(eta).max())) or 1.0


def minimise_sum(
    design: Design,
    derivatives: Derivatives,
    unit: Callable[[ndarray], float],
    start: ndarray | None = None,
) -> tuple[ndarray, bool]:
    """For any convex function of each row's η, whose secants are narrowed down from `unit(η)`.

    Returns the minimiser, and whether it is only the penalty that holds it in place.
    """
    X = design.X
    beta = np.zeros(design.p) if start is None else start
    width = unit(X @ beta)
    slopes, _ = derivatives(np.zeros(design.n), width)
    if not slopes.any():
        return np.zeros(design.p), False
    strength = PENALTY_WITH_SECANTS / width if width else PENALTY
    penalty = strength * np.abs(slopes).mean() * np.einsum("ij,ij->j", X, X)
    if width:
        beta, _ = newton(design, derivatives, penalty, beta, width, width * COARSE)
        finest = FINEST_WIDTH * unit(X @ beta)
        while width > finest:
            width = max(width / NARROWING, finest)
            beta, _ = newton(design, derivatives, penalty, beta, width, width * COARSE)
    beta, hessian = newton(design, derivatives, penalty, beta, width)
    unpenalising = np.linalg.solve(hessian, penalty * beta)
    if np.abs(X @ unpenalising).max() > DEPENDS_ON_PENALTY * np.abs(X @ beta).max():
        return beta, True
    return beta + unpenalising, False


@np.errstate(over="ignore", invalid="ignore")
def newton(
    design: Design,
    derivatives: Derivatives,
    penalty: ndarray,
    beta: ndarray,
    width: float,
    enough: float = 0.0,
) -> tuple[ndarray, ndarray]:
    """The minimiser with ½ Σ penaltyⱼβⱼ² added, from a start; and the Hessian there.

    It stops early at a step in η that is no longer than `enough`.
    """
    X = design.X
    eta = X.dot(beta)
    slopes, curvatures = derivatives(eta, width)
    for taken in range(MOST_STEPS):
        if taken == CREEPING:
            enough = max(enough, COARSE * width)
        (hessian,), (gradient,) = design.sums(curvatures[None], slopes[None])
        gradient += penalty * beta
        hessian += np.diag(penalty + ROUNDING * hessian.diagonal())
        if not (np.isfinite(hessian).all() and np.isfinite(gradient).all()):
            raise NotConverged("the loss is NaN or infinite on the way to its minimiser")
        step = np.linalg.solve(hessian, -gradient)
        move = X.dot(step)
        size = np.abs(move).max()
        largest = np.abs(eta).max()
        # Secants' slopes and curvatures do not quite agree, so the steps shrink only linearly.
        settled = max(SETTLED * largest, FINEST_WIDTH * width or SETTLED, enough)
        share = 1.0
        if width and size:
            share = min(share, LONGEST_MOVE * (largest + width) / size)
        while share * size > settled:
            slopes, curvatures = derivatives(eta + share * move, width)
            rise = slopes.dot(move) + (penalty * (beta + share * step)).dot(step)
            if rise <= -OVERSHOOT * gradient.dot(step):
                break
            share /= 2
        beta = beta + share * step
        if not share * size > settled:
            return beta, hessian
        eta = eta + share * move
    raise NotConverged(f"Newton's method did not reach the loss's minimiser in {MOST_STEPS} steps")
