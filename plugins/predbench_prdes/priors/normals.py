"""Mixtures of normals, and of atoms anywhere."""

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from predbench import Invalid

from ..arrays import Real, at, chunks
from ..gaussian import log_normal, log_sum_exp, scaled_exp
from .prior import Slab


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
        self.mass_at_zero = float(self.weights @ ((self.means == 0) & (self.variances == 0)))
        self.reach = float(np.abs(self.means).max(initial=0))
        self.symmetric = not self.reach or self._is_its_own_mirror()
        # One row, if they are all equal, saves taking the same logs for each component.
        self._variance_rows = self.variances[:, None]
        if np.all(self.variances == self.variances[:1]):
            self._variance_rows = self._variance_rows[:1]

    def __repr__(self) -> str:
        return f"Normals({self.weights}, {self.means}, {self.variances})"

    def _is_its_own_mirror(self) -> bool:
        if self.means.min() != -self.means.max():
            return False
        components = sorted(zip(self.means, self.variances, self.weights, strict=True))
        return components == sorted(zip(-self.means, self.variances, self.weights, strict=True))

    def _terms(self, x: ndarray, s: Real) -> ndarray:
        """log weight + log N(x; mean, s + variance), with a row for each component."""
        terms = log_normal(x, self.means[:, None], s + self._variance_rows)
        terms += np.log(self.weights)[:, None]
        return terms

    def log_marginal(self, x: ndarray, s: Real) -> ndarray:
        found = np.full(len(x), -np.inf)
        if self.mass:
            for part in chunks(len(x), len(self.weights)):
                found[part] = log_sum_exp(self._terms(x[part], at(s, part)))
        return found

    def posterior(self, x: ndarray, s: Real) -> tuple[ndarray, ndarray]:
        logs = np.full(len(x), -np.inf)
        means = np.zeros(len(x))
        if self.mass:
            for part in chunks(len(x), len(self.weights)):
                logs[part], means[part] = self._posterior(x[part], at(s, part))
        return logs, means

    def _posterior(self, x: ndarray, s: Real) -> tuple[ndarray, ndarray]:
        shares, log_scale = scaled_exp(self._terms(x, s))
        total = shares.sum(axis=0)
        shrinkage = s / (s + self._variance_rows)
        means = x + shrinkage * (self.means[:, None] - x)
        return log_scale + np.log(total), np.sum(shares * means, axis=0) / total

    def scaled(self, factor: float) -> Normals:
        return Normals(self.weights, self.means * factor, self.variances * factor**2)
