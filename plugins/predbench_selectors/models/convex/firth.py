"""Firth's estimate, which lacks the bias of order 1/n that pushes the minimiser away from 0.

It minimises the total loss less ½ log det H, where H is that loss's Hessian. With qᵢ = xᵢ'H⁻¹xᵢ,
its equations are Σ xᵢ(ℓ'ᵢ − ½qᵢℓ'''ᵢ) = 0. They have a solution for separated data too.
"""

import numpy as np
from numpy import ndarray

from .propagation import Problem

WIDTH = 0.01  # of secants in η, whose unit is about 1 for a binary response
LONGEST_MOVE = 2.0  # of η in one step, plus...
LONGEST_SHARE = 0.5  # ...this share of its size
SETTLED = 1e-3  # a share of that move, below which it stops; the estimate only guides a prior
MOST_STEPS = 200


def firth_estimate(problem: Problem, start: ndarray) -> tuple[ndarray, ndarray] | None:
    """The coefficients, and the Hessian there; None if the steps do not settle.

    A row of very high leverage gives the equations a second root near 0, so `start` is a good fit.
    """
    loss, design, y, offset = problem
    beta = start.copy()
    for _ in range(MOST_STEPS):
        eta = offset + design.X.dot(beta)
        slopes, curvatures = loss.derivatives(eta, y, WIDTH)
        _, above = loss.derivatives(eta + WIDTH, y, WIDTH)
        _, below = loss.derivatives(eta - WIDTH, y, WIDTH)
        thirds = (above - below) / (2 * WIDTH)
        hessian = design.cross_products(curvatures)
        inverse = np.linalg.pinv(hessian, hermitian=True)
        q = design.spreads(inverse)
        # The correction bends the loss too, by a row's leverage; without that, steps swing.
        bent = design.cross_products(curvatures * (1 + q * curvatures))
        step = -np.linalg.pinv(bent, hermitian=True).dot((slopes - q * thirds / 2).dot(design.X))
        allowed = LONGEST_MOVE + LONGEST_SHARE * np.abs(eta - offset)
        move = np.max(np.abs(design.X.dot(step)) / allowed)
        if move < SETTLED:
            return beta, hessian
        beta += step / max(1, move)
    return None
