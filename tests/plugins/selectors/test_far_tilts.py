"""Tilted laws far from the usual, as a vague prior on raw covariates or an outlier gives them."""

import numpy as np
import pytest
from scipy.optimize import brentq

import predbench
from predbench_selectors.models.convex.tilting import Cavities

LOSSES = {
    "poisson": lambda eta, y: np.exp(np.minimum(eta, 600)) - y * eta,
    "logistic": lambda eta, y: np.logaddexp(0, (1 - 2 * y) * eta),
}
# The mean, the sd, y and the power.
HARD = {
    "poisson": [(300, 1000, 0, 1e-6), (800, 1, 2, 1), (583, 393, 1, 56), (-6e3, 1e4, 0, 1e-7)],
    "logistic": [(69_100, 10_500, 0, 1), (355, 14.9, 0, 1), (-35, 0.749, 1, 193)],
}
NODES, WEIGHTS = np.polynomial.legendre.leggauss(12)


def by_many_panels(loss, mean, sd, y, power):
    """Between the points at which the integrand is 45 nats below its peak."""

    def log_density(eta):
        return -((eta - mean) ** 2) / (2 * sd**2) - power * loss(eta, y)

    grid = np.linspace(-1e12, 1e12 if loss is LOSSES["logistic"] else 600, 101)
    for _ in range(14):
        best = log_density(grid).argmax()
        peak = grid[best]
        grid = np.linspace(grid[max(best - 1, 0)], grid[min(best + 1, 100)], 101)
    top = log_density(peak)
    low, high = (
        brentq(lambda eta: log_density(eta) - top + 45, peak, peak + side * sd, maxiter=2000)
        for side in (-30, 30)
    )
    sides = np.linspace([low, peak], [peak, high], 100).ravel()
    edges = np.union1d(sides, np.clip(np.arange(-40, 60, 0.5), low, high))
    lengths = np.diff(edges)[:, None]
    eta = edges[:-1, None] + lengths * (NODES + 1) / 2
    masses = lengths * WEIGHTS / 2 * np.exp(log_density(eta) - top)
    centre = np.average(eta, weights=masses)
    variance = np.average((eta - centre) ** 2, weights=masses)
    return top + np.log(masses.sum() / (sd * np.sqrt(2 * np.pi))), centre, variance


def drawn(name, rng):
    sd = 10 ** rng.uniform(-1, 5)
    mean = rng.choice([-1, 1]) * 10 ** rng.uniform(-1, 3) * max(1, sd / 200)
    y = rng.choice([0, 1] if name == "logistic" else [0, 0, 1, 7, 300])
    return mean, sd, y, rng.choice([1, 10 ** rng.uniform(-9, 3)])


@pytest.mark.parametrize("name", LOSSES)
def test_moments_against_many_panels(name):
    model = predbench.find_model("selector", name)
    rng = np.random.default_rng(0)
    for case in [*HARD[name], *(drawn(name, rng) for _ in range(200))]:
        mean, sd, y, power = case
        found = model.tilted(Cavities.unguessed(np.array([mean]), sd**2, y, power))
        log_mass, centre, variance = by_many_panels(LOSSES[name], *case)
        assert found.log_mass.item() == pytest.approx(log_mass, abs=3e-4), case
        assert found.mean.item() == pytest.approx(centre, abs=3e-4 * variance**0.5), case
        assert found.variance.item() == pytest.approx(variance, rel=3e-4), case
