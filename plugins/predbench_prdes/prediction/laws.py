"""What predictive laws give, and how to compute it from their log density alone."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Protocol

import numpy as np
from numpy import ndarray

from predbench import Invalid

from ..arrays import Places, at, chunks
from ..integration.tabulation import MASS_TOLERANCE, Columns, Tabulated, tabulate, tabulate_alone
from ..returned_code import UNDERFLOW, UNDERFLOWS
from .observed import Observed

# A law's modes usually lie between 0 and x, so that is how far its table reaches, within these
# numbers of standard deviations. If mass is missing, it goes so many times as far, up to a limit.
REACH_RANGE = (3.0, 40.0)
WIDENING = 8
FURTHEST_REACH = 200.0
BLOCK = 256  # coordinates tabulated together
PROBES = 8  # coordinates whose mass is checked, where all have the same rule

LOSS_SDS = 7  # of Y around θ, over which a loss is integrated; the rest adds 1e-10
FIRST_LOSS_STEP = 0.5  # in those standard deviations
LOSS_GAP = 1e-6  # between two steps' sums, which is about the error of the coarser
MAX_HALVINGS = 6  # only a kink needs them all
EDGE_HALVINGS = 40  # which find where a density vanishes


class Laws(Protocol):
    """Each coordinate's predictive law. A table has a column for each coordinate."""

    observed: Observed

    def log_density(self, y: ndarray) -> ndarray:
        """For a table of y."""

    def means(self) -> ndarray:
        """A new vector, with one for each coordinate."""

    def quantiles(self, levels: ndarray) -> ndarray:
        """A row for each of a vector of levels."""

    def inverted(self, levels: ndarray) -> ndarray:
        """The quantiles for a table of levels."""

    def kl_losses(self, theta: ndarray) -> ndarray:
        """Each coordinate's KL divergence from the truth, N(θ, rs), to its law."""

    def require_valid(self) -> None:
        """Raise `Invalid` if the method's own code gives no proper density."""


class IntegratedLaws(ABC):
    """`Laws` by numerical integration of a log density. Subclasses override what they know."""

    block = BLOCK

    def __init__(self, observed: Observed) -> None:
        self.observed = observed

    def __len__(self) -> int:
        return len(self.observed.x)

    @abstractmethod
    def log_density_at(self, y: ndarray, places: Places) -> ndarray:
        """log p(y | x) of some coordinates, for a table of y."""

    def parts(self, rows: int) -> Iterator[slice]:
        """Runs of coordinates for which a table of so many rows is best computed together."""
        return chunks(len(self), rows)

    def log_density(self, y: ndarray) -> ndarray:
        found = np.empty(y.shape)
        for part in self.parts(len(y)):
            found[:, part] = self.log_density_at(y[:, part], part)
        return found

    def means(self) -> ndarray:
        found = np.empty(len(self))
        for places, table in self._tables():
            found[places] = table.means()
        return found * np.sqrt(self.observed.s)

    def quantiles(self, levels: ndarray) -> ndarray:
        return self.inverted(np.broadcast_to(levels[:, None], (len(levels), len(self))))

    def inverted(self, levels: ndarray) -> ndarray:
        found = np.empty(levels.shape)
        for places, table in self._tables():
            for rows in chunks(len(levels), len(places)):
                found[rows, places] = table.quantiles(levels[rows, places])
        found *= np.sqrt(self.observed.s)
        return found

    def require_valid(self) -> None:
        ranks = np.unique(np.linspace(0, len(self) - 1, min(PROBES, len(self))).astype(int))
        for _ in self._tables(np.argsort(self.observed.x)[ranks]):
            pass

    def _tables(self, among: ndarray | None = None) -> Iterator[tuple[ndarray, Tabulated]]:
        """Every coordinate's law, in units of its own past standard deviation."""
        if among is None:
            among = np.arange(len(self))
        x, s, r = self.observed.at(among)
        distances = x / np.sqrt(s)
        octaves = np.broadcast_to(np.floor(np.log2(r)), x.shape)
        order = np.lexsort([distances, octaves])  # neighbours need the same panels
        for start in range(0, len(order), self.block):
            block = order[start : start + self.block]
            reach = float(np.clip(np.abs(distances[block]).max(), *REACH_RANGE))
            yield from self._block_tables(among[block], reach)

    def _standard_log_density(self, places: ndarray) -> Columns:
        """With y in units of each coordinate's own past standard deviation."""
        sd = np.sqrt(at(self.observed.s, places))
        return lambda y: self.log_density_at(y * sd, places) + np.log(sd)

    def _block_tables(self, places: ndarray, reach: float) -> Iterator[tuple[ndarray, Tabulated]]:
        """Subclasses may first try a quicker way."""
        return self._whole_tables(places, reach)

    def _whole_tables(self, places: ndarray, reach: float) -> Iterator[tuple[ndarray, Tabulated]]:
        """Tables that hold all of each law's mass."""
        x, s, r = self.observed.at(places)
        table = tabulate(self._standard_log_density(places), x / np.sqrt(s), r, reach)
        masses = table.panels.integral()
        whole = np.abs(masses - 1) <= MASS_TOLERANCE + table.panels.errors.sum()
        if whole.all():
            yield places, table
            return
        if whole.any():
            yield places[whole], table.only(whole)
        others = places[~whole]
        if reach > FURTHEST_REACH:
            yield from map(self._table_alone, others[:, None])
            return
        for start in range(0, len(others), BLOCK):
            yield from self._whole_tables(others[start : start + BLOCK], WIDENING * reach)

    def _table_alone(self, place: ndarray) -> tuple[ndarray, Tabulated]:
        x, s, r = self.observed.at(place)
        return place, tabulate_alone(self._standard_log_density(place), x / np.sqrt(s), r, x.item())

    def kl_losses(self, theta: ndarray) -> ndarray:
        t = self.observed.r * self.observed.s
        losses = np.empty(len(self))
        everywhere = np.arange(len(self))
        for part in self.parts(1):
            losses[part] = -self._mean_log_densities(everywhere[part], theta[part])
        if losses.max(initial=0) == math.inf:
            place = losses.argmax(keepdims=True)
            self._require_true_zero(place, theta[place])
        return losses - np.log(2 * math.pi * math.e * t) / 2

    def _require_true_zero(self, place: ndarray, theta: ndarray) -> None:
        """A density that vanishes near θ may have an end, but must not just have underflowed."""
        _, s, r = self.observed.at(place)
        ((_, table),) = self._tables(place)
        inside = table.quantiles(np.full((1, 1), 0.5)) * np.sqrt(s)
        outside = theta + np.sign(theta - inside) * LOSS_SDS * np.sqrt(r * s)
        for _ in range(EDGE_HALVINGS):
            middle = (inside + outside) / 2
            if self.log_density_at(middle, place).item() > -math.inf:
                inside = middle
            else:
                outside = middle
        if UNDERFLOW[0] < self.log_density_at(inside, place).item() < UNDERFLOW[1]:
            raise Invalid(UNDERFLOWS.format("the log density"))

    def _mean_log_densities(self, places: ndarray, theta: ndarray) -> ndarray:
        """E log p(Y | x), by the trapezoid rule, whose step is halved for those that need it."""
        _, s, r = self.observed.at(places)
        sd = np.broadcast_to(np.sqrt(r * s), theta.shape)

        def summed(z: ndarray, columns: ndarray) -> ndarray:
            weights = np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
            total = np.zeros(len(columns))
            for rows in chunks(len(z), len(columns)):
                y = theta[columns] + sd[columns] * z[rows, None]
                total += weights[rows] @ self.log_density_at(y, places[columns])
            return total

        step = 2 * FIRST_LOSS_STEP
        rough = np.arange(len(places))
        means = step * summed(np.arange(-LOSS_SDS, LOSS_SDS + step, step), rough)
        for _ in range(MAX_HALVINGS + 1):
            between = step * summed(np.arange(step / 2 - LOSS_SDS, LOSS_SDS, step), rough)
            with np.errstate(invalid="ignore"):  # a density that vanishes has the mean −∞
                gaps = np.abs(between - means[rough]) / 2
            means[rough] = (means[rough] + between) / 2
            rough = rough[gaps > LOSS_GAP]
            step /= 2
            if not len(rough):
                break
        return means
