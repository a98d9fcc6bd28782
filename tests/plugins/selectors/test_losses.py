import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize

import predbench
import refits
from predbench_selectors import Loss, Sample, calling, criterion, select, selector
from predbench_selectors.conformance import FLAWS, Design, designs
from predbench_selectors.search import Costly, last_below_one
from predbench_selectors.search.by_slopes import points

UNIT = {"noise_variance": 1, "prior_variance": 1}
GAUSSIAN = ["known-variance", "unknown-variance"]
METHODS = predbench.Registry().methods("selector").values()
SAMPLE = Design(9, 2, 1.0, "none")(np.random.default_rng(0))


def output(method, model, sample=SAMPLE):
    fits = sample.under(predbench.find_model("selector", model)).fits
    return method.apply_one([fits], np.random.default_rng(0))


PAIRS = [
    (method, model)
    for model in GAUSSIAN
    for method in METHODS
    if calling.applies(method, predbench.find_model("selector", model))
]
LOSSES = [pair for pair in PAIRS if isinstance(output(*pair), Loss)]
# Refits in 120-digit arithmetic, with unit variances and no shuffling.
REFERENCE = json.loads((Path(__file__).parent / "data" / "selector_criteria.json").read_text())
seeds = st.integers(0, 10**6).map(np.random.default_rng)


@pytest.mark.parametrize("case", REFERENCE, ids=lambda case: case["name"])
def test_reference_values(case):
    alphas = [float(each) for each in case["alphas"]]
    for name, expected in case["loss"].items():
        found = criterion(case["X"], case["y"], alphas, name, **UNIT, shuffle=False)
        np.testing.assert_allclose(found, expected, rtol=1e-9, err_msg=name)


@pytest.mark.slow
@pytest.mark.parametrize(("method", "model"), LOSSES, ids=str)
@settings(max_examples=10)
@given(
    st.builds(Design, st.integers(3, 12), st.integers(1, 5), st.just(1.0), st.sampled_from(FLAWS)),
    seeds,
)
def test_closed_form_equals_refits(method, model, design, rng):
    sample = design(rng)
    # With p + 1 rows, a left-out row's b is a difference that loses a digit for each of α.
    large = 1e12 if model == "known-variance" or design.n > design.p + 1 else 1e8
    alphas = [1e-6, 10 ** rng.uniform(-2, 2), large] + [np.inf] * (method.name != "empirical-bayes")
    found = criterion(sample.X, sample.y, alphas, method, model=model, **UNIT, shuffle=False)
    expected = [refits.loss(method.name, model, sample.X, sample.y, alpha) for alpha in alphas]
    np.testing.assert_allclose(found, expected, rtol=1e-7)


@pytest.mark.parametrize(("method", "model"), LOSSES, ids=str)
@pytest.mark.parametrize("nudge", [1e-3, 1e-7])
def test_a_row_of_almost_full_leverage(method, model, nudge):
    rng = np.random.default_rng(1)
    X = np.column_stack([np.ones(8), np.eye(8)[3] + nudge * rng.standard_normal(8)])
    y, alphas = rng.standard_normal(8), [0.1, 1e6, 1e18]
    expected = [refits.loss(method.name, model, X, y, alpha) for alpha in alphas]
    np.testing.assert_allclose(
        criterion(X, y, alphas, method, model=model, **UNIT, shuffle=False), expected, 1e-6
    )


@pytest.mark.parametrize(("method", "model"), LOSSES, ids=str)
def test_slopes_are_the_derivatives(method, model):
    sample = Design(700, 3, 0.2, "level seen once")(np.random.default_rng(2))  # more than one block
    loss = output(method, model, sample)
    logs = np.array([-9.0, -6.0, -2.0])
    _, _, slopes = np.transpose(points(loss, logs.tolist()))
    expected = (loss(np.exp(logs + 1e-3)) - loss(np.exp(logs - 1e-3))) / 2e-3
    np.testing.assert_allclose(slopes, expected, rtol=1e-4)


def test_many_blocks_give_the_plain_formulas():
    sample, alpha = Design(1300, 3, 1.0, "none")(np.random.default_rng(3)), 0.01
    X, y = sample.X, sample.y
    S = np.linalg.inv(np.eye(3) + alpha * X.T @ X)
    spread = np.einsum("ij,jk,ik->i", X, S, X)
    r, v = (y - alpha * X @ S @ X.T @ y) / (1 - alpha * spread), 1 + spread / (1 - alpha * spread)
    mean_field = 1 + np.sum(X**2 / (1 + alpha * (np.sum(X**2, axis=0) - X**2)), axis=1)
    assert criterion(X, y, alpha, "loocv", **UNIT) == pytest.approx(np.mean(r**2), rel=1e-12)
    for name, variance in (("bcv", v), ("bcv-vi", mean_field)):
        expected = np.mean(np.log(2 * np.pi * variance) + r**2 / variance) / 2
        assert criterion(X, y, alpha, name, **UNIT) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(("method", "model"), [x for x in LOSSES if not x[0].random], ids=str)
@given(designs(), seeds)
def test_losses_without_a_shuffle_ignore_row_order(method, model, design, rng):
    sample = design(rng)
    order, alphas = rng.permutation(len(sample.y)), [1e-3, 1, 1e3]
    expected = criterion(sample.X, sample.y, alphas, method, model=model, **UNIT)
    found = criterion(sample.X[order], sample.y[order], alphas, method, model=model, **UNIT)
    np.testing.assert_allclose(found, expected, rtol=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS, ids=repr)
def test_conformance(method):
    """It includes that no α on a fine grid beats the chosen one, and that KL risk is ≥ 0."""
    predbench.check(method)


def test_shuffles_are_uniform_and_keep_rows_whole():
    rng = np.random.default_rng(0)
    y = np.arange(3.0)
    fits = Sample(np.column_stack([y, -y]), y).fits
    draws = [fits.shuffled(rng) for _ in range(6000)]
    assert all(np.array_equal(each.X[:, 1], -each.y) for each in draws)
    _, counts = np.unique([each.y for each in draws], axis=0, return_counts=True)
    assert len(counts) == 6
    assert np.abs(counts - 1000).max() < 4 * np.sqrt(1000)


def test_safebayes_is_not_swamped_by_its_first_term():
    case = next(each for each in REFERENCE if each["name"] == "one column in billions")
    X, y = np.array(case["X"]), np.array(case["y"])
    alpha = select(X, y, "safebayes", **UNIT, shuffle=False, max_alpha=np.inf).alpha
    best = refits.exact_loss("safebayes", "known-variance", X, y, alpha)
    assert all(
        best <= refits.exact_loss("safebayes", "known-variance", X, y, each)
        for each in np.logspace(-20, 8, 29)
    )


def chosen(loss, **options):
    method = selector("custom")(lambda X, y: Loss(loss, **options) if options else loss)
    return select(SAMPLE.X, SAMPLE.y, method, **UNIT).alpha


def test_a_nan_never_wins():
    table = {0.1: np.nan, 1.0: 1.0, 10.0: 0.5}
    assert chosen(lambda alphas: [table[a] for a in alphas], grid=list(table)) == 10
    assert chosen(lambda a: np.where(a < 1e-3, np.nan, np.log(a / 3) ** 2)) == pytest.approx(3)
    with pytest.raises(predbench.Invalid, match="NaN"):
        chosen(lambda a: a * np.nan)


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (lambda a: 5 + 1 / (1 + a), np.inf),
        (lambda a: 5 + a / (1 + a), 0),
        (lambda a: np.log(a / 3e5) ** 2, 3e5),
        (lambda a: np.minimum(np.log(a) ** 2 + 0.01, np.log(a / 1e-5) ** 2), 1e-5),
        (lambda a: np.abs(np.log(a / 0.2)), 0.2),
    ],
)
def test_the_shared_search_is_global(loss, expected):
    assert chosen(loss) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("loss", "cap", "expected"),
    [
        (lambda a: 5 + 1 / (1 + a), np.inf, np.inf),
        (lambda a: 5 + 1 / (1 + a), 10, 10),
        (lambda a: 5 + a / (1 + a), np.inf, 0),
        (lambda a: (1 / (1 + a) - 0.3) ** 2, np.inf, 7 / 3),
        (lambda a: (1 / (1 + a) - 0.3) ** 2, 3, 7 / 3),
        (lambda a: (1 / (1 + a) - 0.0015) ** 2, np.inf, 1997 / 3),
        (
            lambda a: np.minimum((a / (1 + a) - 0.9) ** 2 + 0.01, (a / (0.01 + a) - 0.5) ** 2),
            99,
            0.01,
        ),
        (lambda a: (a / (0.01 + a) - 0.03) ** 2, np.inf, 0.03 / 97),  # below the lowest rung
        (lambda a: np.minimum(1 / (1 + a), np.log(a / 0.152 + 1e-9) ** 2 - 0.1), np.inf, 0.152),
    ],
)
@pytest.mark.parametrize("batch", [1, 1000])
def test_the_search_of_a_costly_loss(loss, cap, expected, batch):
    found = chosen(loss, span=(0.01, 100), max_alpha=cap, costly=Costly(batch))
    assert found == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("best", np.geomspace(0.02, 500, 23))
def test_a_search_that_gives_up_on_small_alphas_still_finds_the_bottom(best):
    def loss(alphas):
        return 1000 * (1 / (1 + alphas / 0.01) - 1 / (1 + best / 0.01)) ** 2

    found = chosen(loss, span=(0.001, 10), costly=Costly(batch=1, hopeless=10))
    assert found == pytest.approx(best, rel=0.03)


@pytest.mark.parametrize("crossing", [3e-9, 0.37, 800.0])
@pytest.mark.parametrize("kink", [0.9, 0.9989, 0.999, 2])
def test_the_last_alpha_at_which_a_ratio_is_below_one(crossing, kink):
    def ratio(alphas):
        x = alphas / crossing
        return np.maximum(x, kink * (x / kink) ** 5) + 1e-3 / x

    expected = optimize.brentq(lambda x: ratio(x * crossing) - 1, 0.5, 2, xtol=1e-12) * crossing
    assert last_below_one(ratio, (1e-12, 1e4)) == pytest.approx(expected, rel=5e-7)


def test_a_loss_of_steps():
    assert 1 <= chosen(lambda a: 1.0 * ((a < 1) | (a > 20))) <= 20


def test_a_minimum_close_to_infinity_is_still_found():
    """With a very strong signal, the best α is about 1e8 times the spectrum's scale, or ∞."""
    rng, found = np.random.default_rng(0), []
    for _ in range(6):
        X = rng.standard_normal((10, 2))
        y = X @ [1e8, 0] + rng.standard_normal(10)
        found.append(alpha := select(X, y, "loocv", **UNIT).alpha)
        best, *others = (
            refits.exact_loss("loocv", "known-variance", X, y, a)
            for a in (alpha, alpha * 1.01, min(alpha, 1e14) / 1.01)
        )
        assert best <= min(others)
    assert min(found) < np.inf == max(found)


def test_an_exact_fit_asks_for_no_tempering():
    X = np.random.default_rng(0).standard_normal((30, 3))
    for name in ("loocv", "train-test", "gcv", "k-fold", "empirical-bayes", "lyddon", "gpc"):
        assert select(X, X @ [1, 2, 3], name, **UNIT).alpha == np.inf, name


@pytest.mark.parametrize(("method", "model"), PAIRS, ids=str)
def test_designs_without_information(method, model):
    for X, y in [
        (np.zeros((5, 2)), np.arange(5.0)),
        (np.eye(3), np.zeros(3)),
        (np.ones((2, 1)), [1, 2]),
    ]:
        assert select(X, y, method, model=model, **UNIT).alpha >= 0


def test_safebayes_with_far_more_columns_than_rows_needs_little_memory():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((10, 200_000))  # a p × p matrix would take 320 GB
    y = rng.standard_normal(10)
    same_products = np.linalg.cholesky(X @ X.T)
    found, expected = (
        criterion(each, y, [1e-6, 1], "safebayes", **UNIT) for each in (X, same_products)
    )
    np.testing.assert_allclose(found, expected)
