"""Mixtures of normals, and of atoms anywhere."""

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from predbench import Invalid

from ..arrays import Real, at, chunks
from ..gaussian import log_normal, log_sum_exp
from .prior import Slab


def log_mixture(
    x: ndarray, s: Real, log_weights: ndarray, means: ndarray, variances: ndarray
) -> ndarray:
    """log Σₖ weightₖ N(x; meanₖ, s + varianceₖ), for a vector of x."""
    found = np.empty(len(x))
    for part in chunks(len(x), len(log_weights)):
        terms = log_normal(x[part], means[:, None], at(s, part) + variances[:, None])
        terms += log_weights[:, None]
        found[part] = log_sum_exp(terms)
    return found


class Normals(Slab):
    """A slab of normal components. It need not be symmetric.

    Args:
        weights: Each component's mass. Those of mass 0 are dropped.
        means: Their means.
        variances: Their variances; 0 gives an atom.
    """

    symmetric = False
    broadcasts = True

    def __init__(self, weights: ArrayLike, means: ArrayLike, variances: ArrayLike = 0.0) -> None:
        table = np.array(np.broadcast_arrays(weights, means, variances), float).reshape(3, -1)
        if not np.isfinite(table).all() or table[[0, 2]].min(initial=0) < 0:
            raise Invalid("normals need finite means, and weights and variances of 0 or more")
        self.weights, self.means, self.variances = table[:, table[0] > 0]
        self.mass = float(self.weights.sum())
        self.reach = float(np.abs(self.means).max(initial=0))
        self.symmetric = not self.reach

    def __repr__(self) -> str:
        return f"Normals({self.weights}, {self.means}, {self.variances})"

    def log_marginal(self, x: ndarray, s: Real) -> ndarray:
        if not self.mass:
            return np.full(len(x), -np.inf)
        return log_mixture(x, s, np.log(self.weights), self.means, self.variances)

    def scaled(self, factor: float) -> "Normals":
        return Normals(self.weights, self.means * factor, self.variances * factor**2)
