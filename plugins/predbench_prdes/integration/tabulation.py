"""Tabulate p(y | x) over y, for many x at once, wherever its mass lies.

The past has the variance 1 here, and the future r.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.polynomial import chebyshev

from predbench import Invalid

from ..arrays import Real
from ..densities import LogDensity
from ..gaussian import SIGMAS
from ..setting import Setting
from .panels import MAX_SPLITS, ORDER, TO_CHEBYSHEV, WEIGHTS, Panels, refine, spaced

Columns = Callable[[ndarray], ndarray]  # y ↦ log p(y | x), with a column for each x

TOLERANCE = 1e-8  # of a panel's probability
MASS_TOLERANCE = 1e-6
PANEL_SDS = 5  # the first panels' width, in the future's standard deviations
MAX_ENTRIES = 1 << 24  # that refinement may add to a table, which bounds its memory
ZOOM_POINTS = np.linspace(-1, 1, 33)
ZOOM = 12  # a little less than the 16 that would leave just the best point's two neighbours
MOST_ZOOMS_OUT = 10  # which lead further than any value may lie
WINDOW = 40.0  # on each side of a likely mode, for a density whose modes are far apart
NEAR_ENOUGH = 2  # to the mode: the table reaches much further than this
LOWEST_LOG = -700  # keeps exp clear of underflow, which is slow
HEAVY_TAIL = 1e-15  # a density above this at the table's ends gets further panels,
TAIL_EDGES = 2.0 ** np.arange(1, 45)  # at these multiples: enough for a Cauchy tail to end
ROOT_TOLERANCE = 1e-8  # of Newton's last step on a panel, which leaves about its square
MAX_ROOT_STEPS = 50  # as many as bisection alone would need


class Tabulated(NamedTuple):
    """The laws of (Y − centre)/scale, with a column of the panels for each x."""

    centres: ndarray
    scales: ndarray
    panels: Panels

    def only(self, columns: ndarray) -> Tabulated:
        panels = self.panels._replace(values=self.panels.values[..., columns])
        return Tabulated(self.centres[columns], self.scales[columns], panels)

    def means(self) -> ndarray:
        moments = self.panels._replace(weights=self.panels.weights * self.panels.x).integral()
        return self.centres + self.scales * moments / self.panels.integral()

    def quantiles(self, levels: ndarray) -> ndarray:
        """For rows of levels, with one for each column."""
        panels = self.panels
        masses = WEIGHTS @ panels.values * (panels.widths / 2)[:, None]  # panels × columns
        up_to = np.cumsum(masses, axis=0)
        wanted = levels * up_to[-1]
        panel = np.minimum(np.sum(up_to < wanted[:, None], axis=1), len(masses) - 1)
        column = np.arange(masses.shape[1])
        left = wanted - (up_to - masses)[panel, column]
        half_widths = panels.widths[panel] / 2
        coefficients = np.moveaxis(panels.values[panel, :, column] @ TO_CHEBYSHEV.T, -1, 0)
        offsets = panels.middles[panel] + half_widths * _root(coefficients, left / half_widths)
        return self.centres + self.scales * offsets


def _root(density: ndarray, mass: ndarray) -> ndarray:
    """The t up to which a Chebyshev series on [−1, 1] has this mass: Newton, kept in a bracket."""
    cumulative = chebyshev.chebint(density, lbnd=-1)
    low = np.full(mass.shape, -1.0)
    high = np.full(mass.shape, 1.0)
    t = np.zeros(mass.shape)
    for _ in range(MAX_ROOT_STEPS):
        excess = chebyshev.chebval(t, cumulative, tensor=False) - mass
        low = np.where(excess < 0, t, low)
        high = np.where(excess < 0, high, t)
        with np.errstate(all="ignore"):
            newton = t - excess / chebyshev.chebval(t, density, tensor=False)
        before = t
        t = np.where((newton >= low) & (newton <= high), newton, (low + high) / 2)
        if np.abs(t - before).max() < ROOT_TOLERANCE:
            break
    return t


def _modes(log_density: Columns, x: ndarray, scales: ndarray) -> ndarray:
    """Close to the highest point of each density, by zooming in between 0 and x, or beyond."""
    centres = x / 2
    half_widths = np.abs(x) / 2 + SIGMAS * scales
    for _ in range(MOST_ZOOMS_OUT):
        y = centres + half_widths * ZOOM_POINTS[:, None]
        values = log_density(y)
        is_beyond = np.maximum(values[0], values[-1]) > values[1:-1].max(axis=0)
        if not is_beyond.any():
            break
        half_widths = np.where(is_beyond, ZOOM * half_widths, half_widths)
    while True:
        best = y[values.argmax(axis=0), np.arange(len(x))]
        seen = values.max(axis=0) > -np.inf  # if not, it is narrow and presumably at x
        centres = np.where(seen, best, x)
        half_widths = half_widths / ZOOM
        if np.all(half_widths < NEAR_ENOUGH * scales):
            return centres
        y = centres + half_widths * ZOOM_POINTS[:, None]
        values = log_density(y)


def tabulate(
    log_density: Columns, x: ndarray, r: Real, reach: float, others: Sequence[float] = ()
) -> Tabulated:
    """Each x's law, with any further modes that lie within `reach` of its highest one.

    For a single x, the table also reaches that far around each y in `others`.
    """
    scales = np.broadcast_to(np.sqrt(1 + r), x.shape)
    centres = _modes(log_density, x, scales)
    least_r = float(np.min(r))
    half_width = reach / math.sqrt(1 + least_r) + SIGMAS
    edges = spaced(-half_width, half_width, PANEL_SDS * math.sqrt(least_r / (1 + least_r)))
    if others:
        shifts = np.append(0, (others - centres) / scales)
        edges = np.unique(edges + shifts[:, None])

    def densities(offsets: ndarray) -> ndarray:
        logs = log_density(centres + scales * offsets[:, None])
        return scales * np.exp(np.maximum(logs, LOWEST_LOG))

    if densities(edges[[0, -1]]).max() > HEAVY_TAIL:
        tail = np.abs(edges).max() * TAIL_EDGES
        edges = np.concatenate([-tail[::-1], edges, tail])
    max_splits = min(MAX_SPLITS, MAX_ENTRIES // (2 * (ORDER + 1) * len(x)))
    return Tabulated(centres, scales, refine(densities, edges, TOLERANCE, max_splits=max_splits))


def tabulate_alone(log_density: Columns, x: ndarray, r: Real, shown_x: float) -> Tabulated:
    """A single x's law, with any modes near 0, near x and near its highest one.

    It has all the refinement to itself. Raises `Invalid`, naming `shown_x`, unless its mass is 1.
    """
    table = tabulate(log_density, x, r, WINDOW, others=[0, x.item()])
    mass = table.panels.integral().item()
    if not abs(mass - 1) <= MASS_TOLERANCE + table.panels.errors.sum():
        raise Invalid(f"the density integrates to {mass:.7g}, not 1, at x = {shown_x:.6g}")
    return table


def require_mass_one(log_density: LogDensity, x: ndarray, setting: Setting) -> None:
    """Raise `Invalid` unless ∫ p(y | x) dy = 1 at each x."""

    def columns(x: ndarray) -> Columns:
        return lambda y: log_density(y, x[None, :])

    masses = tabulate(columns(x), x, setting.r, setting.lambda_e).panels.integral()
    for doubtful in x[np.abs(masses - 1) > MASS_TOLERANCE, None]:
        tabulate_alone(columns(doubtful), doubtful, setting.r, doubtful.item())
