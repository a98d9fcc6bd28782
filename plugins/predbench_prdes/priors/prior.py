"""A prior: a spike at zero, and slabs."""

import math
from abc import ABC, abstractmethod
from functools import reduce

import numpy as np
from numpy import ndarray

from predbench import Invalid

from ..arrays import Real, at, equal_groups
from ..gaussian import SIGMAS, log_add, log_normal, scaled_exp
from ..returned_code import UNDERFLOW, UNDERFLOWS, evaluated

MASS_TOLERANCE = 1e-9
MASS_STEP = 0.5  # in x; over a marginal with unit noise, the sum is then exact to rounding
MASS_REACH = 1000.0  # the furthest x in that sum
TESTED_PACKAGE = __name__.rpartition(".")[0]  # its slabs need no check at each use
MOST_MASS = 1.01  # times what a slab declares
# A posterior mean comes from log mₛ at four points around x, this many standard deviations apart.
# Rounding and truncation then each add about 1e-10.
DIFFERENCE_STEP = 1e-3
FAR_STEP = 1e-5  # or this share of the distance from the slab, as the rounding of log mₛ grows
DIFFERENCE_PLACES = np.array([[-2.0], [-1.0], [1.0], [2.0]])
TO_VALUE = np.array([-1.0, 4.0, 4.0, -1.0]) / 6
TO_SLOPE = np.array([1.0, -8.0, 8.0, -1.0]) / 12


class Slab(ABC):
    """A part of a prior. Subclass it to define one by its marginal density.

    Attributes:
        mass: Its total mass.
        mass_at_zero: How much of that is an atom at 0.
        reach: Beyond this |θ| it holds no surprise, such as an atom or an edge.
        symmetric: Whether it is the same at θ and −θ.
        broadcasts: Whether `log_marginal` takes a vector of variances, one for each point. If not,
            it is called once for each distinct variance.
    """

    mass: float
    mass_at_zero: float = 0.0
    reach: float = 0.0
    symmetric: bool = True
    broadcasts: bool = False

    @abstractmethod
    def log_marginal(self, x: ndarray, s: Real) -> ndarray:
        """The log of this part convolved with N(0, s).

        Args:
            x: A vector of points. If the slab is symmetric, none is negative.
            s: The variance.
        """

    def posterior(self, x: ndarray, s: Real) -> tuple[ndarray, ndarray]:
        """At a vector of any x: the log marginal, and the mean of θ given x and this part.

        Unless a subclass knows better, it is Tweedie's formula, x + s (log mₛ)′(x).
        """
        logs, means = _by_differences(self, x, s, DIFFERENCE_STEP)
        distances = np.sqrt(np.abs(2 * logs))  # from the slab's mass, in standard deviations
        far = np.flatnonzero((FAR_STEP * distances > DIFFERENCE_STEP) & (distances < np.inf))
        if len(far):
            steps = FAR_STEP * distances[far]
            logs[far], means[far] = _by_differences(self, x[far], at(s, far), steps)
        return logs, means

    def scaled(self, factor: float) -> Slab:
        """This part of the law of `factor` × θ."""
        return _Scaled(self, factor)


def _by_differences(slab: Slab, x: ndarray, s: Real, sds: Real) -> tuple[ndarray, ndarray]:
    step = sds * np.sqrt(s)
    logs = _log_marginal(slab, x + step * DIFFERENCE_PLACES, s)
    with np.errstate(invalid="ignore"):
        means = x + s * (TO_SLOPE @ logs) / step
        present = np.isfinite(means)  # elsewhere this part has no mass to speak of
        return np.where(present, TO_VALUE @ logs, -np.inf), np.where(present, means, 0)


class _Scaled(Slab):
    def __init__(self, slab: Slab, factor: float) -> None:
        self.slab = slab
        self.factor = factor
        self.mass = slab.mass
        self.mass_at_zero = slab.mass_at_zero
        self.reach = slab.reach * factor
        self.symmetric = slab.symmetric
        self.broadcasts = slab.broadcasts

    def __repr__(self) -> str:
        return f"{self.factor:g} × {self.slab!r}"

    def log_marginal(self, x: ndarray, s: Real) -> ndarray:
        return self.slab.log_marginal(x / self.factor, s / self.factor**2) - math.log(self.factor)


def _log_marginal(slab: Slab, x: Real, s: Real) -> ndarray:
    """A slab's log marginal at any x and s that broadcast, whatever it takes itself."""
    if isinstance(s, ndarray):
        x, s = np.broadcast_arrays(x, s)
        s = s.ravel()
    points = np.asarray(x, float).ravel()
    if slab.symmetric:
        points = np.abs(points)
    if slab.broadcasts or not isinstance(s, ndarray):
        found = evaluated("a slab's log marginal", slab.log_marginal, points, s)
    else:
        found = np.empty(len(points))
        for places in equal_groups(s):
            found[places] = _log_marginal(slab, points[places], float(s[places[0]]))
    return found.reshape(np.shape(x))


def _require_declared_mass(slab: Slab) -> None:
    """A heavy tail may hold some of the mass far out, so only an excess shows a fault."""
    end = min(slab.reach, MASS_REACH) + SIGMAS
    found = MASS_STEP * np.exp(_log_marginal(slab, np.arange(-end, end, MASS_STEP), 1.0)).sum()
    if found > MOST_MASS * slab.mass:
        raise Invalid(
            f"a slab declares the mass {slab.mass:.3g}, but its marginal holds {found:.3g} or more;"
            " multiply it by its mass, and set `symmetric = False` if it is not"
        )


class Prior:
    """A prior on one mean. A method that returns one gets its Bayes predictive density.

    Args:
        spike: The mass at zero.
        *slabs: The other parts. All the masses must add up to 1.
    """

    def __init__(self, spike: float, *slabs: Slab) -> None:
        if not slabs or not all(isinstance(each, Slab) for each in slabs):
            raise Invalid("a prior needs one slab or more, such as Atoms")
        self.spike = spike
        self.slabs = slabs
        self.mass = spike + sum(each.mass for each in slabs)
        self.reach = max(each.reach for each in slabs)
        self.symmetric = all(each.symmetric for each in slabs)
        if not (spike >= 0 and abs(self.mass - 1) < MASS_TOLERANCE):
            raise Invalid(f"the prior has mass {self.mass:.10g}, not 1")
        if not math.isfinite(self.reach):
            raise Invalid(f"a slab's reach must be finite, not {self.reach}")
        for each in slabs:
            if not type(each).__module__.startswith(TESTED_PACKAGE):
                _require_declared_mass(each)

    def __repr__(self) -> str:
        return f"Prior({self.spike:.6g}, {', '.join(map(repr, self.slabs))})"

    @property
    def mass_at_zero(self) -> float:
        """The chance that θ = 0: the spike, and any atoms of the slabs there."""
        return self.spike + sum(each.mass_at_zero for each in self.slabs)

    def scaled(self, factor: float) -> Prior:
        """The law of `factor` × θ."""
        return type(self)(self.spike, *(each.scaled(factor) for each in self.slabs))

    def log_slabs(self, x: Real, s: Real) -> ndarray:
        """The log of all but the spike, convolved with N(0, s), at `x`."""
        return reduce(log_add, (_log_marginal(each, x, s) for each in self.slabs))

    def log_spike(self, x: Real, s: Real) -> Real:
        """The log of the spike, convolved with N(0, s), at `x`."""
        if not self.spike:
            return -math.inf
        return math.log(self.spike) + log_normal(x, 0, s)

    def log_marginal(self, x: Real, s: Real) -> ndarray:
        """log mₛ(x): the whole prior, convolved with N(0, s), at `x`."""
        return log_add(self.log_slabs(x, s), self.log_spike(x, s))

    def checked_log_marginal(self, x: Real, s: Real) -> ndarray:
        """The same at `x` and `s`, but `Invalid` if a slab underflows where it could count."""
        parts = [_log_marginal(each, x, s) for each in self.slabs]
        total = log_add(reduce(log_add, parts), self.log_spike(x, s))
        for slab, part in zip(self.slabs, parts, strict=True):
            if slab.mass and np.any((part == -np.inf) & (total < UNDERFLOW[1])):
                raise Invalid(UNDERFLOWS.format("a slab's log marginal"))
        return total

    def posterior_mean(self, x: ndarray, s: Real = 1.0) -> ndarray:
        """E(θ | x).

        Args:
            x: A vector of values, each from N(θ, s).
            s: Their variance, or a vector of them.
        """
        logs = np.empty((1 + len(self.slabs), len(x)))
        means = np.zeros_like(logs)
        logs[0] = self.log_spike(x, s)
        for row, slab in enumerate(self.slabs, 1):
            logs[row], means[row] = slab.posterior(x, s)
        shares, _ = scaled_exp(logs)
        return np.sum(shares * means, axis=0) / shares.sum(axis=0)

    def log_predictive(self, y: Real, x: Real, r: Real, s: Real = 1.0) -> ndarray:
        """The Bayes rule's log p(y | x), broadcasting.

        X and Y tell of θ only through (rX + Y)/(1 + r), which has the variance v = sr/(1 + r).

        Args:
            y: The future value, from N(θ, rs).
            x: The past value, from N(θ, s).
            r: The future's variance over the past's.
            s: The past's variance.
        """
        pooled = (r * x + y) / (1 + r)
        joint = self.log_marginal(pooled, s * r / (1 + r)) + log_normal(y, x, s * (1 + r))
        return joint - self.log_marginal(x, s)
