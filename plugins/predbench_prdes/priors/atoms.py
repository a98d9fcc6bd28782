"""Symmetric atoms, which may repeat outwards for ever."""

import math
from collections.abc import Iterator

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from predbench import Invalid

from ..arrays import Real, at, chunks, equal_groups
from ..gaussian import SIGMAS, log_sum_exp, scaled_exp
from ..interpolation import interpolated
from .prior import Slab

MANY_ATOMS = 48  # with more, it pays to find those that count
RUN = 128  # neighbouring points that share them
LOG_NEGLIGIBLE_SHARE = -45.0  # thousands of such terms add less than rounding does
# At points that are far denser still, the log marginal comes from a grid with this step, in sds.
GRID_STEP = 1 / 96
GRID_TOLERANCE = 1e-9


class Atoms(Slab):
    """Atoms on both sides of zero. Infinitely many are never truncated.

    Args:
        positions: They lie at ± these.
        log_masses: The log mass of each sign of each.
        period: If it is not 0, they repeat outwards for ever, this far apart.
        decay: Each repeat has exp(−decay) times the mass of the one before.
    """

    broadcasts = True

    def __init__(
        self, positions: ArrayLike, log_masses: ArrayLike, period: float = 0.0, decay: float = 0.0
    ) -> None:
        self.positions = np.atleast_1d(np.asarray(positions, float))
        self.log_masses = np.zeros_like(self.positions) + log_masses
        self.period = period
        self.decay = decay
        placed = np.all((self.positions >= 0) & (self.positions < np.inf))
        if not (placed and np.isfinite(self.log_masses).any()):
            raise Invalid("atoms need finite positions that are not negative, and some mass")
        if period < 0 or (period > 0) != (decay > 0):
            raise Invalid("repeating atoms need a positive period and a positive decay")
        self.mass = 2 * float(np.exp(self.log_masses).sum())
        self.mass_at_zero = 2 * float(np.exp(self.log_masses[self.positions == 0]).sum())
        self.reach = float(self.positions.max())
        if period:
            self.mass /= -math.expm1(-decay)
            self.reach += 2 * period + decay / period

    def __repr__(self) -> str:
        return f"Atoms({self.positions}, {self.log_masses}, {self.period:g}, {self.decay:g})"

    def scaled(self, factor: float) -> Atoms:
        return Atoms(self.positions * factor, self.log_masses, self.period * factor, self.decay)

    def log_marginal(self, x: ndarray, s: Real) -> ndarray:
        if len(self.positions) > MANY_ATOMS and len(x) > RUN and not isinstance(s, ndarray):
            return self._of_many_atoms(x, s)
        found = np.empty(len(x))
        for places, _, exponents in self._terms(x, s):
            found[places] = log_sum_exp(exponents)
        return found - np.log(2 * math.pi * s) / 2

    def posterior(self, x: ndarray, s: Real) -> tuple[ndarray, ndarray]:
        logs = np.empty(len(x))
        shrinkage = np.empty(len(x))
        for places, offsets, exponents in self._terms(np.abs(x), s):
            shares, log_scale = scaled_exp(exponents)
            total = shares.sum(axis=0)
            logs[places] = log_scale + np.log(total)
            shrinkage[places] = np.einsum("kj,kj->j", shares, offsets) / total
        return logs - np.log(2 * math.pi * s) / 2, x - np.sign(x) * shrinkage

    def _terms(self, x: ndarray, s: Real) -> Iterator[tuple[ndarray, ndarray, ndarray]]:
        """In parts: places in x; and with a row for each atom, x − atom and the log of its term."""
        groups = [np.arange(len(x))]
        if isinstance(s, ndarray):  # a larger variance needs more repeats
            groups = equal_groups(np.ceil(np.log10(s)))
        for group in groups:
            near, far = self._repeats(float(np.max(at(s, group))))
            own_side, own_masses = self._repeated(near)
            other_side, other_masses = self._repeated(far)
            for part in chunks(len(group), len(own_side) + len(other_side)):
                places = group[part]
                first = self._first_repeat(x[places], at(s, places), len(far))
                offsets = np.empty((len(own_side) + len(other_side), len(places)))
                own, other = np.split(offsets, [len(own_side)])
                np.subtract(x[places] - first * self.period, own_side[:, None], out=own)
                np.add(x[places], other_side[:, None], out=other)
                exponents = offsets * offsets
                exponents *= -0.5 / at(s, places)
                exponents += np.append(own_masses, other_masses)[:, None]
                exponents[: len(own_side)] -= first * self.decay
                yield places, offsets, exponents

    def _of_many_atoms(self, x: ndarray, s: float) -> ndarray:
        step = GRID_STEP * math.sqrt(s)
        rows = interpolated(lambda u: self._summed_nearby(u, s)[None], [x], [step], GRID_TOLERANCE)
        return rows[0]

    def _summed_nearby(self, x: ndarray, s: float) -> ndarray:
        """The log marginal, with each run of neighbouring x taking only the atoms that count."""
        near, far = self._repeats(s)
        rising = np.argsort(x)
        firsts = np.broadcast_to(self._first_repeat(x[rising], s, len(far)), x.shape)
        found = np.empty(len(x))
        for group in equal_groups(firsts):
            own_side, own_masses = self._repeated(firsts[group[0]] + near)
            other_side, other_masses = self._repeated(far)
            positions = np.append(own_side, -other_side)
            order = np.argsort(positions)
            positions = positions[order]
            log_masses = np.append(own_masses, other_masses)[order]
            for start in range(0, len(group), RUN):
                places = rising[group[start : start + RUN]]
                found[places] = _log_sum_of_a_run(x[places], s, positions, log_masses)
        return found - math.log(2 * math.pi * s) / 2

    def _repeated(self, repeats: ndarray) -> tuple[ndarray, ndarray]:
        """The positions and log masses of these repeats."""
        positions = self.positions + repeats[:, None] * self.period
        log_masses = self.log_masses - repeats[:, None] * self.decay
        return positions.ravel(), log_masses.ravel()

    def _repeats(self, s: float) -> tuple[ndarray, ndarray]:
        """The repeats that count: on x's side of zero, from the first, and on the other side."""
        if not self.period:
            return np.zeros(1), np.zeros(1)
        width = SIGMAS * math.sqrt(s) + np.ptp(self.positions)
        count = math.ceil(width / self.period) + 1
        return np.arange(2.0 * count), np.arange(float(count))

    def _first_repeat(self, x: ndarray, s: Real, count: int) -> ndarray:
        """The first of the `count` repeats that lead up to the largest term at each x."""
        if not self.period:
            return np.zeros(1)
        largest = x - s * self.decay / self.period  # short of x, where decay and distance balance
        repeat = np.floor((largest - self.positions.mean()) / self.period)
        return np.maximum(repeat - count + 1, 0)

    def listed(self, limit: float) -> tuple[ndarray, ndarray]:
        """The positions from 0 up to `limit`, and their log masses."""
        count = 1
        if self.period:
            count += int(limit / self.period)
        positions, log_masses = self._repeated(np.arange(count))
        inside = positions <= limit
        return positions[inside], log_masses[inside]


def _log_sum_of_a_run(x: ndarray, s: float, positions: ndarray, log_masses: ndarray) -> ndarray:
    """log Σ mass·exp(−(x − position)²/2s), for rising x and rising positions.

    As x rises, atoms further right gain on those further left. So the first atom that counts
    anywhere does so at the first x, and the last one at the last x.
    """

    def exponents(points: ndarray, atoms: slice) -> ndarray:
        terms = points - positions[atoms, None]
        terms *= terms
        terms *= -0.5 / s
        terms += log_masses[atoms, None]
        return terms

    def counting(point: ndarray) -> ndarray:
        terms = exponents(point, slice(None))
        return np.flatnonzero(terms >= terms.max() + LOG_NEGLIGIBLE_SHARE)

    first = counting(x[:1])[0]
    last = counting(x[-1:])[-1]
    return log_sum_exp(exponents(x, slice(first, last + 1)))
