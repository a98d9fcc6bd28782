"""The task `adaptive`: its losses, its guards, its scenarios and the prdes that it adopts."""

import math
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import predbench
from commands import plugin
from predbench_prdes import Normals, Prior, Vector, adaptive, prde, predictive, risk
from predbench_prdes.learning.processes.means import Means

DATA = Path(__file__).parent / "data"
REGISTRY = predbench.Registry()
TASK = REGISTRY.tasks["adaptive"]
METHODS = REGISTRY.methods("adaptive")
SMALL = """
    task = "adaptive"
    metrics = ["kl_risk", "squared_error", "log_loss"]
    replications = 3
    data = { process = "means", n = 60, signals = 6, size = 4, r = 0.5, variance_spread = 3 }
"""


def normal(y, mean, variance):
    return -((y - mean) ** 2 / variance + np.log(2 * np.pi * variance)) / 2


def laws_of(method, data):
    return TASK.accept(method.apply_one(TASK.inputs(data), None), data, method)


def run(write, text, methods, **options):
    results = predbench.run(write("s.toml", text), methods=methods, jobs=1, **options)
    return results.scenarios["s"].cases


def test_no_rule_is_listed_twice():
    assert set(METHODS) == {
        *("laplace", "laplace-scale", "point-normal", "horseshoe", "normal", "ash", "uniform"),
        *("npmle", "npmle-raw", "plugin-eb", "plugin-narrow-eb", "thresholded-eb", "e-grid-eb"),
        *("p-grid-eb", "bi-grid-eb", "sus-eb", "clustered-eb", "least-favourable-eb"),
    }


@pytest.mark.parametrize("name", ["npmle-raw", "laplace", "e-grid-eb", "thresholded-eb"])
@pytest.mark.parametrize(("r", "spread"), [(0.02, 1), (1, 1), (0.1, 4)])
def test_losses_against_quadrature(name, r, spread):
    data = Means(200, 20, 5.0, r, variance_spread=spread)(np.random.default_rng(0))
    laws = laws_of(METHODS[name], data)
    theta = data.theta.copy()
    theta[0] /= 2  # between the prior's modes, where the log density has a sharp bend
    sd = np.sqrt(r * data.observed.s)
    z = np.linspace(-8, 8, 1601)[:, None]
    log_ratios = stats.norm.logpdf(z) - np.log(sd) - laws.log_density(theta + sd * z)
    expected = integrate.simpson(stats.norm.pdf(z) * log_ratios, x=z[:, 0], axis=0)
    np.testing.assert_allclose(laws.kl_losses(theta), expected, atol=1e-5)


def test_a_fixed_prior_has_the_exact_risk_of_the_prde_task():
    method = adaptive("told")(
        lambda x, variance, r: predbench.find_method("prde", "p-grid")(0.1, r)
    )
    data = Means(40_000, 20_000, 3.0, 0.25)(np.random.default_rng(1))
    losses = laws_of(method, data).kl_losses(data.theta).reshape(2, -1)
    errors = losses.mean(axis=1) - risk("p-grid", [3, 0], 0.1, 0.25)
    assert np.all(np.abs(errors) < 3.5 * stats.sem(losses, axis=1))


@pytest.mark.slow
def test_every_form_of_one_rule_scores_alike(write):
    def spread(variance, r):
        return variance * (1 + r)

    methods = [
        adaptive("of-y")(lambda x, s, r: lambda y: normal(y, x, spread(s, r))),
        adaptive("of-y-and-x")(lambda x, s, r: lambda y, x: normal(y, x, spread(s, r))),
        prde("flat")(lambda eta, r: lambda y, x: normal(y, x, 1 + r)),
        "uniform",
    ]
    (case,) = run(write, SMALL, methods)
    for metric in ("kl_risk", "squared_error", "log_loss"):
        for label in ("of-y", "of-y-and-x", "flat-eb"):
            np.testing.assert_allclose(case.of(label, metric), case.of("uniform", metric), 1e-7)


CHEATS = {
    "pools-rows": (lambda x, s, r: lambda y: normal(y, y.mean(axis=0), s), "pools over"),
    "pools-columns": (
        lambda x, s, r: lambda y: normal(y, np.roll(y, 1, axis=-1), s),
        "pools over",
    ),
    "too-heavy": (lambda x, s, r: lambda y: normal(y, x, s) + 0.01 * (x == x.max()), "to 1.01"),
    "nan": (lambda x, s, r: lambda y: np.log(y), "is nan"),
    "no-density": (lambda x, s, r: x, "must return a Prior"),
    "light-prior": (lambda x, s, r: Prior(0.5, Normals(0.1, 0)), "mass 0.6"),
}


@pytest.mark.slow
def test_improper_densities_are_invalid(write):
    methods = [adaptive(name)(function) for name, (function, _) in CHEATS.items()]
    methods.append(prde("pools-x")(lambda eta, r: lambda y, x: normal(y, x + x.mean(), 2)))
    (case,) = run(write, SMALL, methods)
    failures = {each.method: each for each in case.failures()}
    for name, message in {**{k: v[1] for k, v in CHEATS.items()}, "pools-x-eb": "pools"}.items():
        assert (failures[name].status, failures[name].times) == ("invalid", 3)
        assert message in failures[name].message


def test_inputs_lead_neither_to_the_truth_nor_to_the_future():
    table = np.random.default_rng(2).uniform(1, 2, (5, 10))
    for each in TASK.inputs(Vector(*table)):
        assert not each.flags.writeable
        while each is not None:
            assert each.size == 10
            assert not np.shares_memory(each, table)
            each = each.base


@pytest.mark.parametrize("name", list(METHODS))
def test_conformance(name):
    predbench.check(METHODS[name], examples=4)


def test_check_catches_a_method_that_depends_on_the_order():
    first = adaptive("first")(lambda x, variance, r: Prior(0, Normals(1, x[0], 1)))
    with pytest.raises(AssertionError, match="permutes its answer"):
        predbench.check(first, examples=5)


def test_an_adopted_prde_keeps_its_options_files_and_randomness(write):
    write("mine/width.txt", "2")
    text = """
        from pathlib import Path

        @prde("wide", citation="Me", depends=["width.txt"])
        def wide(eta, r, rng, factor: float = 1.0):
            "A wide normal."
            variance = factor * float(Path(__file__).with_name("width.txt").read_text())
            variance += 0 * rng.random()
            return lambda y, x: -((y - x) ** 2 / variance + np.log(2 * np.pi * variance)) / 2
    """
    file = plugin(text, "mine/wide.py")
    method = predbench.Registry([file]).methods("adaptive")["wide-eb"]
    assert (method.summary, method.citation) == ("A wide normal.", "Me")
    assert method.depends == [Path("mine/width.txt").resolve()]
    with pytest.raises(predbench.InputError, match="factor: should be a valid number"):
        method.using(factor="much")
    listed = 'methods = ["uniform", { name = "wide-eb", options = { factor = 0.75 } }]\n'
    (case,) = run(write, listed + SMALL, None, plugins=[file])
    np.testing.assert_allclose(case.of("wide-eb", "kl_risk"), case.of("uniform", "kl_risk"))
    copy = pickle.loads(pickle.dumps(METHODS["clustered-eb"].using(size=2)))
    assert len(copy(np.arange(9.0), np.ones(9), 1.0).slabs[0].positions) == 2


@pytest.mark.slow
def test_risks_of_an_independent_implementation(write):
    """Its 100 replications had other seeds, so the two may differ by 4 joint standard errors."""
    expected = pd.read_csv(DATA / "adaptive_risks.csv")
    designs = {"5x3": (5, 3), "50x5": (50, 5), "500x3": (500, 3)}
    methods = [x for x in expected.method.unique() if x in METHODS]
    for design, (signals, size) in designs.items():
        text = f"""
            task = "adaptive"
            metrics = ["kl_risk", "squared_error"]
            replications = 30
            data = {{ process = "means", n = 1000, signals = {signals}, size = {size}, r = 1 }}
        """
        (case,) = run(write, text, methods)
        rows = expected[expected.signals == design].set_index("method")
        for label in case.labels:
            for metric, column in (("kl_risk", "kl_r1"), ("squared_error", "squared_error")):
                values = case.of(label, metric)
                error = math.hypot(stats.sem(values), rows.loc[label, f"{column}_se"])
                assert abs(values.mean() - rows.loc[label, column]) < 4 * error, (design, label)


# From the same independent implementation: births, and baseball.
LOG_LOSSES = {
    "uniform": (-0.7505, -1.5923),
    "normal": (-1.0205, -1.6281),
    "laplace": (-1.0276, -1.6748),
    "horseshoe": (-1.0293, -1.6739),
    "clustered-eb": (-1.0320, -1.6570),
    "laplace-scale": (-1.0335, -1.6697),
    "point-normal": (-1.0345, -1.6466),
    "ash": (-1.0345, -1.6577),
    "npmle-raw": (-1.0392, -1.6793),
    "npmle": (-1.0394, -1.6998),
}


@pytest.mark.slow
def test_the_real_data():
    results = predbench.run("births", "baseball", methods=list(LOG_LOSSES), jobs=1)
    for method, expected in LOG_LOSSES.items():
        for name, value in zip(("births", "baseball"), expected, strict=True):
            losses = results.scenarios[name].cases[0].of(method, "log_loss")
            assert len(losses) == 20
            assert losses.mean() == pytest.approx(value, abs=1e-4)


OWN = """
    task = "adaptive"
    metrics = ["log_loss"]
    [data]
    process = "past-future"
    file = "pairs.csv"
    past = "before"
    future = "after"
    past_se = "se"
    future_se = 20
"""


@pytest.fixture
def pairs():
    rng = np.random.default_rng(3)
    theta = 80 * (rng.random(90) < 0.2)
    se = rng.uniform(10, 30, 90)
    table = pd.DataFrame(
        {"before": rng.normal(theta, se), "after": rng.normal(theta, 20), "se": se}
    )
    table["site"] = np.repeat(["a", "b", "c"], [10, 30, 50])
    table.to_csv("pairs.csv", index=False)
    return table


def held_out(table):
    law = predictive(table.before, "laplace", past_variance=table.se**2, future_variance=400)
    return -law.log_density(table.after)


@pytest.mark.slow
def test_a_users_pairs(write, pairs):
    losses = held_out(pairs)
    by_rows = run(write, OWN, ["laplace"])[0].of("laplace", "log_loss")
    assert (len(by_rows), by_rows.mean()) == (40, pytest.approx(losses.mean()))

    by_sites = run(write, OWN + 'group = "site"', ["laplace"])[0].of("laplace", "log_loss")
    residuals = pd.Series(losses - losses.mean()).groupby(pairs.site).sum()
    assert by_sites.mean() == pytest.approx(losses.mean())
    assert stats.sem(by_sites) == pytest.approx(math.sqrt(3 / 2 * np.sum(residuals**2)) / 90)

    apart = run(write, OWN + 'group = "site"\nfit = "apart"', ["laplace"])[0]
    expected = [held_out(rows).mean() for _, rows in pairs.groupby("site")]
    np.testing.assert_allclose(apart.of("laplace", "log_loss"), expected)


@pytest.mark.slow
def test_a_table_that_is_scored_in_part_says_so(write, pairs):
    file = write("own.toml", OWN)

    def note(**options):
        results = predbench.run(file, methods=["normal"], out="out", report=False, **options)
        return results.scenarios["own"].cases[0].note

    assert "Only the first 5 of its 40 parts" in note(replications=5)
    assert "Only" not in note()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OWN.replace("log_loss", "kl_risk"), "kl_risk needs the true means"),
        (OWN.replace('"se"', '"after"'), r"pairs.csv, line \d+: after is -.*must be positive"),
        (OWN.replace("= 20", "= 0.001"), r"pairs.csv, line 2: 0.001: the future's variance"),
        (OWN + 'fit = "apart"', "needs a column in `group`"),
        (OWN + 'group = "se"\nfit = "apart"', "this one row alone"),
        (SMALL.replace("signals = 6", "signals = 61"), "signals: at most n = 60"),
    ],
)
def test_bad_scenarios(write, pairs, text, message):
    with pytest.raises(predbench.InputError, match=message):
        run(write, text, ["laplace"])
