import math
import subprocess
import sys

import pytest

import predbench
from commands import install, plugin
from predbench_selectors import selector

FAULTY = """
import itertools

def normal(y, mean, variance):
    return -0.5 * ((y - mean) ** 2 / variance + np.log(2 * np.pi * variance))

@selector("nan")
def nan(X, y): return np.nan if len(y) > 11 else 1

@selector("negative")
def negative(X, y): return y.mean()

@selector("writes")
def writes(X, y):
    y -= y.mean()
    return 1

@selector("global-randomness")
def global_randomness(X, y, rng): return np.random.rand()

@selector("own-generator")
def own_generator(X, y, rng): return np.random.default_rng().random()

calls = []
@selector("counts")
def counts(X, y):
    calls.append(1)
    return len(calls)

memo = {}
@selector("remembers")
def remembers(X, y): return memo.setdefault(len(y), y.var())

@selector("peeks", batched=True)
def peeks(X, y, rngs): return np.full(len(y), y.var())

@selector("fair-batch", batched=True)
def fair_batch(X, y, rngs): return y.var(axis=1) * [each.random() for each in rngs]

@prde("heavy")
def heavy(eta, r): return lambda y, x: normal(y, x, 1 + r) + np.log(1.2)

@prde("negative-risk")
def negative_risk(eta, r): return lambda y, x: normal(y, x, 1 + r) + 5

@prde("lopsided")
def lopsided(eta, r): return lambda y, x: normal(y, x + 0.5 * np.tanh(x) ** 2, 1 + r)

def cut(y, x): return normal(y, x * (np.abs(x) > 2), 2)

@prde("jumps")
def jumps(eta, r): return cut

@prde("declared")
def declared(eta, r): return Density(cut, jumps=[2])

from predbench_prdes import Prior, Slab

class Unweighted(Slab):
    def __init__(self, mass): self.mass = mass
    def log_marginal(self, x, s): return normal(x, 0, s + 1)

@prde("unweighted")
def unweighted(eta, r): return Prior(1 - eta, Unweighted(eta))
"""


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("nan", "got nan"),
        ("negative", "alpha must be a number in"),
        ("writes", "wrote to its inputs"),
        ("global-randomness", "randomness from rng"),
        ("own-generator", "randomness from rng"),
        ("counts", "keeps no state"),
        ("remembers", "keeps no state"),
        ("peeks", "does not depend on the batch"),
        ("heavy", "integrates to 1.2"),
        ("negative-risk", "integrates to 148.4"),  # only too much mass can make a KL risk negative
        ("unweighted", "declares the mass 0.01, but its marginal holds 1 or more"),
        ("lopsided", "not even"),
        ("jumps", "undeclared jump at x = -?2;"),
    ],
)
def test_each_fault_is_caught(name, message):
    with pytest.raises(AssertionError, match=message) as caught:
        predbench.check(name, plugins=[plugin(FAULTY)])
    assert "smallest failing input" in str(caught.value)


def test_the_risk_property_itself_sees_a_negative_risk(monkeypatch):
    from predbench_prdes import conformance
    from predbench_prdes.integration.density_risk import DensityRule

    monkeypatch.setattr(DensityRule, "_require_mass", lambda self, x: None)
    monkeypatch.setattr(conformance, "PROPERTIES", conformance.PROPERTIES[1:])
    with pytest.raises(AssertionError, match="the KL risk is negative"):
        predbench.check("negative-risk", plugins=[plugin(FAULTY)])


@pytest.mark.slow
def test_a_selectors_risk_property_sees_a_negative_risk(monkeypatch):
    from predbench_selectors.processes.noises import NormalNoise

    monkeypatch.setattr(NormalNoise, "entropy", lambda self: 3.0)
    with pytest.raises(AssertionError, match="the KL risk is -"):
        predbench.check("bayes")


@pytest.mark.slow
def test_a_selector_is_checked_under_every_model_that_it_applies_to():
    @selector("fussy")
    def fussy(fits):
        return 1.0 if fits.fit(1.0).degrees == math.inf else math.nan

    with pytest.raises(AssertionError, match="fussy, under the model unknown-variance: returns a"):
        predbench.check(fussy, examples=2)
    predbench.check(selector("x", models="known-variance")(fussy.function), examples=2)
    with pytest.raises(predbench.InputError, match="applies to none"):
        predbench.check(selector("x", models="known-varaince")(fussy.function))


@pytest.mark.slow
def test_models_are_listed_checked_and_timed(cli):
    assert "a0=2.0, b0=1.0" in cli("list", "models").stdout
    assert "ok    the model unknown-variance" in cli("check", "unknown-variance").stdout
    benchmarks = predbench.method_benchmarks()
    for name, model, count in [
        ("model_poisson", "poisson", 13),
        ("safebayes_i_log", "logistic", 1),
    ]:
        benchmark = benchmarks[f"selector_{name}"]()
        benchmark.setup("small")
        benchmark.time_evaluate("small")
        assert benchmark.evaluator.source.model.name == model
        assert len(benchmark.entrants) >= count


FAULTY_MODELS = """
from scipy.special import huber
from predbench_selectors import model

@model("concave")
def concave(eta, y): return np.log1p((y - eta) ** 2)

@model("summed")
def summed(eta, y): return np.sum((y - eta) ** 2)

@model("pooled")
def pooled(eta, y): return (y - eta) ** 2 / (1 + eta.std())

@model("kinked")
def kinked(eta, y): return np.abs(y - eta)

@model("too-heavy", response="count", likelihood=True)
def too_heavy(eta, y): return np.exp(eta) - y * eta

@model("declared", kinks=lambda y: [y - 1, y + 1])
def declared(eta, y): return np.maximum(np.abs(y - eta) - 1, 0)

@model("exponential", response="positive", likelihood=True)
def exponential(eta, y): return eta + y * np.exp(-eta)

@model("robust")
def robust(eta, y, width: float = 1.345): return huber(width, y - eta)
"""


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("concave", "concave at eta"),
        ("summed", "must return a loss for each eta"),
        ("pooled", "depends on the other rows"),
        ("kinked", "the slope jumps at"),
        ("too-heavy", "adds up to"),
    ],
)
def test_each_fault_of_a_model_is_caught(name, message):
    with pytest.raises(AssertionError, match=message):
        predbench.check(name, plugins=[plugin(FAULTY_MODELS)], examples=5)


@pytest.mark.slow
def test_sound_models_pass():
    predbench.check("declared", "exponential", "robust", plugins=[plugin(FAULTY_MODELS)])
    predbench.check(*predbench.Registry().models("selector"))


@pytest.mark.slow
def test_a_new_models_package_works_unedited(cli, study):
    cli("new", "model", "my-loss")
    env = install("./my-loss", "site")
    assert "ok    the model my-loss" in cli("check", "my-loss", env=env).stdout
    file = study(replications=3, more='model = "my-loss"')
    cli("run", file, "--method", "sandwich", "--no-report", env=env)
    names = "import predbench; print(*predbench.method_benchmarks('predbench-model-my-loss'))"
    found = subprocess.check_output([sys.executable, "-c", names], env=env, text=True)
    assert found.split() == ["selector_model_my_loss"]
    assert "already" in cli("new", "model", "logistic", code=2).stderr


@pytest.mark.slow
def test_the_command(cli):
    file = plugin(FAULTY)
    assert cli("check", "fair-batch", "declared", "--plugin", file).stdout.count("ok ") == 2
    said = cli("check", "nan", "--plugin", file, code=1).stdout
    assert (
        len(said.partition("y = [")[2].partition("]")[0].split(",")) == 12
    )  # shrunk to the least n
    cli("check", "--plugin", plugin("import no_such_module", "broken.py"), code=2)


def test_checking_leaves_the_methods_own_classes_alone():
    settings = {"alpha": 1.0}

    class Rule:
        def alpha(self):
            return settings["alpha"]

    predbench.check(selector("classy")(lambda X, y: Rule().alpha()), examples=2)
    settings["alpha"] = 2.0
    assert Rule().alpha() == 2
