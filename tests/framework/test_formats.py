import csv
import io
import json
from pathlib import Path

import pandas as pd
import pytest

import predbench
from predbench.contracts.rounding import with_error
from predbench.report.boards import render
from predbench_selectors import selector

ODD = ["<b>x</b>", "a_b%", "=1+1", "$a|b$ \\input{x}"]


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    out = tmp_path_factory.mktemp("odd")
    methods = [selector(name)(lambda X, y, i=i: 10.0**-i) for i, name in enumerate(ODD)]
    methods += ["mle", "sus", "uniform"]
    return predbench.run(
        "heavy-tails", "sparse-misjudged", methods=methods, replications=8, out=out, report=False
    )


@pytest.mark.parametrize(
    ("value", "se", "text"),
    [
        (0.123456, 0.00123, "0.1235 ± 0.0012"),
        (0.123456, 0.0996, "0.12 ± 0.10"),
        (-0.00004, 0.02, "0.000 ± 0.020"),
        (12345.6, 23, "12346 ± 23"),
        (12345.6, 230, "1.235e4 ± 2.3e2"),
        (997, 995, "1.0e3 ± 1.0e3"),
        (1.23456e-12, 1e-15, "1.2346e-12 ± 1.0e-15"),
        (float("inf"), float("nan"), "inf"),
        (1, 0, "1 ± 0"),
    ],
)
def test_digits_follow_the_standard_error(value, se, text):
    assert with_error(value, se) == text


@pytest.mark.slow
def test_json_is_valid_and_keeps_infinity(odd):
    rows = json.loads(
        render(list(odd.scenarios.values()), style="json"), parse_constant=pytest.fail
    )
    assert {row["mean"] for row in rows if row["method"] == "sus"} == {"inf"}
    assert set(ODD) < {row["method"] for row in rows}
    assert {row["reference"] for row in rows} == {"best alpha in hindsight", "lower bound"}


def test_alpha_is_never_averaged(odd):
    board = odd.leaderboard("alpha").set_index("method")
    assert board["mean"].isna().all()
    assert set(board.share_high["mle"]) == {1}
    assert set(board["median"]["a_b%"]) == {0.1}


def test_spreadsheets_get_no_formula(odd, cli):
    for words in (
        ["export"],
        ["leaderboard", "--format", "csv"],
        ["leaderboard", "--standings", "--format", "csv"],
    ):
        names = {
            row["method"] for row in csv.DictReader(io.StringIO(cli(*words, odd.folder).stdout))
        }
        assert {"'=1+1", "<b>x</b>"} < names
        assert "=1+1" not in names


def test_latex_markdown_and_html_are_escaped(odd):
    latex = render(list(odd.scenarios.values()), style="latex")
    assert latex.isascii()
    assert all(
        each in latex
        for each in (
            r"\toprule",
            r"a\_b\%",
            r"\textless{}b\textgreater{}",
            r"\textbackslash{}input\{x\}",
        )
    )
    markdown = render(list(odd.scenarios.values()), style="markdown")
    assert "&lt;b&gt;x" in markdown
    assert r"\$a\|b\$" in markdown
    assert "<b>" not in odd._repr_html_()


def test_a_metric_that_was_not_recorded(odd, cli):
    assert (
        "did you mean 'kl_risk'"
        in cli("leaderboard", odd.folder, "--metric", "klrisk", code=2).stderr
    )
    assert "seconds" in cli("leaderboard", odd.folder, "--metric", "seconds").stdout


@pytest.mark.slow
@pytest.mark.parametrize("view", [[], ["--standings"], ["--wide"]], ids=str)
def test_every_view_has_the_same_records_as_json_and_csv(odd, cli, view):
    words = ["leaderboard", odd.folder, *view, "--format"]
    records = json.loads(cli(*words, "json").stdout)
    rows = list(csv.DictReader(io.StringIO(cli(*words, "csv").stdout)))
    assert [x["method"] for x in records] == [x["method"].removeprefix("'") for x in rows]
    assert len(records) >= len(ODD)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "option"),
    [("export", "--parquet"), ("replay --scenario heavy-tails --method mle", "--save")],
    ids=["export", "replay"],
)
def test_a_named_file_replaces_only_its_own_kind(odd, cli, command, option):
    words = [*command.split(), odd.folder, option]
    pd.DataFrame({"wage": [1]}).to_excel("wages.xlsx")
    content = Path("wages.xlsx").read_bytes()
    for name in ("wages.xlsx", "."):
        assert f"{name}: this would replace another kind" in cli(*words, name, code=2).stderr
    assert Path("wages.xlsx").read_bytes() == content
    assert "nowhere/rows: No such file" in cli(*words, "nowhere/rows", code=2).stderr
    for _ in range(2):
        cli(*words, "rows")


def test_a_metric_that_ranks_nothing_has_no_standings(odd, cli):
    refused = cli("leaderboard", odd.folder, "--standings", "--metric", "alpha", code=2)
    assert "alpha ranks no methods" in refused.stderr
