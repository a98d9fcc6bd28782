"""No method's evaluation changes what another sees, whatever form a task's data has."""

import threading
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import predbench
from predbench.running.evaluation import Evaluator

REPLICATIONS = 12  # more than are evaluated singly before batches start


class Means(predbench.Task):
    name = "means"

    def inputs(self, data):
        return (data["x"],)


def scores(draw, metrics, *methods):
    metrics = [predbench.Metric(f"m{i}", "means", each) for i, each in enumerate(metrics)]
    evaluator = Evaluator(Means(), draw, metrics, methods, "seed")
    rows = evaluator.run(range(REPLICATIONS), np.ones((len(methods), REPLICATIONS), bool))
    assert {row.message for row in rows} == {""}
    return [[row.scores for row in rows if row.entrant == i] for i in range(len(methods))]


def ragged(x):
    groups = np.empty(2, object)
    groups[:] = x, x[:3].copy()
    return groups


def locked(x):
    return SimpleNamespace(x=x, lock=threading.Lock(), function=lambda: 0)


FORMS = {  # how each holds the numbers, and how they are found in it
    "ragged": (ragged, lambda x: x[0]),
    "locked": (locked, lambda x: x.x),
    "sparse": (lambda x: sparse.csr_array(x[None]), lambda x: x.data),
    "masked": (lambda x: np.ma.array(x, mask=np.arange(len(x)) == 1), lambda x: x),
}


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_a_method_that_writes_to_its_inputs_harms_no_other(form, batched):
    holding, numbers = FORMS[form]

    def spoil(x):
        if form == "masked":
            x = x.copy() if batched and not x.flags.writeable else x
            x[0] = np.ma.masked
        else:
            numbers(x)[:] = 0
        return 0.0

    def method(name, one, batched):
        function = (lambda xs: [one(x) for x in xs]) if batched else one
        return predbench.Method(name, "means", function, batched=batched)

    def draw(rng):
        return {"x": holding(rng.normal(size=9))}

    def mean(x):
        return float(numbers(x).mean())

    itself = [lambda fit, data: fit]
    (alone,) = scores(draw, itself, method("mean", mean, False))
    both = scores(draw, itself, method("spoil", spoil, batched), method("mean", mean, batched))
    assert both[1] == alone


@dataclass(slots=True)
class Truth:
    mu: np.ndarray


@pytest.mark.parametrize(
    ("holding", "mu"),
    [
        (lambda mu: mu, lambda truth: truth),
        (Truth, lambda truth: truth.mu),
        (lambda mu: [mu], lambda truth: truth[0]),
        (pd.Series, lambda truth: truth),
    ],
)
def test_a_metric_that_works_in_place_harms_no_other_method(holding, mu):
    def draw(rng):
        return {"x": rng.normal(size=5), "truth": holding(rng.normal(size=5))}

    def plainly(fit, data):
        return float(np.sum((mu(data["truth"]) - fit) ** 2))

    def on_the_truth(fit, data):
        error = mu(data["truth"])
        error -= fit
        return float(np.sum(error**2))

    methods = [predbench.Method(name, "means", lambda x: x / 2) for name in "ab"]
    assert scores(draw, [on_the_truth], *methods) == scores(draw, [plainly], *methods)


def test_a_truth_that_the_process_keeps_is_put_back():
    mu = np.arange(5.0)

    def on_the_truth(fit, data):
        data["mu"] -= fit
        return float(data["mu"].sum())

    method = predbench.Method("ones", "means", lambda x: np.ones(5))
    (found,) = scores(lambda rng: {"x": np.zeros(5), "mu": mu}, [on_the_truth], method)
    assert found == [[5]] * REPLICATIONS
