import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import predbench
from predbench import InputError
from predbench_selectors import TemperedRegressor, criterion, select

NAMES = sorted(set(predbench.Registry().methods("selector")) - {"safebayes-i-log"})
# The α of `sandwich` is about the reported coefficients, some of which move with the origins.
ORIGIN_FREE = sorted(set(NAMES) - {"sandwich"})
WAGES = pd.read_csv(Path(__file__).parent / "data" / "wages.csv")
FORMULA = "log(wage) ~ education + experience + I(experience^2) + region"
RNG = np.random.default_rng(0)
X = RNG.standard_normal((50, 3))
Y = 3 + X @ [1, -0.5, 0.1] + RNG.standard_normal(50)


@pytest.mark.parametrize("method", ORIGIN_FREE)
def test_alpha_ignores_units_and_origins_of_arrays(method):
    moved = select(X * [1e6, -1e-4, 3] + [5e7, 1, -2e4], 1e3 * Y - 7e5, method)
    assert moved.alpha == pytest.approx(select(X, Y, method).alpha, rel=1e-5)


@pytest.mark.parametrize("method", ORIGIN_FREE)
@pytest.mark.parametrize("formula", [FORMULA, "wage ~ I(experience^2) + education * experience"])
def test_alpha_ignores_units_and_origins_under_powers_and_interactions(method, formula):
    moved = WAGES.assign(
        wage=WAGES.wage * 52,
        education=WAGES.education / 7 + 6,
        experience=WAGES.experience * 12 + 1950,
    )
    expected = select(WAGES, formula=formula, method=method).alpha
    assert select(moved, formula=formula, method=method).alpha == pytest.approx(expected, rel=1e-5)


def test_the_default_ignores_units_and_the_origin_of_the_response():
    assert select(X * [1e6, -1e-4, 3], 1e3 * Y - 7e5).alpha == pytest.approx(select(X, Y).alpha)


def test_a_formula_whose_levels_span_the_intercept_ignores_the_origin():
    alphas = [
        select(WAGES.assign(wage=WAGES.wage + shift), formula="wage ~ 0 + region + education").alpha
        for shift in (0, 1e5)
    ]
    assert alphas[0] == pytest.approx(alphas[1], rel=1e-5)


def test_given_variances_are_used_exactly():
    found = select(X, Y, "schedule", noise_variance=2.5, prior_variance=0.3)
    covariance = np.linalg.inv(np.eye(3) / 0.3 + found.alpha * X.T @ X / 2.5)
    mean = covariance @ X.T @ Y * found.alpha / 2.5
    np.testing.assert_allclose(found.mean, mean)
    np.testing.assert_allclose(found.covariance, covariance)
    np.testing.assert_allclose(
        found.interval(0.9)[:, 1], mean + 1.6448536269 * np.sqrt(np.diag(covariance))
    )
    law = found.predictive(X[:4])
    np.testing.assert_allclose(law.mean(), X[:4] @ mean)
    np.testing.assert_allclose(law.var(), 2.5 + np.diag(X[:4] @ covariance @ X[:4].T))
    framed = select(
        pd.DataFrame(X), pd.Series(Y), "schedule", noise_variance=2.5, prior_variance=0.3
    )
    np.testing.assert_allclose(framed.mean, mean)


def test_the_default_model_is_the_documented_one():
    found, full = select(X, Y, "bayes"), np.column_stack([np.ones(50), X])
    noise = np.linalg.lstsq(full, Y)[1][0] / 46
    to_units = np.diag([1, *1 / X.std(axis=0)]) * Y.std()
    to_units[0, 1:] = -X.mean(axis=0) / X.std(axis=0) * Y.std()
    precision, centre = np.linalg.inv(to_units @ to_units.T), [Y.mean(), 0, 0, 0]
    covariance = np.linalg.inv(precision + full.T @ full / noise)
    assert found.noise_variance == pytest.approx(noise)
    np.testing.assert_allclose(found.covariance, covariance)
    np.testing.assert_allclose(found.mean, covariance @ (precision @ centre + full.T @ Y / noise))
    np.testing.assert_allclose(found.predict(X), full @ found.mean)


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        (
            "ethnicity + experience + I(experience^2)",
            [4.321394996, 0.08567281863, -0.2433642959, 0.07747323051, -0.001316066458],
        ),
        (
            "experience + I(experience^2)",
            [4.278089739, 0.08744110368, 0.07752025495, -0.00131596915],
        ),
        ("ethnicity + experience", [4.532065011, 0.09957489033, -0.2431207206, 0.01959295133]),
    ],
)
@pytest.mark.parametrize("variances", [[], ["--noise-variance=1", "--prior-variance=1"]])
def test_cps1988_at_infinity_gives_the_coefficients_of_r(terms, expected, variances):
    from click.testing import CliRunner

    from predbench_selectors.cli import select_command

    words = [
        "CPS1988",
        "--formula",
        f"log(wage) ~ education + {terms}",
        "--method=mle",
        "--format=csv",
    ]
    output = CliRunner().invoke(select_command, words + variances).stdout
    np.testing.assert_allclose(pd.read_csv(io.StringIO(output))["mean"], expected, rtol=1e-8)


def test_more_columns_than_rows_asks_for_the_noise_variance():
    wide, y = RNG.standard_normal((6, 10)), RNG.standard_normal(6)
    with pytest.raises(InputError, match=r"cannot be estimated; give it"):
        select(wide, y)
    np.testing.assert_allclose(select(wide, y, "mle", noise_variance=1).predict(wide), y)
    with pytest.raises(InputError, match="fits the response exactly"):
        select(X, 2 + X[:, 0])


@pytest.mark.parametrize("method", NAMES)
def test_a_constant_column_changes_nothing(method):
    padded = np.column_stack([X, np.full(50, 0.1), np.zeros(50), np.full(50, 7)])
    found, expected = select(padded, Y, method), select(X, Y, method)
    assert found.alpha == pytest.approx(expected.alpha, rel=1e-6)
    np.testing.assert_allclose(padded @ found.mean, expected.predict(X), rtol=1e-6)


def test_a_duplicated_column_shares_its_coefficient():
    found, plain = select(X[:, [0, 1, 2, 0]], Y, "mle"), select(X, Y, "mle")
    np.testing.assert_allclose(found.mean[[1, 4]], plain.mean[1] / 2)
    assert found.noise_variance == pytest.approx(plain.noise_variance)
    assert found.sd[1] > 0.1  # their difference is known only from the prior


def test_a_level_seen_once():
    data = WAGES.assign(region=["island", *WAGES.region[1:]])
    assert all(select(data, formula=FORMULA, method=name).alpha > 0 for name in ("bcv", "lyddon"))
    fitted = select(data, formula=FORMULA, method="mle").predict(data[:1])
    assert fitted == pytest.approx(np.log(data.wage[0]))


def test_data_frames():
    by_name = select(WAGES, "wage")
    levels = [f"region[{level}]" for level in sorted(set(WAGES.region))[1:]]
    assert by_name.names == ["Intercept", "education", "experience", *levels]
    assert select(WAGES.drop(columns="wage"), WAGES.wage).alpha == by_name.alpha
    with pytest.raises(InputError, match="new level 'moon'"):
        by_name.predict(WAGES.assign(region="moon"))
    with pytest.raises(InputError, match="align"):
        select(WAGES.drop(columns="wage"), WAGES.wage[::-1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": X[:5]}, "5 rows"),
        ({"y": np.where(Y > 4, np.nan, Y)}, r"y\[\d+\] is nan"),
        ({"X": [["a"]]}, "real numbers"),
        ({"method": "bvc"}, "did you mean 'bcv'"),
        ({"method": "train-test", "share": 2}, "share: should be less than 1"),
        ({"method": "train-test", "shar": 0.5}, "did you mean 'share'"),
        ({"model": "unknown"}, "did you mean 'unknown-variance'"),
        ({"model": "unknown-variance", "method": "empirical-bayes"}, "not for 'unknown-variance'"),
        ({"noise_variance": 0}, "positive"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        select(**{"X": X, "y": Y} | arguments)


@parametrize_with_checks(
    [
        TemperedRegressor(),
        TemperedRegressor("train-test"),
        TemperedRegressor("safebayes"),
        TemperedRegressor(model="unknown-variance"),
    ]
)
def test_scikit_learn(estimator, check):
    check(estimator)


def test_regressor_is_select():
    model, expected = TemperedRegressor("loocv").fit(X, Y), select(X, Y, "loocv")
    np.testing.assert_allclose(
        model.predict(X, return_std=True), expected.predict(X, return_std=True)
    )
    np.testing.assert_allclose(model.intercept_ + X @ model.coef_, model.predict(X))


def test_centring_does_not_give_away_left_out_rows():
    """On pure noise, no fit can predict better than the mean."""
    rng = np.random.default_rng(1)
    wide, y = rng.standard_normal((20, 4000)), rng.standard_normal(20)
    none, full = criterion(wide, y, [0, np.inf], "loocv", noise_variance=1)
    assert full > 0.9 * none


@pytest.mark.parametrize("model", ["known-variance", "unknown-variance"])
def test_an_offset_is_taken_from_the_response_and_added_to_predictions(model):
    found = select(WAGES, formula="wage ~ education + offset(30 * experience)", model=model)
    less = WAGES.assign(wage=WAGES.wage - 30 * WAGES.experience)
    expected = select(less, formula="wage ~ education", model=model)
    np.testing.assert_allclose(found.table(), expected.table(), 1e-6)
    np.testing.assert_allclose(found.predict(WAGES), expected.predict(less) + 30 * WAGES.experience)


def test_a_note_says_when_the_posterior_is_only_the_prior():
    X = np.arange(10.0)
    for c, count in ((1, 0), (0, 1)):
        notes = select(
            X, np.sin(X), predbench.Method("constant", "selector", lambda X, y, c=c: c)
        ).notes
        assert sum("posterior is the prior" in each for each in notes) == count


def test_the_predictive_law_at_infinity_can_be_drawn_from():
    X = np.random.default_rng(1).normal(size=(50, 3))
    found = select(X[:, :2], X @ [3, 2, 1], "mle", model="unknown-variance")
    draws = found.predictive(X[:1, :2]).rvs(2000, random_state=0)
    assert draws.var() == pytest.approx(found.noise_variance, rel=0.1)


def test_two_series_whose_labels_are_in_different_orders():
    x = pd.Series([1.0, 2, 4, 7])
    with pytest.raises(InputError, match="different orders"):
        select(x, (x**2)[::-1])


def test_an_estimators_coefficients_give_its_predictions_despite_a_constant_column():
    X = np.random.default_rng(0).normal(size=(30, 3))
    training = np.column_stack([X[:, 0], np.full(30, 2.0)])
    fitted = TemperedRegressor().fit(training, 5 + X[:, 0] + X[:, 2])
    np.testing.assert_allclose(
        fitted.predict(X[:, :2]), X[:, :2] @ fitted.coef_ + fitted.intercept_
    )


def test_an_estimators_selection_knows_its_columns_by_name():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(size=30), "b": rng.normal(50, 9, size=30)})
    fitted = TemperedRegressor().fit(frame, 3 * frame.a + rng.normal(size=30))
    assert fitted.selection_.names == ["Intercept", "a", "b"]
    np.testing.assert_allclose(fitted.selection_.predict(frame[["b", "a"]]), fitted.predict(frame))
    with pytest.raises(InputError, match="no column 'b'"):
        fitted.selection_.predict(frame[["a"]])
    with pytest.raises(InputError, match="options: 'seed'"):
        TemperedRegressor(options={"seed": 1}).fit(frame, frame.a)
