"""What a method returns runs later, inside the metrics. Its faults are still the method's."""

import numpy as np
import pytest

import predbench
from predbench_prdes import Prior, Slab, prde, risk

SCENARIO = """
    task = "prde"
    metrics = ["l0_risk"]
    data = { process = "sparse-means", eta = 0.01, r = 1, theta_max_lambda_f = 5 }
"""


def normal(y, mean, variance=2.0):
    return -((y - mean) ** 2 / variance + np.log(2 * np.pi * variance)) / 2


class Custom(Slab):
    mass = 0.01

    def __init__(self, log_shape):
        self.log_shape = log_shape

    def log_marginal(self, x, s):
        return np.log(self.mass) + self.log_shape(x, s)


def returning(output, name="mine"):
    return prde(name)(lambda eta, r: output)


POOLING = {
    "mean-of-x": lambda y, x: normal(y, np.mean(x) + 0 * x),
    "spread-of-x": lambda y, x: normal(y, x * (1 - 1 / (2 + np.var(x)))),
    "share-of-large-x": lambda y, x: normal(y, x * np.mean(np.abs(x) > 3)),
    "only-far-out": lambda y, x: normal(y, np.where(x > 11, np.median(x), x)),
    "mean-of-y": lambda y, x: normal(y, (x + np.mean(y, axis=-1, keepdims=True)) / 2),
    "slab": Prior(0.99, Custom(lambda x, s: normal(x, 0, s + 1 + np.mean(x**2)))),
}


def test_pooling_is_invalid_in_a_run(write):
    methods = [returning(output, name) for name, output in POOLING.items()]
    (case,) = predbench.run(write("s.toml", SCENARIO), methods=methods, jobs=1).scenarios["s"].cases
    failures = list(case.failures())
    assert {each.method for each in failures} == set(POOLING)
    for each in failures:
        assert each.status == "invalid"
        assert "pools over its array" in each.message


@pytest.mark.parametrize("name", POOLING)
def test_check_catches_pooling(name):
    with pytest.raises(AssertionError, match="pools over its array"):
        predbench.check(returning(POOLING[name]), examples=5)


def failing_far_out(error):
    def log_shape(x, s):
        if np.max(x) > 400:
            raise error
        return normal(x, 0, s + 4)

    return log_shape


@pytest.mark.parametrize("as_slab", [False, True])
@pytest.mark.parametrize(
    ("error", "kind", "text"),
    [
        (ZeroDivisionError("too far"), predbench.MethodError, "^ZeroDivisionError: too far$"),
        (predbench.Skip("too far"), predbench.Skip, "^too far$"),
        (predbench.Invalid("too far"), predbench.Invalid, "^too far$"),
    ],
)
def test_a_late_exception_is_the_methods(as_slab, error, kind, text):
    shape = failing_far_out(error)
    output = Prior(0.99, Custom(shape)) if as_slab else lambda y, x: normal(y, x) + 0 * shape(x, 1)
    assert risk(returning(output), 1, eta=0.01, r=1) > 0
    with pytest.raises(kind, match=text) as caught:
        risk(returning(output), 500, eta=0.01, r=1)
    assert error in (caught.value, caught.value.__cause__)


def test_a_slab_of_the_wrong_shape_is_invalid():
    with pytest.raises(predbench.Invalid, match="must broadcast"):
        risk(returning(Prior(0.99, Custom(lambda x, s: np.zeros(3)))), 1, eta=0.01, r=1)


def test_a_density_may_overwrite_its_arguments():
    def in_place(y, x):
        x *= 0.5
        return normal(y, x)

    expected = risk(returning(lambda y, x: normal(y, x / 2)), [0, 3], eta=0.01, r=1)
    np.testing.assert_array_equal(risk(returning(in_place), [0, 3], eta=0.01, r=1), expected)
