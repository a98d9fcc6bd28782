"""Quantile regression at the level τ: the check loss, (y − η)(τ − [y < η]).

With the constant −log τ(1 − τ), it is minus the log of the asymmetric Laplace density. Nobody takes
that for the law of y, so α has the units of 1/y.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

import predbench

from ..compiling import compiled
from ..quantiles import special
from .convex.losses import NotConverged
from .convex.minimiser import least_loss
from .convex.model import ConvexModel
from .convex.tilting import Cavities, Moments
from .fits import Rows

FAR = 8.0  # sds from the kink, beyond which only one side of it counts
SERIES_FROM = 25.0  # where Mills's ratio is taken from its continued fraction
WILD = 30.0  # times the losses' upper decile; a loss counts as no more than that in their mean
ALL_BUT_EXACT = 1e-10  # a decile below this share of the largest loss is that of tied responses
EXACT = 1e-12  # a mean loss below this share of the responses' size is rounding


@dataclass(frozen=True)
class Quantile(ConvexModel):
    name = "quantile"
    is_location = True
    is_smooth = False
    level: float

    def varying(self, eta: ndarray, y: ndarray) -> ndarray:
        return (y - eta) * (self.level - (y < eta))

    def constant(self, y: ndarray) -> float:
        return -math.log(self.level * (1 - self.level))

    def bends(self, y: ndarray) -> list[ndarray]:
        return [y]

    def tilted(self, cavities: Cavities) -> Moments:
        return Moments(*_two_truncated_normals(cavities, self.level))

    def expected(self, mean: ndarray, variance: ndarray, y: ndarray) -> ndarray:
        sd = np.sqrt(np.maximum(variance, 1e-200))
        z = (y - mean) / sd
        density = np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
        return (y - mean) * (self.level - special().ndtr(-z)) + sd * density

    def natural_alpha(self, eta: ndarray, y: ndarray) -> float:
        """That of the best-fitting asymmetric Laplace law."""
        mean_loss = _tamed_mean(self.varying(eta, y))
        return 1 / mean_loss if mean_loss > EXACT * np.abs(y).max() else 1.0

    def exact_minimiser(self, X: ndarray, y: ndarray, weights: ndarray) -> ndarray:
        """The multipliers of the dual linear program: maximise y'a, with X'a = 0 and a in a box."""
        with predbench.untimed():
            from scipy.optimize import linprog

        lengths = np.linalg.norm(X, axis=0)
        size = float(np.abs(y).mean()) or 1.0
        box = np.outer(weights, (self.level - 1, self.level))
        dual = linprog(-y / size, A_eq=(X / lengths).T, b_eq=np.zeros(len(lengths)), bounds=box)
        if not dual.success:
            raise NotConverged(f"the quantile's linear program failed: {dual.message}")
        return -dual.eqlin.marginals * size / lengths

    def centre(self, y: ndarray, offset: ndarray | None) -> float:
        return float(np.quantile(y if offset is None else y - offset, self.level))

    def spread(self, y: ndarray, offset: ndarray | None, centre: float) -> float:
        rest = y - centre if offset is None else y - offset - centre
        return math.sqrt(np.mean(rest**2))

    def noise_sd(self, rows: Rows, centre: float) -> float:
        V, coordinates = least_loss(self, rows)
        mean_loss = _tamed_mean(self.varying(rows.X @ V @ coordinates, rows.y))
        if mean_loss <= EXACT * (np.abs(rows.y).max() + abs(centre)):
            raise predbench.InputError(
                "the model fits the response exactly, so nothing gives the loss a scale;"
                " give a prior (prior_variance, or --prior-variance)"
            )
        return mean_loss

    def title(self, noise_sd: float) -> str:
        unit = (
            "" if noise_sd == 1 else f", with the check loss in units of its mean, {noise_sd:.4g}"
        )
        return f"the {self.level:g} quantile{unit}"


def _tamed_mean(losses: ndarray) -> float:
    """One gross response, which does not move a quantile, must not set its unit either."""
    decile = float(np.quantile(losses, 0.9, method="higher"))
    is_scale = decile > ALL_BUT_EXACT * losses.max()
    return float(np.minimum(losses, WILD * decile if is_scale else np.inf).mean())


@compiled
def _two_truncated_normals(cavities: Cavities, level: float) -> ndarray:
    """On each side of the kink the loss is linear, so it only shifts the normal law."""
    moments = np.empty((3, len(cavities.y)))
    for i in range(len(cavities.y)):
        variance = cavities.variance[i]
        sd = math.sqrt(variance)
        z = (cavities.y[i] - cavities.mean[i]) / sd
        pull_up = cavities.power[i] * level * sd
        pull_down = cavities.power[i] * (1 - level) * sd
        if z - pull_up > FAR or z + pull_down < -FAR:
            pull = pull_up if z > 0 else -pull_down
            moments[0, i] = pull * (pull / 2 - z)
            moments[1, i] = cavities.mean[i] + pull * sd
            moments[2, i] = variance
            continue
        mass_below, depth, spread_below = _side(pull_up - z)
        mass_above, height, spread_above = _side(pull_down + z)
        mass = mass_below + mass_above
        below = mass_below / mass
        above = mass_above / mass
        spread = below * spread_below + above * spread_above + below * above * (depth + height) ** 2
        moments[0, i] = math.log(mass / math.sqrt(2 * math.pi)) - z * z / 2
        moments[1, i] = cavities.y[i] + sd * (above * height - below * depth)
        moments[2, i] = variance * spread
    return moments


@compiled
def _side(a: float) -> tuple[float, float, float]:
    """The mass, mean and variance of exp(−d²/2 − ad) on d > 0."""
    if a < SERIES_FROM:
        mass = math.sqrt(math.pi / 2) * math.exp(a * a / 2) * math.erfc(a / math.sqrt(2))
        mean = 1 / mass - a
        return mass, mean, 1 - mean / mass
    rest = 2 / (a + 3 / (a + 4 / (a + 5 / (a + 6 / a))))
    mean = 1 / (a + rest)
    return 1 / (a + mean), mean, mean * (rest - mean)
