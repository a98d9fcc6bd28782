"""Newton's method for a sum of convex functions of each row's η, with or without kinks."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray

from .design import Design
from .losses import NotConverged

Derivatives = Callable[[ndarray, float], tuple[ndarray, ndarray]]  # of η, and a width for secants

MOST_STEPS = 500
CREEPING = 50  # steps, after which they are only drifting along a flat stretch of the loss
OVERSHOOT = 0.1  # a step is halved while the loss rises at its end by this share of its first fall
LONGEST_MOVE = 100.0  # of η, relatively; far beyond it, secants would be lost in rounding
SETTLED = 1e-7  # a step in η, relative to its size, after which the next would be rounding
# With this penalty, relative to the slopes, a minimiser always exists. If removing the penalty
# would move it by more than this share, the loss has none of its own.
PENALTY = 1e-12
PENALTY_WITH_SECANTS = 1e-8  # whose slopes are rounded at about 1e-12
DEPENDS_ON_PENALTY = 1e-3
ROUNDING = 1e-14  # of the Hessian, relatively; that much is added, so that it is never singular
FINEST_WIDTH = 1e-4  # of secants, in the loss's unit
NARROWING = 10  # of that width...
COARSE = 0.02  # ...whenever a step is below this share of it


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
            longest = LONGEST_MOVE * (largest + width) / size
            # A row just past a kink has curvature but no slope, which keeps steps far too short.
            share = longest if taken >= CREEPING else min(share, longest)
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
