import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

import predbench
import slow_risk
from predbench_prdes import (
    Atoms,
    Density,
    Normals,
    Prior,
    Setting,
    log_density,
    lower_bound,
    prde,
    risk,
)
from predbench_prdes.integration.outputs import as_rule
from predbench_prdes.metrics import Fit, bayes_risk, l0_risk
from predbench_prdes.minimax import levelling
from predbench_prdes.processes import sparse_means

# Computed independently from the marginals' formula, and checked by direct integration.
DATA = Path(__file__).parent / "data"
METHODS = predbench.Registry().methods("prde").values()
PRIORS = [each for each in METHODS if isinstance(each(0.01, 1.0), Prior)]
etas = st.floats(-12, math.log10(0.2)).map(lambda power: 10**power)
ratios = st.floats(math.log10(0.02), 1).map(lambda power: 10**power)
thetas = st.just(0.0) | st.floats(0, 12) | st.floats(1e-6, 0.02) | st.floats(12, 3000)
SLAB = 5 * Setting(0.05, 0.5).lambda_f


def fit(method, eta, r, **data):
    problem = sparse_means(eta, r, **data)
    return Fit(as_rule(predbench.find_method("prde", method)(eta, r), problem.setting), problem)


def rule(log_p):
    return prde("custom")(lambda eta, r: log_p)


def test_reference_points():
    for (eta, r, method), rows in pd.read_csv(DATA / "prde_risks.csv").groupby(
        ["eta", "r", "method"]
    ):
        np.testing.assert_allclose(risk(method, rows.theta, eta=eta, r=r), rows.risk, rtol=1e-8)


def test_reference_table():
    expected = pd.read_csv(DATA / "prde_metrics.csv").set_index(["eta", "r", "method"])
    table = predbench.run("sparse-table", methods=list(expected.index.levels[2])).table
    found = table.pivot(index=["eta", "r", "method"], columns="metric", values="value").loc[
        expected.index
    ]
    assert len(found) == 84
    for name in ("origin_risk", "peak_risk", "l0_risk"):
        np.testing.assert_allclose(found[name], expected[name], rtol=1e-7)
    np.testing.assert_allclose(found.peak_ratio, expected.peak_ratio, atol=5.1e-7)  # six decimals
    np.testing.assert_allclose(found.peak_theta, expected.peak_theta, atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["e-grid", "p-grid", "bi-grid", "clustered"])
@settings(max_examples=15)
@given(etas, ratios, thetas)
def test_grid_priors_against_the_plain_sum(name, eta, r, theta):
    value, error = risk(name, theta, eta=eta, r=r, return_error=True)
    assert value == pytest.approx(slow_risk.bayes_rule_risk(name, theta, eta, r), rel=1e-7, abs=0)
    assert error < 1e-6 * value


@pytest.mark.parametrize("name", ["plugin", "plugin-narrow"])
@given(etas, ratios, thetas)
@pytest.mark.slow
def test_thresholding_against_its_closed_form(name, eta, r, theta):
    expected = slow_risk.threshold_risk(theta, eta, r, r + (name == "plugin"))
    assert risk(name, theta, eta=eta, r=r) == pytest.approx(expected, rel=1e-7, abs=0)


@pytest.mark.parametrize("method", PRIORS, ids=repr)
@pytest.mark.parametrize(("eta", "r"), [(1e-12, 0.05), (0.2, 10)])
def test_the_tiny_risk_at_zero_from_the_density_alone(method, eta, r):
    """A heavy tail's mass beyond the grid is known only to rounding, and the error says so."""
    prior = method(eta, r)
    value, error = risk(
        rule(lambda y, x: prior.log_predictive(y, x, r)), 0, eta, r, return_error=True
    )
    assert value == pytest.approx(risk(method, 0, eta, r), rel=1e-6, abs=0)
    assert error < 1e-5 * value


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS, ids=repr)
def test_conformance(method):
    """It includes mass 1, even and non-negative risk, the prior's shortcut, and the lower bound."""
    predbench.check(method, examples=20)


@pytest.mark.parametrize("method", PRIORS, ids=repr)
@settings(max_examples=5)
@given(etas, ratios)
def test_priors_have_mass_one(method, eta, r):
    prior, u = method(eta, r), np.linspace(0, 45, 20_001)
    slabs = 2 * integrate.trapezoid(np.exp(prior.log_slabs(np.sinh(u), 1.0)) * np.cosh(u), u)
    assert slabs == pytest.approx(sum(each.mass for each in prior.slabs), rel=1e-7)
    assert prior.spike + slabs == pytest.approx(1, abs=1e-9)


@given(etas, st.floats((math.sqrt(5) - 1) / 4, 10), thetas)
def test_bi_grid_is_p_grid_for_large_r(eta, r, theta):
    assert risk("bi-grid", theta, eta, r) == pytest.approx(
        risk("p-grid", theta, eta, r), rel=1e-8, abs=0
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "slab"),
    [
        ("sus", lambda t: 0.05 * stats.uniform.pdf(t, -SLAB, 2 * SLAB)),
        ("spike-laplace", lambda t: 0.05 * stats.laplace.pdf(t, scale=2)),
        (
            "horseshoe",
            lambda t: integrate.quad(
                lambda u: stats.norm.pdf(t, 0, 0.05 * math.exp(u)) / math.cosh(u) / math.pi,
                -30,
                30,
                points=[math.log(abs(t) / 0.05)],
            )[0],
        ),
    ],
)
def test_continuous_priors_against_bayes_theorem(name, slab):
    eta, r, y, x = 0.05, 0.5, 2.9, 2.2
    u, weights = np.polynomial.legendre.leggauss(60)
    t = np.concatenate(
        [-SLAB * ((u + 1) / 2) ** 4, (SLAB if name == "sus" else 10) * ((u + 1) / 2) ** 4]
    )
    mass = np.tile(weights * 4 / (u + 1), 2) * np.abs(t) * [slab(each) for each in t]
    t, mass = np.append(t, 0), np.append(mass, 0 if name == "horseshoe" else 1 - eta)
    posterior = mass * stats.norm.pdf(x - t)
    expected = math.log(posterior @ stats.norm.pdf(y, t, math.sqrt(r)) / posterior.sum())
    assert log_density(name, y, x, eta=eta, r=r) == pytest.approx(expected, abs=1e-6)


def _student(y, x):
    return -3 * np.log1p((y - 0.8 * x) ** 2 / 5) + math.log(8 / (3 * math.pi * math.sqrt(5)))


def _normal(y, mean, variance=1.3):
    return -((y - mean) ** 2) / (2 * variance) - np.log(2 * np.pi * variance) / 2


@pytest.mark.parametrize(
    ("log_p", "cuts", "tolerance"),
    [
        (_student, [], 1e-8),
        (lambda y, x: _normal(y, np.sign(x) * np.maximum(np.abs(x) - 1.1, 0)), [-1.1, 1.1], 1e-7),
        (lambda y, x: _normal(y, x * (x > 1.7)), [1.7], 1e-7),
        (lambda y, x: -np.abs(y - x) - math.log(2), [], 1e-6),
    ],
    ids=["heavy tails", "a kink in x", "an undeclared jump", "a kink in y"],
)
@pytest.mark.parametrize("theta", [0, -1.5, 2.4])
def test_awkward_densities_against_nested_quadrature(log_p, cuts, tolerance, theta):
    value, error = risk(rule(log_p), theta, eta=0.01, r=0.5, return_error=True)
    expected = slow_risk.nested_risk(log_p, theta, 0.5, cuts)
    assert value == pytest.approx(expected, rel=tolerance)
    assert abs(value - expected) < error + 1e-8


@pytest.mark.parametrize("method", METHODS, ids=repr)
@settings(max_examples=3)
@given(etas, ratios)
def test_no_theta_on_a_fine_grid_beats_the_peak(method, eta, r):
    peak = fit(method, eta, r, theta_max_lambda_f=5).peak
    risks = risk(method, np.linspace(0, 5 * Setting(eta, r).lambda_f, 1500), eta, r)
    assert risks.max() - 1e-8 * peak.risk <= peak.risk <= risks.max() * (1 + 1e-4)
    assert risk(method, peak.theta, eta, r) == pytest.approx(peak.risk, rel=1e-7)


@pytest.mark.parametrize("method", METHODS, ids=repr)
@pytest.mark.parametrize(("eta", "r"), [(0.2, 10), (1e-12, 0.02), (0.01, 0.5)])
def test_only_sus_is_unbounded(method, eta, r):
    assert (fit(method, eta, r).peak.risk == math.inf) == (method.name == "sus")


@pytest.mark.parametrize(
    "output",
    [
        lambda y, x: _normal(y, 0.999 * x),
        lambda y, x: _normal(y, x, 2 + np.abs(x)),  # grows only as log θ
        lambda y, x: _normal(y, np.maximum(x, -50)),  # on one side, and far out
        Prior(0.99, Atoms(np.arange(1, 101), math.log(0.01 / 200))),
        lambda y, x: np.where(np.abs(y - x) < 3, -math.log(6), -np.inf),
    ],
)
def test_unbounded_risks_are_infinite(output):
    assert fit(rule(output), 0.01, 1).peak.risk == math.inf


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (lambda y, x: _normal(y, x) + math.log(1.2), "integrates to 1.2"),
        (lambda y, x: _normal(y, x) + 0.1 * (x > 12), "integrates to 1.105"),
        (lambda y, x: np.where(x > 5, np.nan, _normal(y, x)), "is nan"),
        (lambda y, x: np.log(stats.norm.pdf(y, x * (abs(x) > 3), 0.3)), "compute it in logs"),
        (lambda y, x: np.zeros(3), "broadcast"),
        (0.5, "must return"),
    ],
)
def test_invalid_rules(output, message):
    with pytest.raises(predbench.Invalid, match=message):
        _ = fit(rule(output), 0.01, 1).peak


def test_a_slight_excess_of_mass_buys_nothing():
    """Divided by η = 1e-10, an excess of 1e-7 would otherwise take 1000 off l0_risk."""
    honest = predbench.find_method("prde", "plugin")(1e-10, 1.0)
    inflated = Density(lambda y, x: honest.log_density(y, x) + 1e-7, honest.jumps)
    assert risk(rule(inflated), 0, 1e-10, 1) == pytest.approx(risk("plugin", 0, 1e-10, 1), rel=1e-3)


def test_a_prior_must_have_mass_one():
    with pytest.raises(predbench.Invalid, match=r"mass 1\.1"):
        Prior(0.9, Atoms(1, math.log(0.1)))


def test_figure_2():
    found = fit("clustered", 0.001, 0.225)
    np.testing.assert_allclose(
        found.rule.prior.slabs[0].positions, [1.59297, 3.02664, 3.71692], atol=1e-5
    )
    assert (found.peak.risk, found.peak.theta) == pytest.approx((5.76043, 2.1544), abs=1e-4)


@pytest.mark.parametrize(
    ("r", "ratios"), [(0.1, [0.677, 0.611, 0.596]), (0.25, [0.481, 0.430, 0.419])]
)
def test_theorem_1_2(r, ratios):
    """These independent values leave out the spike's part of the Bayes risk."""
    for eta, expected in zip([1e-10, 1e-50, 1e-300], ratios, strict=True):
        found = fit("clustered", eta, r)
        slabs = bayes_risk(found, found.problem).value - found.rule.origin_risk.value / eta
        assert slabs / Setting(eta, r).asymptotic_risk == pytest.approx(expected, abs=5e-4)


def test_bayes_risk_is_the_average_of_the_risk():
    positions, log_masses = slow_risk.atoms("bi-grid", 0.1, 0.2, 60)
    risks = risk("bi-grid", [0, *positions[:100]], 0.1, 0.2)
    found = fit("bi-grid", 0.1, 0.2)
    expected = (0.9 * risks[0] + 2 * np.exp(log_masses[:100]) @ risks[1:]) / 0.1
    assert bayes_risk(found, found.problem).value == pytest.approx(expected, rel=1e-9)


@pytest.mark.slow
@given(etas, ratios)
def test_least_favourable_meets_the_lower_bound(eta, r):
    found = fit("least-favourable", eta, r)
    assert 1 <= l0_risk(found, found.problem).value / lower_bound(eta, r) < 1.005


@pytest.mark.slow
def test_the_minimax_table():
    board = (
        predbench.run("sparse-minimax").leaderboard().set_index(["method", "eta", "r"]).sort_index()
    )
    assert (board["mean"] >= board.reference_value).all()
    assert np.isinf(board.loc["sus", "mean"]).all()
    best = board.loc["least-favourable"]
    assert len(best) == 12
    assert (best["mean"] < 1.005 * best.reference_value).all()
    papers = ["plugin", "thresholded", "e-grid", "p-grid", "bi-grid", "sus", "clustered"]
    assert best.loc[(0.01, 0.1), "mean"] < 0.92 * board.loc[(papers, 0.01, 0.1), "mean"].min()


def test_a_narrow_range_of_theta_has_its_own_bound():
    for multiple in (0.05, 0.5, 1.5):
        fits = [fit(method, 0.01, 0.5, theta_max_lambda_f=multiple) for method in METHODS]
        bound = fits[0].problem.lower_bound.value
        assert 0 < bound <= min(l0_risk(each, each.problem).value for each in fits)


def test_whole_vectors_and_a_wrong_sparsity(write):
    text = """
        task = "prde"
        metrics = ["vector_risk", "l0_risk"]
        [data]
        process = "sparse-vector"
        n = 400
        signals = 4
        r = 0.5
        pattern = "linear"
        size_lambda_e = 2
        told_eta_factor = 0.1
    """
    (case,) = predbench.run(write("v.toml", text), methods="p-grid").scenarios["v"].cases
    vector = np.append(
        2 * math.sqrt(2 * math.log(100)) * np.array([1, 0.75, 0.5, 0.25]), np.zeros(396)
    )
    assert case.of("p-grid", "vector_risk") == pytest.approx(
        risk("p-grid", vector, 0.001, 0.5).sum() / 4
    )
    told = fit("p-grid", 0.001, 0.5)
    assert case.of("p-grid", "l0_risk") == pytest.approx(
        told.peak.risk + 99 * told.rule.origin_risk.value
    )


def test_shapes_and_bad_arguments():
    assert isinstance(risk("uniform", 1, 0.1, 1), float)
    assert risk("plugin", np.ones((2, 3)), 0.1, 1).shape == (2, 3)
    assert risk("clustered", [], 0.1, 1).shape == (0,)
    assert log_density("thresholded", np.zeros((3, 1)), [0, 9], 0.1, 1).shape == (3, 2)
    assert isinstance(log_density("thresholded", 0, 1, 0.1, 1), float)
    for arguments in (
        {"eta": 1.5},
        {"r": 0},
        {"theta": np.nan},
        {"method": "clusterd"},
        {"size": 0},
    ):
        with pytest.raises(predbench.InputError):
            risk(**{"method": "clustered", "theta": 1, "eta": 0.1, "r": 1} | arguments)


@given(etas, ratios, st.just(0.0) | st.floats(1e-6, 12))
@settings(max_examples=10)
def test_the_thresholded_shortcut_against_its_density(eta, r, theta):
    density = predbench.find_method("prde", "thresholded")(eta, r)
    plain = Density(lambda y, x: density.log_density(y, x), density.jumps)
    expected = risk(rule(plain), theta, eta, r)
    assert risk("thresholded", theta, eta, r) == pytest.approx(expected, rel=1e-7, abs=0)


@pytest.mark.parametrize(("period", "decay"), [(0, 0), (2.5, 3.0)])
@pytest.mark.parametrize("s", [1.0, 1e-3])
def test_many_atoms_against_the_plain_sum(period, decay, s):
    rng = np.random.default_rng(0)
    atoms = Atoms(rng.uniform(0, 3, 200), rng.uniform(-300, -6, 200), period, decay)
    x = rng.uniform(0, 30, 400)
    positions, log_masses = atoms.listed(60)
    terms = np.tile(log_masses, 2) + stats.norm.logpdf(
        x[:, None], np.append(positions, -positions), math.sqrt(s)
    )
    np.testing.assert_allclose(atoms.log_marginal(x, s), special.logsumexp(terms, axis=1), 1e-12)


@pytest.mark.parametrize("spread", [1, 30])  # of the log masses, which makes the marginal rough
def test_many_atoms_at_dense_points_against_the_plain_sum(spread):
    rng = np.random.default_rng(0)
    positions = rng.uniform(0, 3, 200)
    log_masses = -6 - spread * rng.random(200)
    x = rng.uniform(0, 4, 30_000)
    terms = np.tile(log_masses, 2) + stats.norm.logpdf(
        x[::10, None], np.append(positions, -positions), 0.05
    )
    found = Atoms(positions, log_masses).log_marginal(x, 0.05**2)
    np.testing.assert_allclose(found[::10], special.logsumexp(terms, axis=1), rtol=0, atol=1e-9)


def test_the_banded_newton_step_against_the_whole_system(monkeypatch):
    quick = lower_bound(1e-6, 0.0015)
    monkeypatch.setattr(levelling, "MAX_DENSE", 10_000)
    monkeypatch.setattr(levelling, "_solve_banded", None)
    assert quick == pytest.approx(lower_bound(1e-6, 0.0015), rel=1e-10)


@pytest.mark.slow
@pytest.mark.parametrize(("eta", "r"), [(1e-300, 0.02), (1e-300, 1000), (1e-10, 0.001)])
def test_at_the_limits_the_bounds_still_nearly_meet(eta, r):
    best, thresholded = fit("least-favourable", eta, r), fit("thresholded", eta, r)
    bound = lower_bound(eta, r)
    assert bound <= l0_risk(best, best.problem).value < 1.003 * bound
    assert bound < l0_risk(thresholded, best.problem).value < 4 * bound


@pytest.mark.slow
def test_an_asymmetric_prior_is_searched_on_both_sides():
    prior = Prior(0.99, Normals(0.01, 2, 1))
    found = fit(rule(prior), 0.01, 1, theta_max_lambda_f=3)
    theta = -found.peak.theta  # on the side without the slab
    expected = slow_risk.nested_risk(lambda y, x: prior.log_predictive(y, x, 1.0), theta, 1)
    assert found.peak.risk == pytest.approx(expected, rel=1e-7)
