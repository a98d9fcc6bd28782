import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import predbench
from commands import plugin
from predbench_prdes import predictive
from predbench_prdes.cli import predict_command

TABLE = """\
gene,effect,error
=A1,0.12,0.5
b,-0.31,0.4
c,4.25,0.6
d,,0.5
e,0.05,0.3
f,-3.75,1.1
"""
X = np.array([0.12, -0.31, 4.25, 0.05, -3.75])
SE = np.array([0.5, 0.4, 0.6, 0.3, 1.1])


def predict(*words, text=TABLE):
    Path("genes.csv").write_text(text, encoding="utf-8")
    words = ["genes.csv", "--value", "effect", "--se", "error", *words]
    return CliRunner().invoke(predict_command, words, catch_exceptions=False)


def test_the_columns_are_those_of_predictive():
    done = predict("--format", "csv", "--label", "gene", "--level", "0.8", "--future-se", "2")
    found = pd.read_csv(io.StringIO(done.stdout))
    law = predictive(X, past_variance=SE**2, future_variance=4)
    assert found.line.tolist() == [2, 3, 4, 6, 7]
    assert found.gene.tolist() == ["'=A1", "b", "c", "e", "f"]
    expected = [X, SE, law.mean, *law.quantile([0.1, 0.9]), law.non_zero]
    np.testing.assert_allclose(found.iloc[:, 2:].T, expected, atol=1e-12)
    assert "missing effect: line 5" in done.stderr


def test_a_told_prde_and_a_plugins_method():
    told = json.loads(predict("--format", "json", "--eta", "0.01", "--method", "plugin").stdout)
    assert [row["mean"] for row in told] == pytest.approx([0, 0, 4.25, 0, -3.75])
    assert told[0]["non_zero"] is None
    file = plugin("@prde('broken')\ndef broken(eta, r): return 1 / 0")
    done = predict("--plugin", file, "--method", "broken")
    assert done.exit_code == 1
    assert "broken failed: ZeroDivisionError" in done.stderr


@pytest.mark.slow
def test_the_command_prints_a_table_and_draws(cli):
    Path("genes.csv").write_text(TABLE, encoding="utf-8")
    said = cli("predict", "genes.csv", "--value", "effect", "--se", "error", "--plot").stdout
    assert "5 rows, by npmle" in said
    assert said.splitlines()[5].split()[:3] == ["4", "4.250", "0.600"]
    assert Path("shrinkage.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE.replace("0.4", "0"), "line 3: error is 0, but a standard error must be positive"),
        (TABLE.replace("0.05", "1e9"), "line 6: effect: should be a number within"),
        (TABLE.replace("1.1", "1e7"), "line 7: error: the variance should be"),
        ("effect,error\n1,1\n", "line 2: a prior cannot be learnt from this one row"),
    ],
)
def test_bad_tables(text, message):
    with pytest.raises(predbench.InputError, match=message):
        predict(text=text)


def test_a_column_that_is_named_like_a_number():
    done = predict("--se", "2020", "--format", "json", text=TABLE.replace("error", "2020"))
    assert [row["se"] for row in json.loads(done.stdout)] == SE.tolist()
    assert "write +2020.0" in done.stderr
    done = predict("--se", "+2020.0", "--format", "json", text=TABLE.replace("error", "2020"))
    assert {row["se"] for row in json.loads(done.stdout)} == {2020}


@pytest.mark.parametrize(
    "caption", ["Overall", "Pooled", "Random effects model", "RE Model (I² = 0)"]
)
def test_a_meta_analysiss_estimate_is_no_further_study(caption):
    studies = "study,effect,error\nAsh,0.5,0.2\nElm,0.1,0.3\nFir,0.9,0.25\nOak,0.3,0.1\n"
    with pytest.raises(predbench.InputError, match=r"line 6.*summary"):
        predict(text=f"{studies}{caption},0.39,0.08\n")
    assert "5 rows" in predict(text=f"{studies}Combined therapy,0.39,0.08\n").stdout
