"""What scenarios of the selector task give, and what they refuse."""

import gc
import pickle
from pathlib import Path
from types import FunctionType, ModuleType

import numpy as np
import pandas as pd
import pytest

import predbench
from commands import plugin
from predbench_selectors import Posterior, select, selector
from predbench_selectors.conformance import Design
from predbench_selectors.metrics import coefficient_gap, coverage, regret
from predbench_selectors.processes.linear import Linear
from predbench_selectors.processes.subsample import subsample


def scenario(write, metrics, data, more=""):
    return write("s.toml", f'task = "selector"\nmetrics = {metrics}\ndata = {{ {data} }}\n{more}')


@pytest.fixture
def table():
    """500 rows from a correct model, in table.csv."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.standard_normal((500, 2)), columns=["x", "z"])
    frame["y"] = 3 + frame.x - frame.z / 2 + 2 * rng.standard_normal(500)
    frame.to_csv("table.csv", index=False)
    return 'process = "subsample", file = "table.csv", formula = "y ~ x + z"'


@pytest.mark.slow
def test_subsamples_cover_alike_whatever_share_of_the_rows_they_take(write, table):
    more = """
        replications = 1000
        methods = ["bayes", { name = "schedule", options = { gamma = 0, c = 5 } }]
        grid = { n = [50, 400, 499] }
    """
    results = predbench.run(scenario(write, ["coverage"], table, more))
    for case in results.scenarios["s"].cases:
        assert case.of("bayes", "coverage").mean() == pytest.approx(0.95, abs=0.025)
        assert case.of("schedule", "coverage").mean() == pytest.approx(0.33, abs=0.06)  # χ²₃


@pytest.mark.parametrize(
    ("index", "message"),
    [("9", "has 2 coefficients"), ("0", "has 2 coefficients"), ("dose", "no coefficient 'dose'")],
)
def test_a_coefficient_that_does_not_exist_is_refused_at_once(write, index, message):
    data = 'process = "linear", n = 9, beta = [1, 2, 3], omit = [1]'
    with pytest.raises(predbench.InputError, match=rf"s.toml: metrics: .*\[{index}\].*{message}"):
        predbench.run(scenario(write, [f"coefficient_gap[{index}]"], data))


def test_a_misspelt_coefficient_gets_a_hint(write, table):
    with pytest.raises(predbench.InputError, match="did you mean 'Intercept'"):
        predbench.run(scenario(write, ["coefficient_gap[intercpt]"], f"{table}, n = 50"))


METRICS = """
def sd(posterior, sample):
    return posterior.covariance[-1, -1] ** 0.5

def error(posterior, sample):
    \"\"\"How far the posterior is from least squares on the sample's own arrays.\"\"\"
    return np.abs(posterior.mean - np.linalg.lstsq(sample.X, sample.y)[0]).max()

def truth(posterior, sample):
    return sample.beta[-1]

def test_response(posterior, sample):
    return np.mean((sample.test.mean - sample.test.X @ sample.beta) ** 2 + sample.test.variance)

@predbench.hookimpl
def predbench_metrics():
    scores = [sd, error, truth, test_response]
    return [predbench.Metric(each.__name__, "selector", each) for each in scores]
"""


@pytest.mark.slow
@pytest.mark.parametrize("simulated", [True, False])
def test_a_plugins_metric_sees_the_datas_own_units(write, table, simulated):
    data = 'process = "linear", beta = [1, -0.5], noise = { kind = "normal", sd = 2 }'
    grid = "replications = 20\ngrid = { prior_variance = [10, 10000] }"
    file = scenario(
        write,
        ["sd", "error", "truth", "test_response"],
        f"{data if simulated else table}, n = 100, noise_variance = 4",
        grid,
    )
    results = predbench.run(file, plugins=plugin(METRICS), methods=["bayes", "mle"])
    for case in results.scenarios["s"].cases:
        assert case.of("bayes", "sd").mean() == pytest.approx(2 / 100**0.5, rel=0.1)
        assert case.of("mle", "error").max() < 1e-10
        assert case.of("mle", "truth").mean() == pytest.approx(-0.5, abs=0.2)
        assert case.of("mle", "test_response").mean() == pytest.approx(4, rel=0.15)


def test_coefficient_gaps_by_name_and_by_number(table):
    model = predbench.find_model("selector", "known-variance")
    frame = pd.read_csv("table.csv")
    whole = np.linalg.lstsq(np.column_stack([np.ones(500), frame.x, frame.z]), frame.y)[0]
    real = subsample(50, "y ~ x + z", Path("table.csv"))
    simulated = Linear(50, (1.0, 2.0, 3.0), omit=(2,), prior_variance=9.0, noise_variance=0.5)
    for process, target, names in [(real, whole, ["3", "z"]), (simulated, [1, 3], ["2", "x3"])]:
        sample = process.under(model)(np.random.default_rng(0))
        expected = np.linalg.lstsq(sample.X, sample.y)[0][-1] - target[-1]
        for name in names:
            assert coefficient_gap(Posterior(sample, np.inf), sample, name) == pytest.approx(
                expected
            )


SELECTORS = """
from predbench_selectors import point_loss

@selector("old")
def old(X, y, rng): return y.var()

@selector("only-unknown", models="unknown-variance")
def only_unknown(X, y): return 1

@selector("halves")
def halves(fits):
    half = fits.n // 2
    return fits.held_out(point_loss, [slice(half), slice(half, None)])
"""


@pytest.mark.slow
def test_models_share_their_datasets_and_have_their_own_selectors(write):
    more = """
        replications = 6
        methods = [
            "old", "only-unknown", "halves", "empirical-bayes",
            { name = "k-fold", options = { folds = 2, shuffle = false } },
        ]
        grid = { model = ["known-variance", "unknown-variance"] }
    """
    file = scenario(write, ["alpha"], 'process = "linear", n = 20, beta = [1, 2]', more)
    results = predbench.run(file, plugins=plugin(SELECTORS))
    known, unknown = results.scenarios["s"].cases
    assert results.ok
    assert (known.left_off, unknown.left_off) == (["only-unknown"], ["empirical-bayes"])
    np.testing.assert_array_equal(known.of("old", "alpha"), unknown.of("old", "alpha"))
    np.testing.assert_allclose(unknown.of("halves", "alpha"), known.of("k-fold", "alpha"))


def test_a_third_argument_that_is_not_the_generator_is_an_option():
    with pytest.raises(predbench.InputError, match="model: this key is required"):
        select([[1.0], [2], [4]], [1, 3, 3], selector("mine")(lambda X, y, model: 1))


def reachable(root):
    """Every object that can be reached from this one, other than through modules and classes."""
    seen = {}
    todo = [root]
    while todo:
        each = todo.pop()
        if id(each) not in seen and not isinstance(each, type | ModuleType):
            seen[id(each)] = each
            if isinstance(each, FunctionType):
                todo += each.__closure__ or ()
            else:
                todo += [*gc.get_referents(each), getattr(each, "base", None)]
    return seen


@pytest.mark.parametrize("model", list(predbench.Registry().models("selector")))
def test_a_selector_cannot_reach_the_truth(model):
    design = Design(30, 2, 1.0, "none", predbench.find_model("selector", model))
    sample = design(np.random.default_rng(0))
    regret(Posterior(sample, 1.0), sample)
    found = reachable(sample.fits)
    assert id(sample.fits.X) in found
    assert not {id(sample), id(sample.beta), id(sample.test), id(sample.test.X)} & set(found)


def test_a_source_pickles_the_same_after_use(table):
    model = predbench.find_model("selector", "unknown-variance")
    for process in (Linear(9, (1.0, 2.0), omit=(1,)), subsample(9, "y ~ x", Path("table.csv"))):
        source = process.under(model)
        before = pickle.dumps(source)
        sample = source(np.random.default_rng(0))
        coverage(Posterior(sample, 1.0), sample)
        assert pickle.dumps(source) == before


def test_a_metric_that_a_model_lacks_is_refused_at_once(write):
    data = 'process = "linear", n = 9, beta = [1]'
    with pytest.raises(predbench.InputError, match=r"metrics: bvm_tv: .*'known-variance'"):
        predbench.run(scenario(write, ["bvm_tv"], data, 'model = "unknown-variance"'))


@pytest.mark.slow
def test_sandwich_is_scored_under_the_prior_that_select_gives_it(write):
    rng = np.random.default_rng(0)
    a = rng.normal(size=3000)
    b = a + 0.1 * rng.normal(size=3000)
    pd.DataFrame({"a": a, "b": b, "y": 10 * (a - b) + rng.normal(size=3000)}).to_csv("close.csv")
    text = """
        task = "selector"
        replications = 100
        metrics = ["interval_coverage[a]", "log_loss", "regret"]
        data = { process = "subsample", file = "close.csv", formula = "y ~ a + b", n = 100 }
    """
    results = predbench.run(write("s.toml", text), methods=["sandwich", "bayes", "mle"])
    (case,) = results.scenarios["s"].cases
    assert case.of("bayes", "interval_coverage[a]").mean() < 0.1
    assert case.of("sandwich", "interval_coverage[a]").mean() > 0.88
    behind_mle = {x: case.of("sandwich", x) - case.of("mle", x) for x in ("log_loss", "regret")}
    assert abs(behind_mle["log_loss"].mean()) < 0.01
    np.testing.assert_allclose(behind_mle["regret"], behind_mle["log_loss"], atol=1e-6)
