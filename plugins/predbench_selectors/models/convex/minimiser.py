"""The coefficients with the least total loss; or that the data is separated, and has none."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy import ndarray

import predbench

from ...elementary import exponential, softplus
from ...spectrum import Spectrum
from ..fits import Rows
from .design import Design
from .losses import ConvexLoss
from .newton import Derivatives, minimise_sum, newton
from .propagation import Problem

FAR = 1e30  # an η beyond any minimiser
LEAST_UNIT = 1e-6  # relative to η, so that the finest secants are still far above its rounding
THINNING = 23  # one row in so many gives the first steps; a prime, so as to miss a table's cycles
LEAST_THINNED = 100  # such rows for each coefficient
ROUGH = 0.1  # a step in η at which those first steps end


class NoMinimiser(predbench.Skip, predbench.InputError):
    def __str__(self) -> str:
        return (
            "there is no posterior at alpha = inf: the data is separated, so that the loss never"
            " rises as some coefficients grow"
        )


class Least(NamedTuple):
    """The minimiser of least norm."""

    V: ndarray  # the design's right singular vectors
    coordinates: ndarray  # along them


def least_loss(
    loss: ConvexLoss, rows: Rows, weights: ndarray | None = None, start: ndarray | None = None
) -> Least:
    """Raises `NoMinimiser` if the loss never rises in some direction."""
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
    if not loss.is_smooth and _is_separated(problem):
        return None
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


def _is_separated(problem: Problem) -> bool:
    """Whether β can go for ever in a direction in which no row's loss rises.

    A loss that is flat beyond a kink, like the hinge, does not show that to Newton's method. But it
    depends only on the ways in which each row's loss rises, so logistic losses can stand in.
    """
    loss, design, y, _ = problem
    at_zero, *at_ends = _at_zero_and_ends(loss, y)
    rises_below, rises_above = ~(at_ends <= at_zero)
    if rises_below.all() and rises_above.all():
        return False

    def derivatives(eta: ndarray, _: float) -> tuple[ndarray, ndarray]:
        upper = exponential(-softplus(-eta))
        lower = exponential(-softplus(eta))
        slopes = rises_above * upper - rises_below * lower
        return slopes, (1.0 * rises_above + rises_below) * upper * lower

    _, is_held = minimise_sum(design, derivatives, lambda _: 0.0)
    return is_held


@np.errstate(all="ignore")
def _at_zero_and_ends(loss: ConvexLoss, y: ndarray) -> ndarray:
    return loss.varying(np.array([[0.0], [-FAR], [FAR]]), y)


def _may_fall_for_ever(loss: ConvexLoss, y: ndarray) -> bool:
    """Unless some row's loss does, there is a minimiser, though it may be one of many.

    A loss that is flat beyond a kink, like the hinge, has reached its least value there.
    """
    at_zero, *at_ends = _at_zero_and_ends(loss, y)
    falls = at_ends <= at_zero
    for kink in loss.bends(y):
        falls &= at_ends < loss.varying(kink, y)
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
