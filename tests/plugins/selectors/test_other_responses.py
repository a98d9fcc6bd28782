"""Binary, count and quantile regression as users meet them: own data, and scenarios."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import optimize, special, stats
from sklearn.utils.estimator_checks import parametrize_with_checks

import predbench
from commands import plugin
from predbench import InputError
from predbench_selectors import (
    Outcomes,
    Posterior,
    Sample,
    TemperedClassifier,
    counterexample,
    metrics,
    model,
    select,
    selection,
)
from predbench_selectors import TestSet as Rows
from predbench_selectors.cli import select_command
from predbench_selectors.processes import contamination, noises, parts
from predbench_selectors.processes.discrete import Binary, Counts
from predbench_selectors.processes.linear import Linear

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"x": RNG.normal(50, 10, 120), "hours": RNG.uniform(1, 9, 120)})
FRAME["ill"] = np.where(RNG.random(120) < special.expit((FRAME.x - 50) / 8), "yes", "no")
FRAME["visits"] = RNG.poisson(FRAME.hours * np.exp(FRAME.x / 40 - 1))
FRAME["cost"] = 300 + 4 * FRAME.x + 30 * RNG.standard_t(4, 120)
FORMULAS = {
    "logistic": "ill ~ x",
    "poisson": "visits ~ x + offset(log(hours))",
    "quantile": "cost ~ x",
}
GENERAL = {
    *("bayes", "mle", "schedule", "bcv", "loocv", "k-fold", "train-test"),
    *("safebayes", "safebayes-i-log", "lyddon", "gpc", "sandwich"),
}


def command(formula, *words, frame=FRAME):
    frame.to_csv("data.csv", index=False)
    arguments = ["data.csv", "--formula", formula, *words]
    return " ".join(
        CliRunner().invoke(select_command, arguments, catch_exceptions=False).stdout.split()
    )


def binary_rows(rng, n):
    X = rng.standard_normal((n, 2))
    return X, 1.0 * (rng.random(n) < special.expit(X @ [1, -0.5] - 0.3)), [1, -0.5]


def overdispersed_rows(rng, n):
    X = rng.standard_normal((n, 2))
    return X, rng.geometric(1 / (1 + np.exp(0.65 + X @ [0.5, -0.25])), n) - 1, [0.5, -0.25]


def many_binary_rows(rng, n):
    """With a flat prior, the posterior mean of this slope is far too large."""
    beta = np.append(2.0, np.zeros(9))
    X = rng.standard_normal((n, 10))
    return X, 1.0 * (rng.random(n) < special.expit(X @ beta)), beta


def wild_counts(rng, n):
    X = rng.standard_normal((n, 2))
    return X, rng.negative_binomial(0.5, 0.5 / (0.5 + np.exp(1 + X[:, 0]))), [1, 0]


def skewed_rows(rng, n):
    X = rng.uniform(0, 2, (n, 1))
    return X, X[:, 0] + (1 + X[:, 0]) * rng.standard_normal(n), [1 + stats.norm.ppf(0.9)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "model"),
    [
        (binary_rows, "logistic"),
        (many_binary_rows, "logistic"),
        (overdispersed_rows, "poisson"),
        (wild_counts, "poisson"),
        (skewed_rows, {"kind": "quantile", "level": 0.9}),
    ],
)
def test_the_default_intervals_cover(rows, model):
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(1000):
        X, y, beta = rows(rng, 200)
        low, high = select(X, y, model=model).interval()[1:].T
        covered.append((low <= beta) & (beta <= high))
    assert np.mean(covered, axis=0).min() >= 0.92


@pytest.mark.parametrize("model", FORMULAS)
@pytest.mark.parametrize("method", ["bcv", "lyddon"])
def test_alpha_ignores_units_and_origins(model, method):
    moved = FRAME.assign(x=FRAME.x * 1e3 - 7, hours=FRAME.hours * 60, cost=FRAME.cost / 9 + 1e4)
    found, expected = (
        select(each, formula=FORMULAS[model], method=method, model=model) for each in (moved, FRAME)
    )
    assert found.alpha == pytest.approx(expected.alpha, rel=1e-3)


@pytest.mark.parametrize("model", ["logistic", "poisson"])
def test_predictions_average_over_the_posterior(model):
    found = select(FRAME, formula=FORMULAS[model], method="schedule", model=model)
    rows = FRAME[:3]
    X = np.column_stack([np.ones(3), rows.x])
    z = np.linspace(-10, 10, 2001)[:, None]
    weights = special.softmax(-(z**2) / 2)
    eta = X @ found.mean + z * np.sqrt(np.diag(X @ found.covariance @ X.T))
    given = stats.bernoulli(special.expit(eta))
    if model == "poisson":
        given = stats.poisson(np.exp(eta) * rows.hours.to_numpy())
    mean = np.sum(weights * given.mean(), axis=0)
    sd = np.sqrt(np.sum(weights * (given.var() + given.mean() ** 2), axis=0) - mean**2)
    np.testing.assert_allclose(found.predict(rows, return_std=True), [mean, sd], 1e-5)
    law = found.predictive(rows)
    np.testing.assert_allclose(law.cdf(1), np.sum(weights * given.cdf(1), axis=0), 1e-5)
    np.testing.assert_allclose(law.mean(), mean, 1e-5)
    np.testing.assert_allclose(law.rvs((20_000, 3), random_state=0).mean(axis=0), mean, 0.05)


def test_a_quantile_predicts_its_line_and_has_no_law():
    found = select(FRAME, formula="cost ~ x", model={"kind": "quantile", "level": 0.8})
    np.testing.assert_allclose(found.predict(FRAME), found.mean[0] + found.mean[1] * FRAME.x)
    assert np.mean(FRAME.cost < found.predict(FRAME)) == pytest.approx(0.8, abs=0.04)
    with pytest.raises(InputError, match="no predictive law"):
        found.predictive(FRAME)


def test_a_text_or_logical_response():
    expected = select(FRAME.x, 1 * (FRAME.ill == "yes"), model="logistic").mean
    for frame in (FRAME, FRAME.assign(ill=FRAME.ill == "yes")):
        np.testing.assert_allclose(
            select(frame, formula="ill ~ x", model="logistic").mean, expected
        )


@pytest.mark.parametrize(
    ("y", "keys", "message"),
    [
        ([0, 1, 2, 1], {"model": "logistic"}, "0s and 1s, and row 3 of those used has 2"),
        ([0, 1.5, 2, 1], {"model": "poisson"}, "counts .* row 2 of those used has 1.5"),
        ([0, -1, 2, 1], {"model": "poisson"}, "has -1"),
        ([0, 0, 0, 0], {"model": "poisson"}, "every response is 0"),
        ([1, 1, 1, 1], {"model": "logistic"}, "every response is 1"),
        ([0, 0, 1, 1], {"model": "logistic", "method": "mle"}, "the data is separated"),
        ([0, 1, 0, 1], {"model": "logistic", "noise_variance": 2}, "has none"),
        ([0, 1, 0, 1], {"model": "logistic", "method": "gcv"}, "for gaussian models"),
        ([2, 4, 6, 8], {"model": "quantile"}, "fits the response exactly"),
        ([0, 1, 0, 1], {"model": {"kind": "quantile", "level": 1}}, "level: should be less"),
    ],
)
def test_what_cannot_be_fitted_gets_a_clear_error(y, keys, message):
    with pytest.raises(InputError, match=message):
        select([1.0, 2, 3, 4], y, **keys)


def test_separated_data_has_a_capped_alpha_and_says_so():
    separated = FRAME.assign(ill=FRAME.x > 50)
    found = select(separated, formula="ill ~ x", method="bcv", model="logistic")
    assert found.alpha == found.max_alpha == 100
    assert "separated" in found.notes[0]
    text = command("ill ~ x", "--model=logistic", frame=separated)
    assert "alpha is capped at 100" in text
    assert "For intervals, use alpha" in text
    zeros = select(np.ones(20), np.zeros(20), "bcv", model="poisson", prior_variance=1)
    assert zeros.alpha == 100
    assert zeros.predict([1.0]) < 0.01


def test_a_gaussian_model_names_the_one_that_suits_the_response(capsys):
    assert "consider --model logistic" in command("ill ~ x", "--method=bayes")
    assert "consider --model poisson" in command("visits ~ x", "--method=bayes")
    assert "consider" not in command("cost ~ x", "--method=bayes")
    selection._say_once.cache_clear()
    select(FRAME, formula="ill ~ x", model="known-variance")
    assert not capsys.readouterr().err
    select(FRAME, formula="ill ~ x")
    assert 'consider model="logistic"' in capsys.readouterr().err


def test_the_command_takes_a_models_keys():
    text = command("cost ~ x", "--model=quantile", "--option=level=0.8", "--plot")
    expected = select(FRAME, formula="cost ~ x", model={"kind": "quantile", "level": 0.8})
    assert "the 0.8 quantile" in text
    assert "normal approximation" in text
    assert f"For intervals, use alpha = {expected.alpha:.3g}" in text
    assert "(loocv)" in text


@parametrize_with_checks([TemperedClassifier()])
def test_scikit_learn(estimator, check):
    check(estimator)


def test_the_classifier_is_select():
    fitted = TemperedClassifier().fit(FRAME[["x"]], FRAME.ill)
    expected = select(FRAME, formula="ill ~ x", method="bcv", model="logistic")
    np.testing.assert_allclose(
        fitted.predict_proba(FRAME[["x"]])[:, 1], expected.predict(FRAME), 1e-5
    )
    np.testing.assert_allclose([*fitted.intercept_, *fitted.coef_[0]], expected.mean, 1e-5)
    assert fitted.predict(pd.DataFrame({"x": [0.0, 99]})).tolist() == ["no", "yes"]


SKEWED = {"covariates": parts.ChiSquareCovariates(), "mean": parts.QuadraticMean(0.1)}
PROCESSES = [
    (Binary, "logistic", {"link": "cloglog", "flipped": 0.1, "intercept": 0.5}),
    (
        Binary,
        "logistic",
        {"link": "probit", "omit": (1,), "covariates": parts.NormalCovariates(0.5)},
    ),
    (
        Binary,
        "logistic",
        {"link": "cauchit", "omit": (1,), "covariates": parts.UniformCovariates()},
    ),
    (Binary, "unknown-variance", {"intercept": 1.0}),
    (Counts, "poisson", {"dispersion": 0.5, "intercept": 1.0, "omit": (2,)}),
    (Counts, "poisson", {}),
    (Linear, "known-variance", {"intercept": 1.0, **SKEWED}),
    (Linear, "quantile", {"contamination": contamination.ReplacedResponses(0.3, 1.0)}),
    (
        Linear,
        {"kind": "quantile", "level": 0.9},
        {"intercept": 0.0, "noise": noises.StudentNoise(1, 0.5, 4)},
    ),
]


@pytest.mark.slow
@pytest.mark.parametrize(("process", "model", "keys"), PROCESSES)
def test_processes_know_their_own_truth(process, model, keys):
    """The pseudo-true value and the expected log loss, against a large sample's own."""
    model = predbench.find_model("selector", model)
    rng = np.random.default_rng(0)
    small = process(40, (0.6, -0.3), test_size=5000, **keys).under(model)(rng)
    large = process(40_000, (0.6, -0.3), **keys).under(model)(rng)
    information = large.fits.information()
    errors = np.linalg.norm(information.root @ information.scores, axis=1)
    assert np.all(np.abs(large.fit(np.inf).mean - small.beta) < 4 * errors)
    scores = small.fit(0.3).predict(large.X).log_score(large.y)
    assert small.log_loss(0.3) == pytest.approx(scores.mean(), abs=4 * scores.std() / 5000**0.5)


@pytest.mark.parametrize(
    ("process", "model", "expected"),
    [
        (Binary(9, (1.0, -2.0), intercept=0.5), "logistic", [0.5, 1, -2]),
        (Counts(9, (0.5,), intercept=0.65, dispersion=1.0), "poisson", [0.65, 0.5]),
        (Counts(9, (0.5, 0.4), intercept=0.0, omit=(2,)), "poisson", [0.08, 0.5]),
        (Linear(9, (1.0,), intercept=2.0), {"kind": "quantile", "level": 0.9}, [3.281552, 1]),
    ],
)
def test_pseudo_true_values_that_have_a_closed_form(process, model, expected):
    found = process.pseudo_true(predbench.find_model("selector", model))
    np.testing.assert_allclose(found, expected, atol=1e-3 if process.omit else 1e-5)


def test_kl_risk_of_counts_is_the_sum_over_their_law():
    process = Counts(30, (0.5,), intercept=0.65, dispersion=1.0, test_size=3)
    sample = process.under(predbench.find_model("selector", "poisson"))(np.random.default_rng(0))
    law = select(sample.X, sample.y, "schedule", model="poisson", prior_variance=1).predictive(
        sample.test.X
    )
    y = np.arange(150)[:, None]
    truth = stats.geom(1 / (1 + np.exp(sample.test.X @ [0.65, 0.5])), loc=-1).pmf(y)
    expected = special.rel_entr(truth, law.pmf(y)).sum(axis=0).mean()
    assert metrics.kl_risk(Posterior(sample, 30**-0.5), sample) == pytest.approx(expected, rel=1e-5)


def test_a_plugins_test_set_needs_observed_values_or_a_law():
    X, y, _ = binary_rows(np.random.default_rng(0), 20)

    def log_loss(test):
        return (
            Sample(X, y, test=lambda: test)
            .under(predbench.find_model("selector", "logistic"))
            .log_loss(1)
        )

    each = [log_loss(Rows(X, np.full(20, value))) for value in (0.0, 1.0)]
    law = Outcomes([0, 1], np.tile([0.25, 0.75], (20, 1)))
    assert log_loss(Rows(X, *law.moments(), law=law)) == pytest.approx(np.dot([0.25, 0.75], each))
    with pytest.raises(InputError, match="observed values or a `law`"):
        log_loss(Rows(X, *law.moments()))


@pytest.mark.parametrize(
    ("model", "process", "metric", "message"),
    [
        ("logistic", '"linear"', "mse", "model: .* needs a response of 0s and 1s"),
        ("logistic", '"counts"', "mse", "needs a response of 0s and 1s"),
        ("quantile", '"linear"', "kl_risk", "gives y no law"),
        ("known-variance", '"binary"', "kl_risk", "a density to a response that has none"),
        ("poisson", '"counts", omit = [1]', "kl_risk", "no closed form"),
        ("poisson", '"counts"', "bvm_tv", "exactly normal posterior"),
    ],
)
def test_what_is_not_defined_is_refused_at_once(write, model, process, metric, message):
    text = f"""
        task = "selector"
        model = "{model}"
        metrics = ["{metric}"]
        data = {{ process = {process}, n = 9, beta = [1, 1] }}
    """
    with pytest.raises(InputError, match=message):
        predbench.run(write("s.toml", text))


HUBER = """
import scipy.special
from predbench_selectors import model

@model("huber")
def huber(eta, y, width: float = 1.345):
    return scipy.special.huber(width, y - eta)
"""
SCENARIO = """
task = "selector"
replications = 4
metrics = ["mse", "log_loss", "coverage", "alpha"]
model = { kind = "huber", width = 2 }
data = { process = "linear", n = 30, beta = [1, -0.5], contamination = "outliers", test_size = 10 }
"""


@pytest.mark.slow
def test_a_model_from_a_notebook_gets_a_leaderboard_of_the_general_selectors(write):
    write("s.toml", SCENARIO)
    cell = HUBER + "import predbench\nresults = predbench.run('s.toml')\n"
    cell += "assert results.ok\nprint(*results.leaderboard().dropna(subset='rank').method)"
    assert set(subprocess.check_output([sys.executable, "-c", cell], text=True).split()) == GENERAL


@pytest.mark.slow
def test_a_model_from_a_plugin_file(write):
    file = plugin(HUBER)
    assert predbench.run(write("s.toml", SCENARIO), plugins=file, methods=["sandwich", "bcv"]).ok
    assert "huber, width = 9.0" in command(
        "cost ~ x", "--model=huber", "--option=width=9", "--plugin", file
    )
    with pytest.raises(InputError, match="width: should be a valid number"):
        predbench.run(write("t.toml", SCENARIO.replace("= 2 }", "= 'wide' }")), plugins=file)


@pytest.mark.parametrize(
    ("gamma", "distances", "gaps"),
    [
        (0.25, [0.0571, 0.0102, 0.0018], [-0.307, -0.100, -0.032]),
        (0.5, [0.1010, 0.0322, 0.0102], [-0.909, -0.990, -0.999]),
        (1, [0.2974] * 3, [-5, -50, -500]),
    ],
)
def test_the_poisson_gamma_example(gamma, distances, gaps):
    """The values are from an independent calculation."""
    sizes = [1e2, 1e4, 1e6]
    found = [counterexample.total_variation(n, gamma) for n in sizes]
    np.testing.assert_allclose(found, distances, atol=5e-5)
    np.testing.assert_allclose([counterexample.mean_gap(n, gamma) for n in sizes], gaps, atol=5e-4)


def test_firths_estimate_minimises_the_penalised_loss():
    X, y, _ = binary_rows(np.random.default_rng(1), 25)

    def penalised(beta):
        chance = special.expit(X @ beta)
        hessian = X.T * chance * (1 - chance) @ X
        return np.logaddexp(0, (1 - 2 * y) * (X @ beta)).sum() - np.linalg.slogdet(hessian)[1] / 2

    fits = Sample(X, y).under(predbench.find_model("selector", "logistic")).fits
    expected = optimize.minimize(penalised, np.zeros(2)).x
    np.testing.assert_allclose(fits.debiased().coefficients, expected, atol=1e-3)
    assert np.abs(fits.minimiser - expected).max() > 0.05


def test_a_keyword_reaches_the_model_before_the_selector():
    table = {"kind": "quantile", "level": 0.9}
    expected = select(FRAME, formula="cost ~ x", model=table)
    assert select(FRAME, formula="cost ~ x", model="quantile", level=0.9).model == expected.model
    narrower = select(FRAME, formula="cost ~ x", model=table, level=0.5)
    assert "0.9 quantile" in narrower.model
    assert narrower.alpha > expected.alpha


def test_labels_beside_an_array():
    expected = select(FRAME, formula="ill ~ x", model="logistic").mean
    for labels in (FRAME.ill, FRAME.ill.tolist(), FRAME.ill.to_numpy(str)):
        assert select(FRAME.x.to_numpy(), labels, model="logistic").mean == pytest.approx(expected)


def test_a_users_likelihood_never_passes_eta_off_as_a_prediction():
    own = model("own", response="binary", likelihood=True)(
        lambda eta, y: np.logaddexp(0, (1 - 2 * y) * eta)
    )
    X, y, _ = binary_rows(np.random.default_rng(0), 60)
    fitted = [select(X, y, "bayes", model=each, prior_variance=1) for each in (own, "logistic")]
    np.testing.assert_allclose(fitted[0].predict(X), fitted[1].predict(X), rtol=1e-4)
    waiting = model("waiting", response="positive", likelihood=True)(
        lambda eta, y: eta + y * np.exp(-eta)
    )
    with pytest.raises(predbench.InputError, match="linear predictor"):
        select(X, 1 + y, model=waiting).predict(X)


@pytest.mark.parametrize("scale", [0.01, 1, 100])
def test_a_loss_that_is_not_convex_is_refused(scale):
    cauchy = model("cauchy")(lambda eta, y: np.log1p((y - eta) ** 2))
    with pytest.raises(predbench.InputError, match="must be convex"):
        select(FRAME.x.to_numpy(), scale * FRAME.cost.to_numpy(), model=cauchy)


def test_a_flat_stretch_of_minimisers():
    huber = model("huber")(lambda eta, y: special.huber(1.345, y - eta))
    rng = np.random.default_rng(6)
    X = rng.standard_normal((200, 2))
    y = 100 * (X[:, 0] + rng.standard_normal(200))
    low, high = select(X, y, model=huber).interval()[1]
    assert low < 100 < high


def test_users_are_told_when_bcv_inflates_the_means_of_counts():
    X, y, _ = wild_counts(np.random.default_rng(0), 300)
    assert "sandwich" in select(X, 10 * y, "bcv", model="poisson").note_on_means()
    assert select(X, 10 * y, "sandwich", model="poisson").predict(X).mean() < 12 * y.mean()


def test_users_are_told_when_weak_effects_inflate_the_means_of_counts():
    rng = np.random.default_rng(7)
    X = rng.normal(size=(100, 5))
    y = rng.negative_binomial(1, 1 / (1 + 3 * np.exp(0.2 * X[:, 0])))
    assert "sandwich" in select(X, y, "loocv", model="poisson").note_on_means()
    assert select(X, y, "sandwich", model="poisson").predict(X).mean() < 1.2 * y.mean()


def test_a_mean_count_is_proportional_to_its_exposure():
    rng = np.random.default_rng(0)
    exposure = np.append(rng.uniform(50, 500, 60), [100] * 4)
    y = rng.negative_binomial(1, 1 / (1 + 0.2 * exposure))
    y[60:] = [0, 0, 1, 0]
    data = pd.DataFrame({"g": np.repeat([*"abc"], [30, 30, 4]), "t": exposure, "y": y})
    found = select(data, formula="y ~ g + offset(log(t))", model="poisson", method="bcv")
    new = pd.DataFrame({"g": "c", "t": [1, 100, 130, 1e4]})
    rates = found.predict(new) / new.t
    np.testing.assert_allclose(rates, rates[0])


@pytest.mark.parametrize(
    "keys",
    [
        {"beta": (0.5, 0.2), "mean": parts.QuadraticMean(0.3)},
        {"beta": (0.5, 0.2), "mean": parts.InteractionMean(0.4), "omit": (1,)},
        {"beta": (0.5, 2.0), "omit": (2,)},
    ],
)
@pytest.mark.parametrize("intercept", [None, -0.5])
def test_poissons_pseudo_true_values_solve_its_equations(keys, intercept):
    process = Counts(10, intercept=intercept, covariates=parts.NormalCovariates(0.3), **keys)
    found = process.pseudo_true(predbench.find_model("selector", "poisson"))
    x = np.mgrid[-20:20:0.1, -20:20:0.1].reshape(2, -1)
    weights = stats.multivariate_normal(cov=[[1, 0.3], [0.3, 1]]).pdf(x.T)
    X = process.design(x)
    true, fitted = (weights * np.exp(eta) @ X for eta in (process.predictor(x), X @ found))
    np.testing.assert_allclose(fitted, true, rtol=1e-8)


@pytest.mark.parametrize(
    "keys",
    [
        {"beta": (0.3, 0.2), "omit": (1,)},
        {"beta": (0.3, -0.4), "omit": (1,)},
        {"beta": (0.6, 0.3), "mean": parts.QuadraticMean(-0.02)},
        {"beta": (0.1, 0.2), "mean": parts.InteractionMean(-0.03)},
        {"beta": (0.1, 0.2), "mean": parts.InteractionMean(-0.03), "omit": (1,)},
    ],
)
@pytest.mark.parametrize("intercept", [None, -0.5])
@pytest.mark.parametrize("df", [1, 4])
def test_poissons_equations_hold_with_skewed_covariates(keys, intercept, df):
    process = Counts(10, intercept=intercept, covariates=parts.ChiSquareCovariates(df), **keys)
    found = process.pseudo_true(predbench.find_model("selector", "poisson"))
    nodes, steps = special.roots_legendre(300)
    roots = 20 * (nodes + 1)  # of the χ² variables, in which their density is smooth
    logs = stats.chi(df).logpdf(roots) + np.log(steps)
    x = np.reshape(np.meshgrid(roots**2 - df, roots**2 - df), (2, -1))
    X = process.design(x)
    log_weights = np.add.outer(logs, logs).ravel()
    true, fitted = (np.exp(log_weights + eta) @ X for eta in (process.predictor(x), X @ found))
    np.testing.assert_allclose(fitted, true, rtol=1e-7)


def test_poissons_pseudo_true_values_with_heavy_tails():
    poisson = predbench.find_model("selector", "poisson")
    skewed = Counts(10, (0.1, 0.4), omit=(2,), intercept=0, covariates=parts.ChiSquareCovariates(3))
    factor = stats.chi2(3).expect(lambda x: np.exp(0.4 * (x - 3)), ub=500)
    np.testing.assert_allclose(skewed.pseudo_true(poisson), [np.log(factor), 0.1])
    with pytest.raises(InputError, match="infinite"):
        Counts(10, (0.5,), mean=parts.QuadraticMean(0.5)).pseudo_true(poisson)
    for keys in (
        {"beta": (0.1, 0.1), "mean": parts.QuadraticMean(0.005)},
        {"beta": (0.1, 0.1), "mean": parts.InteractionMean(0.005)},
        {"beta": (0.1, 0.45), "mean": parts.InteractionMean(-0.05)},
        {"beta": (0.5, 0.1), "omit": (1,)},
    ):
        with pytest.raises(InputError, match="infinite"):
            Counts(10, covariates=parts.ChiSquareCovariates(), **keys).pseudo_true(poisson)


@pytest.mark.parametrize("singletons", [1, 5])
def test_a_factors_rare_levels_do_not_bias_the_other_effects(singletons):
    """Rows that each have a level to themselves say nothing of the slope."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal(400)
    y = 1.0 * (rng.logistic(size=400) < 2 * x)
    with_levels = select(np.column_stack([x, np.eye(400, singletons)]), y, model="logistic")
    without = select(x[singletons:], y[singletons:], model="logistic")
    assert with_levels.mean[1] == pytest.approx(without.mean[1], abs=0.4 * without.sd[1])


def test_the_default_keeps_to_the_cap_of_a_loss_with_kinks():
    """Most of the noise is tiny, so the median is far better known than the mean loss suggests."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal(400)
    y = x + rng.standard_normal(400) * np.where(np.arange(400) < 320, 0.001, 1)
    assert select(x, y, model="quantile").alpha == pytest.approx(10)


@pytest.mark.parametrize("p", [1, 3])
@pytest.mark.parametrize("mean", [parts.QuadraticMean(), parts.InteractionMean()])
@pytest.mark.parametrize("covariates", [parts.NormalCovariates(0.6), parts.ChiSquareCovariates(6)])
@pytest.mark.parametrize("spoilt", [contamination.EasyPoints(), contamination.ReplacedResponses()])
def test_least_squares_pseudo_true_values_against_a_large_sample(p, mean, covariates, spoilt):
    options = {"mean": mean, "covariates": covariates, "contamination": spoilt}
    process = Linear(9, (1.0,), p=p, intercept=2, omit=(2,) * (p > 1), **options)
    rng = np.random.default_rng(0)
    fits = []
    for _ in range(20):
        drawn = process.draw_covariates(rng, 10_000)
        y = process.responses(rng, drawn)
        fits.append(np.linalg.lstsq(process.design(drawn), y)[0])
    errors = np.mean(fits, axis=0) - process.pseudo_true(
        predbench.find_model("selector", "known-variance")
    )
    assert np.all(np.abs(errors) < 5 * stats.sem(fits))


@pytest.mark.parametrize("extreme", [200, 999])
def test_one_extreme_covariate_does_not_flatten_a_logistic_slope(extreme):
    rng = np.random.default_rng(0)
    x = np.append(extreme, rng.standard_normal(500))
    y = 1.0 * (rng.logistic(size=501) < x)
    without = select(x[1:], y[1:], model="logistic")
    found = select(x, y, model="logistic")
    assert found.mean[1] == pytest.approx(without.mean[1], abs=0.5 * without.sd[1])


def test_a_level_of_zero_counts_leaves_collinear_slopes_alone():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((300, 1)) + 0.05 * rng.standard_normal((300, 2))
    y = rng.poisson(np.exp(1 + X @ [5, -5])) * (np.arange(300) >= 4)
    without = select(X[4:], y[4:], model="poisson")
    found = select(np.column_stack([X, np.arange(300) < 4]), y, model="poisson")
    assert found.mean[1] == pytest.approx(without.mean[1], abs=0.5 * without.sd[1])


@pytest.mark.parametrize("rows", [1, 3])
def test_the_predicted_mean_of_a_level_of_zero_counts(rows):
    """Each level has a coefficient of its own, so its posterior is one in a single dimension."""
    y = np.append(np.zeros(rows), np.random.default_rng(0).poisson(2, 100))
    X = np.eye(2)[1 * (np.arange(len(y)) >= rows)]
    found = select(X, y, "bayes", model="poisson", prior_variance=400)
    eta = np.linspace(-150, 10, 20_001)
    weights = np.exp(-(eta**2) / 800 - rows * np.exp(eta))
    mean, square = (np.average(np.exp(k * eta), weights=weights) for k in (1, 2))
    expected = [mean, np.sqrt(mean + square - mean**2)]
    np.testing.assert_allclose(np.ravel(found.predict(X[:1], return_std=True)), expected, rtol=0.02)


def test_one_gross_response_does_not_move_a_median():
    rng = np.random.default_rng(0)
    x = rng.standard_normal(100)
    y = x + rng.standard_normal(100)
    mild, gross = (select(x, np.append(each, y[1:]), model="quantile") for each in (9, 1e6))
    np.testing.assert_allclose(gross.mean, mild.mean, atol=0.5 * mild.sd.min())
    assert np.all(gross.sd < 1.3 * mild.sd)


def test_a_level_of_two_rows_does_not_move_an_outer_quantile():
    rng = np.random.default_rng(0)
    y = rng.standard_normal(200)
    found = select(1.0 * (np.arange(200) < 2), y, model="quantile", level=0.9)
    assert found.mean[0] == pytest.approx(np.quantile(y[2:], 0.9), abs=0.25)


@pytest.mark.parametrize(
    ("keys", "level", "expected"),
    [
        pytest.param(  # the outliers add 0.0004 to the Laplace law's quartile
            {"noise": noises.LaplaceNoise(10), "contamination": contamination.Outliers(0.5, 0.1)},
            0.75,
            (10 / np.sqrt(2) * np.log(2) + 0.0004, 1),
            id="small outliers",
        ),
        pytest.param(  # half of them lie below any such quantile
            {"contamination": contamination.Outliers(0.05, 1e6)},
            0.9,
            (stats.norm.ppf((0.9 - 0.025) / 0.95), 1),
            id="huge outliers",
        ),
        pytest.param(
            {"intercept": 1, "contamination": contamination.EasyPoints(0.5)},
            0.5,
            (0, 1),
            id="an atom holds the intercept",
        ),
    ],
)
@pytest.mark.slow
def test_true_quantiles_under_contamination(keys, level, expected):
    process = Linear(100, (1.0,), **{"intercept": 0} | keys)
    found = process.pseudo_true(
        predbench.find_model("selector", {"kind": "quantile", "level": level})
    )
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("process", "name"),
    [
        (Linear(100, (20.0,), intercept=100, noise=noises.NormalNoise(20)), "quantile"),
        (Binary(20, (300.0,)), "logistic"),
    ],
)
def test_no_alpha_beyond_a_cap_beats_the_best_in_hindsight(process, name):
    sample = process.under(predbench.find_model("selector", name))(np.random.default_rng(0))
    cap = sample.fits.max_alpha
    least = sample.log_loss(sample.best_alpha())
    assert least < sample.log_loss(cap) - 1e-3
    assert least < min(sample.log_loss(cap * 10.0**k) for k in range(-3, 5)) + 1e-3


@pytest.mark.parametrize("name", FORMULAS)
def test_a_fit_that_starts_from_the_search_is_the_plain_one(name):
    options = {"formula": FORMULAS[name], "model": name}
    searched = select(FRAME, method="bcv", grid=[0.03, 0.3], **options)
    plain = select(FRAME, method="schedule", gamma=0, c=searched.alpha, **options)
    np.testing.assert_allclose((searched.mean - plain.mean) / plain.sd, 0, atol=1e-4)
    np.testing.assert_allclose(searched.sd, plain.sd, rtol=1e-4)


def test_a_plugged_in_binary_loss_gets_the_prior_that_centres_its_intervals():
    mine = model("mine", response="binary")(lambda eta, y: np.logaddexp(0, (1 - 2 * y) * eta))
    rng = np.random.default_rng(0)
    X = rng.standard_normal((100, 10))
    y = 1.0 * (rng.logistic(size=100) < 2 * X[:, 0])
    built_in = select(X, y, model="logistic")
    np.testing.assert_allclose(
        select(X, y, model=mine).mean, built_in.mean, atol=0.2 * built_in.sd.min()
    )


@pytest.mark.slow
def test_safebayes_follows_the_units_of_the_response():
    expectile = model("expectile")(lambda eta, y: np.abs(0.8 - (y < eta)) * (y - eta) ** 2)
    rng = np.random.default_rng(0)
    X = rng.standard_normal((40, 2))
    y = X[:, 0] + rng.standard_normal(40)
    expected = select(X, 100 * y, "safebayes", model=expectile).alpha / 100**2
    assert select(X, 1e4 * y, "safebayes", model=expectile).alpha == pytest.approx(
        expected, rel=0.1
    )


@pytest.mark.slow
def test_pseudo_true_values_of_a_loss_whose_kinks_are_beside_the_response():
    """Its slopes are −3 and 1 outside a band of ±1, so 3 P(e > b + 1) = P(e < b − 1)."""
    calls = []

    @model("band", kinks=lambda y: [y - 1, y + 1])
    def band(eta, y):
        calls.append(1)
        return 3 * np.maximum(y - eta - 1, 0) + np.maximum(eta - y - 1, 0)

    level = optimize.brentq(lambda b: 3 * stats.norm.sf(b + 1) - stats.norm.cdf(b - 1), -3, 3)
    found = Linear(9, (1.0,), intercept=0.0).pseudo_true(band.build())
    np.testing.assert_allclose(found, [level, 1], atol=1e-4)
    assert len(calls) < 100  # nodes that miss the kinks leave Newton's method wandering
