"""The linear system of one Newton step, in time linear in the number of atoms."""

import itertools

import numpy as np
from numpy import ndarray

MAX_DENSE = 512  # up to so many atoms, solving it whole is as quick
BLOCK = 128  # atoms that are further apart than this do not meet in the band


def levelling_step(
    band: ndarray, left: ndarray, right: ndarray, heights: ndarray, masses: ndarray
) -> ndarray:
    """The change that keeps the total mass, and makes heights + slopes · change a constant, ν.

    Args:
        band: The slopes are band + left · rightᵀ. This part is negligible far from its diagonal.
        left: Has few columns,
        right: and so has this.
        heights: At each atom.
        masses: The derivatives of the total mass.
    """
    if len(heights) <= MAX_DENSE:
        system = np.zeros((len(heights) + 1, len(heights) + 1))
        system[:-1, :-1] = band + left @ right.T
        system[:-1, -1] = -1
        system[-1, :-1] = masses
        return np.linalg.solve(system, np.append(-heights, 0))[:-1]

    # Woodbury's identity: with the few unknowns c = (rightᵀ · change, ν), the change is
    # band⁻¹(−heights − [left, −1] · c).
    solved = _solve_banded(band, np.column_stack([-heights, left, -np.ones(len(heights))]))
    alone = solved[:, 0]
    per_unknown = solved[:, 1:]
    conditions = np.column_stack([right, masses]).T
    system = conditions @ per_unknown + np.diag(np.append(np.ones(right.shape[1]), 0))
    return alone - per_unknown @ np.linalg.solve(system, conditions @ alone)


def _solve_banded(matrix: ndarray, targets: ndarray) -> ndarray:
    """Gaussian elimination on the three middle diagonals of blocks."""
    blocks = [slice(start, start + BLOCK) for start in range(0, len(matrix), BLOCK)]
    found = targets.copy()
    couplings = []  # how each block's solution depends on the next one's
    pivot = matrix[blocks[0], blocks[0]]
    for this, following in itertools.pairwise(blocks):
        inverse = np.linalg.inv(pivot)
        found[this] = inverse @ found[this]
        couplings.append(inverse @ matrix[this, following])
        found[following] -= matrix[following, this] @ found[this]
        pivot = matrix[following, following] - matrix[following, this] @ couplings[-1]
    found[blocks[-1]] = np.linalg.solve(pivot, found[blocks[-1]])
    for place in reversed(range(len(couplings))):
        found[blocks[place]] -= couplings[place] @ found[blocks[place + 1]]
    return found
