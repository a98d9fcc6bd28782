"""E log mₛ(θₖ + √s Z) at each atom θₖ of a prior, and its derivatives in the atoms' log weights."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ..gaussian import SIGMAS, log_add, log_normal, normal_kernel, scaled_exp
from ..priors.atoms import Atoms
from ..setting import Setting

POINTS_PER_SD = 3  # of the trapezoid rule in x
GRID_SDS = 7  # how far that grid reaches past the last atom


class Stretch(NamedTuple):
    """A run of the grid, with the atoms that bear on it."""

    atoms: slice
    pairs: ndarray  # each atom's part of mₛ/η at its first weight, over the largest part at each x
    spike: ndarray  # likewise
    log_scale: ndarray  # the log of that largest part
    averages: ndarray  # row k holds the weights of E g(θₖ + √s Z), for an even g

    def at(self, growth: ndarray) -> tuple[ndarray, ndarray]:
        """Its part of each mean, and each atom's share of mₛ, when the weights have grown so much.

        The derivatives of the means are `averages @ shares.T`.
        """
        shares = self.pairs * growth[self.atoms, None]
        total = self.spike + shares.sum(axis=0)
        shares *= 1 / total
        return self.averages @ (self.log_scale + np.log(total)), shares


def stretches(
    atoms: ndarray,
    log_w: ndarray,
    tail: Atoms | None,
    s: float,
    setting: Setting,
    length: int | None = None,
) -> Iterator[Stretch]:
    """The grid of x ≥ 0 in runs of `length` points, or whole. `tail` replaces the last atom."""
    sd = math.sqrt(s)
    step = sd / POINTS_PER_SD
    grid = np.arange(step / 2, atoms[-1] + GRID_SDS * sd, step)
    margin = SIGMAS * sd + s * setting.lambda_e  # falling weights favour the atoms short of x
    length = length or len(grid)
    for start in range(0, len(grid), length):
        x = grid[start : start + length]
        near = slice(*np.searchsorted(atoms, [x[0] - margin, x[-1] + margin]))
        own = atoms[near]
        pairs = log_add(log_normal(x, own[:, None], s), log_normal(x, -own[:, None], s))
        if tail and near.stop == len(atoms):
            pairs[-1] = tail.log_marginal(x, s)
        spike = math.log1p(-setting.eta) - math.log(setting.eta) + log_normal(x, 0, s)
        averages = step * (normal_kernel(x, own, s) + normal_kernel(x, -own, s))
        parts, log_scale = scaled_exp(np.vstack([pairs + log_w[near, None] - math.log(2), spike]))
        yield Stretch(near, parts[:-1], parts[-1], log_scale, averages)
