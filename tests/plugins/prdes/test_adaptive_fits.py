"""The adaptive methods' fits, against R's packages and against unbinned fits."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm

import predbench
from predbench_prdes import Vector, predictive
from predbench_prdes.learning.fitting import binning
from predbench_prdes.learning.fitting.grid import Grid
from predbench_prdes.learning.fitting.mixture import best_mixture, effective_components
from predbench_prdes.learning.fitting.table import Table

# From R's EbayesThresh, ebnm, ashr and mixsqp, and from a plain implementation without binning or
# tables. Each fit names its source, and the file states the tolerances.
REFERENCE = json.loads((Path(__file__).parent / "data/adaptive_fits.json").read_text("utf-8"))
FITS = [
    pytest.param(vector, fit, id=f"{name}-{fit['method']}-{number}")
    for name, vector in REFERENCE["vectors"].items()
    for number, fit in enumerate(vector["fits"])
    if fit.get("to_match", {}) is not None or fit["method"] == "npmle-raw"  # else not comparable
]
FITTED = [
    "laplace",
    "laplace-scale",
    "point-normal",
    "normal",
    "horseshoe",
    "ash",
    "npmle-raw",
    "npmle",
]
PARAMETERS = {
    "weight": lambda slab: slab.mass,
    "rate": lambda slab: slab.rate,
    "tau": lambda slab: slab.tau,
    "sd": lambda slab: np.sqrt(slab.variances.item()),
    "mean": lambda slab: slab.means.item(),
}


@pytest.mark.parametrize(("vector", "fit"), FITS)
def test_reference_fits(vector, fit):
    x, s = np.array(vector["x"]), np.array(vector["variance"])
    t, options = vector["r"] * s, fit.get("to_match", {})
    law = predictive(x, fit["method"], past_variance=s, future_variance=t, **(options or {}))
    if options is None:  # R used a coarser grid
        assert law.log_likelihood >= fit["log_likelihood"]
        return
    assert law.log_likelihood == pytest.approx(fit["log_likelihood"], abs=1e-4)
    np.testing.assert_allclose(law.mean[:12], fit["posterior_mean"], atol=1e-4, rtol=0)
    for name in PARAMETERS.keys() & fit.keys():
        assert PARAMETERS[name](law.prior.slabs[0]) == pytest.approx(fit[name], abs=1e-4)
    if "kl_loss" in fit:
        found = law.log_density(np.append(vector["y"], x[12:]))[:12]
        np.testing.assert_allclose(found, fit["log_predictive"], atol=1e-3, rtol=0)
        data = Vector(x, s, t, vector["theta"])
        laws = predbench.Registry().tasks["adaptive"].accept(law.prior, data, None)
        np.testing.assert_allclose(laws.kl_losses(data.theta)[:12], fit["kl_loss"], atol=1e-3)


@pytest.mark.parametrize("method", FITTED)
@pytest.mark.parametrize(("spread", "outlier"), [(0, 0), (0, 1e5), (1.5, 0)])
def test_binning_moves_no_mean_by_a_thousandth(method, spread, outlier, monkeypatch):
    rng = np.random.default_rng(0)
    s = np.exp(rng.uniform(-spread, spread, 3000)).round(1)
    x = np.sqrt(s) * rng.standard_normal(3000)
    x[:200] += 4 * rng.standard_normal(200)
    x[0] += outlier
    assert len(binning.binned(x, s).x) < 0.9 * len(x)
    quick = predictive(x, method, past_variance=s)
    monkeypatch.setattr(binning, "SHORT", len(x))
    exact = predictive(x, method, past_variance=s)
    assert np.max(np.abs(quick.mean - exact.mean) / np.sqrt(s)) < 1e-3


@pytest.mark.parametrize("method", ["npmle", "npmle-raw", "laplace-scale", "ash", "horseshoe"])
@pytest.mark.parametrize(
    "theta",
    [np.linspace(-1e6, 1e6, 50), np.append(np.zeros(99), 5e6), np.linspace(9e3, 1e4, 2000)],
    ids=["spread", "an outlier", "far from zero"],
)
def test_means_far_apart_are_left_near_their_values(method, theta):
    x = theta + np.random.default_rng(1).standard_normal(len(theta))
    assert np.abs(predictive(x, method).mean - theta).max() < 6


def test_a_table_in_blocks_is_small_and_gives_the_whole_tables_fit():
    rng = np.random.default_rng(0)
    s = np.exp(rng.uniform(-2, 2, 6000))
    x = rng.normal(rng.choice(np.arange(-36, 37, 9), len(s)), np.sqrt(s))
    means, variances = Grid.spanning(x).components(width=0)
    table = Table.of_normals(binning.Points(x, s, np.ones(len(x))), means, variances)
    weights, log_likelihood = best_mixture(table)

    whole = norm.pdf(x, means[:, None], np.sqrt(s + variances[:, None]))
    assert sum(block.scaled.size for block in table.blocks) < 0.9 * whole.size
    marginals = weights @ whole
    assert log_likelihood == pytest.approx(np.log(marginals).sum(), abs=1e-8)
    assert (whole / marginals).sum(axis=1).max() - len(x) < 2e-5  # so no weights do better
    chances = (weights[:, None] * whole / marginals)[weights > 0]
    clusters = np.sum(np.sum(chances**2, axis=1) / chances.sum(axis=1))
    assert effective_components(table, weights) == pytest.approx(clusters, rel=1e-9)


def test_a_prde_is_told_the_weight_of_laplace_up_to_a_half():
    x = np.random.default_rng(2).standard_normal(200)
    for signals in (10, 190):
        x[:signals] += 5
        eta = min(1 - predictive(x, "laplace").prior.spike, 0.5)
        assert (eta == 0.5) == (signals == 190)
        expected = predictive(x, "clustered", eta=eta, size=3).mean
        for name in ("clustered", "clustered-eb"):
            np.testing.assert_allclose(predictive(x, name, size=3).mean, expected, atol=1e-9)


@pytest.mark.parametrize("method", ["npmle", "npmle-raw"])
@pytest.mark.parametrize(("centre", "sd"), [(0, 0.02), (3.1, 0.05)])
@pytest.mark.parametrize("n", [1000, 10_000])
def test_values_far_more_precise_than_the_median_are_covered(method, centre, sd, n):
    rng = np.random.default_rng(0)
    is_precise = np.arange(n) < 0.3 * n
    se = np.where(is_precise, 0.01, 1.0)
    x, y = rng.normal(rng.normal(centre, sd, n), se, (2, n))
    law = predictive(x, method, past_variance=se**2, future_variance=se**2)
    low, high = law.quantile([0.025, 0.975])
    assert np.mean(((low < y) & (y < high))[is_precise]) == pytest.approx(0.95, abs=0.04)


@pytest.mark.parametrize("method", ["npmle", "npmle-raw"])
@pytest.mark.parametrize("centre", [0, 100])
def test_a_few_signals_among_many_precise_values_are_found(method, centre):
    """Ten lie 6 of their standard errors from the rest, and one lies 1000 away."""
    se = np.where(np.arange(30_000) < 10_000, 0.001, 1.0)
    theta = np.full(len(se), float(centre))
    theta[:11] += np.append(np.full(10, 0.006), -1)
    x = np.random.default_rng(0).normal(theta, se)
    law = predictive(x, method, past_variance=se**2, future_variance=se**2)
    assert np.abs(law.mean - theta)[:11].max() < 0.003


def test_no_precise_value_is_pulled_far_by_the_raw_fit():
    rng = np.random.default_rng(0)
    se = np.where(np.arange(20_000) < 8000, 0.02, 1.0)
    x = rng.normal(3 * rng.standard_t(3, len(se)), se)
    law = predictive(x, "npmle-raw", past_variance=se**2, future_variance=se**2)
    assert np.abs((law.mean - x) / se).max() < 4


def test_a_bounded_slabs_mean_at_a_far_outlier():
    """It is the edge less about 1/x."""
    prior = predbench.find_method("prde", "sus")(0.05, 1.0)
    x = np.array([1e3, 1e5, 1e6, -1e6])
    expected = np.sign(x) * prior.reach - 1 / x
    np.testing.assert_allclose(prior.posterior_mean(x), expected, atol=1e-4)


def test_widely_spread_means_are_not_pulled_onto_atoms():
    rng = np.random.default_rng(0)
    theta = rng.normal(0, 30, 300)
    law = predictive(rng.normal(theta), future_variance=0.01)
    low, high = law.quantile([0.025, 0.975])
    y = rng.normal(theta, 0.1)
    assert np.mean((low < y) & (y < high)) > 0.9


@pytest.mark.parametrize("method", ["npmle", "npmle-raw"])
@pytest.mark.parametrize("far", [[60], [200], [1e6], [-300, 100, 200]])
@pytest.mark.parametrize("unequal", [False, True])
def test_far_clusters_are_shrunk_like_near_ones(method, far, unequal):
    rng = np.random.default_rng(0)
    theta = np.append(np.zeros(1000), np.repeat(far, 200))
    variance = np.exp(unequal * rng.uniform(-1, 1, len(theta)))
    x = rng.normal(theta, np.sqrt(variance))
    errors = predictive(x, method, past_variance=variance).mean - theta
    assert np.mean(errors[1000:] ** 2) < 0.2  # without shrinkage, it is 1 or more
