"""Tabulate p(y | x) over y, for many x at once, wherever its mass lies."""

import math

import numpy as np
from numpy import ndarray

from predbench import Invalid

from ..densities import LogDensity
from ..gaussian import SIGMAS
from ..setting import Setting
from .panels import Panels, refine, spaced

TOLERANCE = 1e-8  # of a panel's probability
MASS_TOLERANCE = 1e-6
ZOOM_POINTS = np.linspace(-1, 1, 33)
ZOOM = 12  # a little less than the 16 that would leave just the best point's two neighbours
NEAR_ENOUGH = 2  # to the mode: the table reaches much further than this
LOWEST_LOG = -700  # keeps exp clear of underflow, which is slow
HEAVY_TAIL = 1e-15  # a density above this at the table's ends gets further panels,
TAIL_EDGES = 2.0 ** np.arange(1, 45)  # at these multiples: enough for a Cauchy tail to end


def modes(log_density: LogDensity, x: ndarray, setting: Setting) -> ndarray:
    """Close to the highest point of each density, by zooming in between 0 and x."""
    centres = x / 2
    half_widths = np.abs(x) / 2 + SIGMAS * math.sqrt(1 + setting.r)
    while True:
        y = centres[:, None] + half_widths[:, None] * ZOOM_POINTS
        values = log_density(y, x[:, None])
        best = y[np.arange(len(x)), values.argmax(axis=1)]
        seen = values.max(axis=1) > -np.inf  # if not, it is narrow and presumably at x
        centres = np.where(seen, best, x)
        half_widths = half_widths / ZOOM
        if half_widths.max() < NEAR_ENOUGH:
            return centres


def tabulate(log_density: LogDensity, x: ndarray, setting: Setting) -> tuple[ndarray, Panels]:
    """Each density's mode, and panels of the distance from it, with a column for each x."""
    centres = modes(log_density, x, setting)
    half_width = setting.lambda_e + SIGMAS * math.sqrt(1 + setting.r)
    edges = spaced(-half_width, half_width, 5 * math.sqrt(setting.r))

    def densities(offsets: ndarray) -> ndarray:
        logs = log_density(centres[:, None] + offsets, x[:, None])
        return np.exp(np.maximum(logs, LOWEST_LOG)).T

    if densities(np.array([-half_width, half_width])).max() > HEAVY_TAIL:
        tail = half_width * TAIL_EDGES
        edges = np.concatenate([-tail[::-1], edges, tail])
    return centres, refine(densities, edges, TOLERANCE)


def require_mass_one(log_density: LogDensity, x: ndarray, setting: Setting) -> None:
    """Raise `Invalid` unless ∫ p(y | x) dy = 1 at each x."""
    _, panels = tabulate(log_density, x, setting)
    masses = panels.integral()
    for place in np.flatnonzero(np.abs(masses - 1) > MASS_TOLERANCE):
        if len(x) == 1:
            raise Invalid(f"the density integrates to {masses[0]:.7g}, not 1, at x = {x[0]:.6g}")
        # A doubtful one is redone alone, with all the refinement to itself.
        require_mass_one(log_density, x[place : place + 1], setting)
