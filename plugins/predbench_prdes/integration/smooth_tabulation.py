"""Tabulate a Bayes rule's p(y | x) from a fifth as many values as an arbitrary density needs.

It is a posterior convolved with N(0, r), so it holds next to no frequency above a few times 1/√r.
By the sampling theorem, its values at even steps then give it everywhere.
"""

import math
from functools import lru_cache

import numpy as np
from numpy import ndarray

from ..arrays import Real
from .panels import NODES, WEIGHTS, Panels
from .tabulation import LOWEST_LOG, Columns, Tabulated

STEP = 0.45  # in the future's standard deviations; it leaves an error of exp(−π²/2 STEP²) = 3e-11
STEPS_PER_PANEL = 8
TAIL_SDS = 6.5  # of N(0, 1 + r), beyond which a density has ended
LONGEST_REACH = 5.0  # a mode further than this from the mean has little mass, in a usual prior
LEAST_SMOOTH_R = 0.01  # below it, the matrix from steps to panels grows large
TOLERANCE = 1e-9  # of the mass that a table may lack


@lru_cache(maxsize=16)
def _layout(panels_each_side: int) -> tuple[ndarray, ndarray, ndarray]:
    """In steps: the even points, the panels' nodes, and the matrix from the one to the other."""
    end = panels_each_side * STEPS_PER_PANEL
    points = np.arange(-end, end + 1.0)
    middles = np.arange(-end, end, STEPS_PER_PANEL) + STEPS_PER_PANEL / 2
    nodes = middles[:, None] + STEPS_PER_PANEL / 2 * NODES
    return points, nodes, np.sinc(nodes.reshape(-1, 1) - points)


def tabulate_smooth(
    log_density: Columns, centres: ndarray, r: Real, reach: float
) -> tuple[Tabulated, ndarray]:
    """Each law around its centre, and whether the table holds all of its mass."""
    scales = np.broadcast_to(STEP * np.sqrt(r), centres.shape)
    least_r = float(np.min(r))
    half_width = min(reach, LONGEST_REACH) + TAIL_SDS * math.sqrt(1 + least_r)
    points, nodes, to_nodes = _layout(math.ceil(half_width / scales.min() / STEPS_PER_PANEL))
    logs = log_density(centres + scales * points[:, None])
    masses = scales * np.exp(np.maximum(logs, LOWEST_LOG))
    whole = np.abs(masses.sum(axis=0) - 1) + masses[0] + masses[-1] < TOLERANCE
    values = (to_nodes @ masses).reshape(*nodes.shape, -1)
    weights = np.broadcast_to(STEPS_PER_PANEL / 2 * WEIGHTS, nodes.shape)
    return Tabulated(centres, scales, Panels(nodes, weights, values, np.zeros(len(nodes)))), whole
