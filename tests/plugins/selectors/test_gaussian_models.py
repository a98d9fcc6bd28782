"""The Gaussian models' shortcuts against the plain refits of `Fits`, and the unknown variance."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import predbench
from predbench_selectors import (
    Fits,
    TemperedRegressor,
    criterion,
    elementary,
    expected_loss,
    log_score,
    plug_in_log_score,
    point_loss,
    select,
)
from predbench_selectors.conformance import FLAWS, Design
from predbench_selectors.models.resampling import resample_counts
from predbench_selectors.spectrum import Spectrum

UNKNOWN = {"model": "unknown-variance", "noise_variance": 1, "prior_variance": 1}
MODELS = ["known-variance", "unknown-variance", {"kind": "unknown-variance", "a0": 1.1, "b0": 7}]
ALPHAS = np.array([0, 1e-3, 0.4, 30, 1e5])
# Real refits with SciPy's densities, for the unknown variance; quadrature for the other models.
CASES = json.loads((Path(__file__).parent / "data" / "model_criteria.json").read_text())
REFERENCE = [
    (case["X"], case["y"], values)
    for case in CASES
    for model in case["models"]
    if model["model"] == "unknown-variance"
    for values in model["values"]
]


def fits_of(model, n=14, p=3, flaw="none"):
    design = Design(n, p, 1.0, flaw, predbench.find_model("selector", model))
    return design(np.random.default_rng(0)).fits


def standardised_square(prediction, y):
    return (y - prediction.mean) ** 2 / (1 + prediction.variance)


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS, ids=str)
@pytest.mark.parametrize(
    "score", [log_score, point_loss, plug_in_log_score, expected_loss, standardised_square]
)
@pytest.mark.parametrize("shape", [(14, 3, "none"), (14, 3, "level seen once"), (4, 6, "none")])
def test_shortcuts_equal_plain_refits(model, score, shape):
    fits = fits_of(model, *shape)
    for name in ("leave_one_out", "sequential"):
        expected = getattr(Fits, name)(fits, score)(ALPHAS)
        np.testing.assert_allclose(getattr(fits, name)(score)(ALPHAS), expected, 1e-8, err_msg=name)


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS, ids=str)
def test_the_mean_field_shortcut_equals_plain_refits(model):
    fits = fits_of(model).mean_field()
    expected = Fits.leave_one_out(fits, log_score)(ALPHAS)
    np.testing.assert_allclose(fits.leave_one_out(log_score)(ALPHAS), expected, 1e-9)


@pytest.mark.parametrize(
    "folds",
    [
        [slice(40, None)],
        [slice(None)],
        [np.array([3, 1, 50])],
        [slice(0, 20), slice(20, 60)],
        [slice(0, 20), np.array([25, 30])],
        [slice(0, 30), slice(20, 60)],
    ],
)
def test_any_folds(folds):
    fits = fits_of("known-variance", n=60)
    expected = Fits.held_out(fits, point_loss, folds)(ALPHAS)
    np.testing.assert_allclose(fits.held_out(point_loss, folds)(ALPHAS), expected, 1e-10)


@pytest.mark.parametrize("model", MODELS, ids=str)
@pytest.mark.parametrize("flaw", FLAWS)
def test_the_bootstrap_and_the_information_equal_the_plain_ones(model, flaw):
    fits = fits_of(model, 25, 5, flaw)
    fast = fits.bootstrap(20, np.random.default_rng(1)).distances(ALPHAS)
    plain = Fits.bootstrap(fits, 20, np.random.default_rng(1)).distances(ALPHAS)
    np.testing.assert_allclose(fast, plain, 1e-6)
    for one, other in zip(fits.information(), Fits.information(fits), strict=True):
        np.testing.assert_allclose(np.abs(one), np.abs(other), 1e-6, 1e-9)


def test_a_bootstrap_too_large_for_its_products_to_be_held(monkeypatch):
    fits = fits_of("known-variance")
    expected = fits.bootstrap(20, np.random.default_rng(1)).distances(ALPHAS)
    monkeypatch.setattr("predbench_selectors.models.gaussian.bootstrap.FEW_COLUMNS", 0)
    np.testing.assert_allclose(
        fits.bootstrap(20, np.random.default_rng(1)).distances(ALPHAS), expected
    )


@pytest.mark.parametrize("bits", [np.random.SFC64, np.random.PCG64])
def test_resamples_are_those_of_the_generators_own_uniforms(bits):
    used, plain = (np.random.Generator(bits(3)) for _ in range(2))
    expected = [
        np.bincount((row * 5000).astype(int), minlength=5000) for row in plain.random((40, 5000))
    ]
    np.testing.assert_array_equal(np.concatenate(list(resample_counts(5000, 40, used))), expected)
    assert used.random() == plain.random()


def test_the_compiled_exp_and_log():
    rng = np.random.default_rng(0)
    x = rng.uniform(-700, 700, 2000) * 10 ** rng.uniform(-6, 0, 2000)
    np.testing.assert_allclose([*map(elementary.exp, x)], np.exp(x), 1e-13)
    np.testing.assert_allclose([*map(elementary.log, np.exp(x))], np.log(np.exp(x)), 1e-14)
    np.testing.assert_allclose([*map(elementary.log1p, np.exp(x))], np.log1p(np.exp(x)), 1e-14)
    np.testing.assert_equal([*map(elementary.log1p, [0.0, np.inf, np.nan])], [0, np.inf, np.nan])


@pytest.mark.parametrize(("X", "y", "values"), REFERENCE)
def test_reference_values_of_the_unknown_variance(X, y, values):
    values = dict(values)
    alpha = float(values.pop("alpha"))
    chosen = select(X, y, "schedule", gamma=0, c=alpha, **UNKNOWN)
    for name in ("mean", "sd", "noise_variance"):
        np.testing.assert_allclose(getattr(chosen, name), values.pop(name), 1e-9, err_msg=name)
    for name, expected in values.items():
        found = criterion(X, y, alpha, name.removesuffix("-r-log"), shuffle=False, **UNKNOWN)
        assert found == pytest.approx(expected, rel=1e-9), name


def test_intervals_and_predictions_are_students():
    fits = fits_of("known-variance")
    X, y = fits.X, 3 * fits.y
    chosen = select(X, y, "bayes", model="unknown-variance", noise_variance=4, prior_variance=2)
    S = np.linalg.inv(2 * np.eye(3) + X.T @ X)  # β | s² ~ N(0, s² × 2/4)
    mean = S @ X.T @ y
    a = 2 + 14 / 2
    b = 4 + (y @ y - y @ X @ mean) / 2
    law = stats.t(2 * a, mean, np.sqrt(b / a * np.diag(S)))
    np.testing.assert_allclose(chosen.interval(0.9).T, law.interval(0.9))
    np.testing.assert_allclose(chosen.covariance, b / (a - 1) * S)
    new = stats.t(2 * a, X @ mean, np.sqrt(b / a * (1 + np.diag(X @ S @ X.T))))
    np.testing.assert_allclose(chosen.predictive(X).logpdf(y), new.logpdf(y))
    regressor = TemperedRegressor(
        "bayes", model="unknown-variance", noise_variance=4, prior_variance=2
    )
    np.testing.assert_allclose(regressor.fit(X, y).predict(X, True), [new.mean(), new.std()])


def test_without_residuals_the_log_loss_at_infinity_is_infinite():
    sample = Design(4, 6, 1.0, "none", predbench.find_model("selector", "unknown-variance"))(
        np.random.default_rng(0)
    )
    assert sample.log_loss(np.inf) == criterion(sample.X, sample.y, np.inf, **UNKNOWN) == np.inf
    assert select(sample.X, sample.y, "bcv", **UNKNOWN).alpha < np.inf


def test_residuals_are_orthogonal_to_an_ill_conditioned_design():
    """An error of 1e-12 here moves the fifth digit of a large α."""
    rng = np.random.default_rng(0)
    years = rng.uniform(0, 50, 5000)
    X = np.column_stack([np.ones(5000), rng.normal(13, 3, 5000), years, years**2])
    spectrum = Spectrum(X, 6 + rng.standard_normal(5000))
    assert np.abs(spectrum.U @ spectrum.residuals()).max() < 2e-14
