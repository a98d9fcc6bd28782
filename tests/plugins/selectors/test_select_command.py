import json
import re
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from predbench import InputError
from predbench_selectors import select
from predbench_selectors.cli import select_command

FILE = Path(__file__).parent / "data" / "wages.csv"
FORMULA = "log(wage) ~ education + region"


def run(*words, file=FILE, formula=FORMULA):
    arguments = [str(file), "--formula", formula, *words]
    return CliRunner().invoke(select_command, arguments, catch_exceptions=False).stdout


def alphas(*words, **data):
    found = json.loads(run("--format=json", *words, **data))
    return {each["method"]: float(each["alpha"]) for each in found["selectors"]}


def expected(method, **options):
    return select(pd.read_csv(FILE), formula=FORMULA, method=method, **options)


def test_boston_fits_on_one_screen():
    lines = run(file="MASS::Boston", formula="medv ~ .").splitlines()
    assert len(lines) <= 50
    assert max(map(len, lines)) <= 100


def test_the_screen_says_what_to_use():
    text = run()
    assert "region: factor with levels" in text
    assert f"For intervals, use alpha = {expected('sandwich').alpha:.3g} (sandwich)" in text
    assert f"For prediction, use alpha = {expected('bcv').alpha:.3g} (bcv)" in text
    (row,) = re.findall(r"(?m)^education .*", text)
    tables = [expected(name).table().loc["education"] for name in ("sandwich", "bayes")]
    numbers = [each[key] for each in tables for key in ("mean", "low", "high")]
    assert [*map(float, row.split()[1:])] == pytest.approx(numbers, rel=1e-4)
    assert "lyddon" in text
    assert run("--coefficients").count(" education  ") > 10


def test_an_interval_of_no_width_is_never_shown():
    assert re.search(r"(?m)^ +education +\S+$", run("--method=mle"))
    (mle,) = json.loads(run("--method=mle", "--format=json"))["selectors"]
    assert {each["low"] for each in mle["coefficients"]} == {None}


def test_the_level_and_options_reach_the_selectors():
    found = alphas("--level=0.8", "--option", "shuffle=false", "--option", "k-fold.grid=[0.5, 7]")
    assert found["gpc"] == expected("gpc", level=0.8).alpha
    assert found["sandwich"] == expected("sandwich", level=0.8).alpha
    assert found["train-test"] == expected("train-test", shuffle=False).alpha
    assert found["k-fold"] in (0.5, 7)
    assert found["loocv"] == expected("loocv").alpha
    assert "InvGamma(5," in run("--model=unknown-variance", "--option=a0=5", "--method=bayes")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--option", "shar=0.5"], "--option shar: .* did you mean 'share'"),
        (["--option", "share=0.5", "--method=bcv"], "neither the model nor a chosen selector"),
        (["--option", "share=two"], "for train-test: share: should be a valid number"),
        (["--option", "share"], "KEY=VALUE"),
        (["--model", "unknown"], "--model: unknown model 'unknown'"),
        (["--method", "safebayes-i-log"], "not for 'known-variance'"),
    ],
)
def test_bad_options(words, message):
    with pytest.raises(InputError, match=message):
        run(*words)
