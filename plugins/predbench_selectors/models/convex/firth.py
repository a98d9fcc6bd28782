"""Firth's estimate, which lacks the bias of order 1/n that pushes the minimiser away from 0.

It minimises the total loss less ½ log det H, where H is that loss's Hessian. With qᵢ = xᵢ'H⁻¹xᵢ,
its equations are Σ xᵢ(ℓ'ᵢ − ½qᵢℓ'''ᵢ) = 0. They have a solution for separated data too.
"""

import numpy as np
from numpy import ndarray

from .propagation import Problem

WIDTH = 0.01  # of secants in η, whose unit is about 1 for a binary response
LONGEST_MOVE = 2.0  # of η, in one step
SETTLED = 1e-3  # a move of η after which it stops; the estimate only guides the choice of a prior
MOST_STEPS = 60


def firth_estimate(problem: Problem) -> tuple[ndarray, ndarray]:
    """The coefficients, and the Hessian there."""
    loss, design, y, offset = problem
    beta = np.zeros(design.p)
    for _ in range(MOST_STEPS):
        eta = offset + design.X.dot(beta)
        slopes, curvatures = loss.derivatives(eta, y, WIDTH)
        _, above = loss.derivatives(eta + WIDTH, y, WIDTH)
        _, below = loss.derivatives(eta - WIDTH, y, WIDTH)
        thirds = (above - below) / (2 * WIDTH)
        hessian = design.cross_products(curvatures[None])[0]
        inverse = np.linalg.pinv(hessian, hermitian=True)
        q = design.spreads(inverse[None])[0]
        step = -inverse.dot((slopes - q * thirds / 2).dot(design.X))
        move = np.abs(design.X.dot(step)).max()
        beta += step / max(1, move / LONGEST_MOVE)
        if move < SETTLED:
            break
    return beta, hessian
