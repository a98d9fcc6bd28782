"""What scenarios of the selector task give, and what they refuse."""

import numpy as np
import pandas as pd
import pytest

import predbench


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
