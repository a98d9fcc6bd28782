import re
from pathlib import Path

import pytest

import predbench
from commands import values

SELECTOR = """\
task = "selector"
seed = 1
replications = 4
metrics = ["mse"]
[data]
process = "linear"
beta = [1.0, -0.5]
[grid]
n = [10, 20]
"""
PRDE = """\
task = "prde"
metrics = ["l0_risk"]
[data]
process = "sparse-means"
r = 1
[grid]
eta = [0.01]
"""
BAD = [
    (
        SELECTOR.replace("replications", "replicatons"),
        "replicatons: unknown key; did you mean 'replications'",
    ),
    (SELECTOR.replace("beta", "betta"), "data.betta: unknown key; did you mean 'beta'"),
    (
        'methods = ["bvc"]\n' + SELECTOR,
        "methods, entry 1: unknown method 'bvc'; did you mean 'bcv'",
    ),
    (
        SELECTOR.replace('"mse"', '"kl-risk"'),
        "metrics: unknown metric 'kl-risk'; did you mean 'kl_risk'",
    ),
    (PRDE.replace("0.01", "1.5"), "grid.eta: should be less than or equal to 0.9, got 1.5"),
    (PRDE.replace("r = 1", "r = 0"), "data.r: should be greater than or equal to 0.001, got 0"),
    (SELECTOR.replace("10,", "0,"), "grid.n: should be greater than or equal to 1, got 0"),
    (
        SELECTOR.replace("[grid]", "[grid"),
        "not valid TOML: Expected ']' at the end of a table declaration (at line 8",
    ),
]
MORE = [
    (
        SELECTOR.replace("task = ", "task =\u00a0"),
        "not valid TOML: Invalid value (at line 1, column 7), which has the character NO-BREAK",
    ),
    (
        f"```toml\n{SELECTOR}\n```",
        "not valid TOML: Invalid statement (at line 1, column 1); remove the lines of backticks",
    ),
    (
        SELECTOR.replace("[grid]", "noise = { sd = 2 }\n[grid]"),
        "data.noise: this table needs the key `kind`",
    ),
    (PRDE.replace("0.01", "0"), "grid.eta: should be greater than or equal to 1e-300"),
    (PRDE.replace("0.01", "nan"), "grid.eta: should be"),
    (SELECTOR.replace("10,", "true,"), "grid.n: should be a number"),
    (SELECTOR.replace("10,", "10.5,"), "grid.n: should be a valid integer"),
    (SELECTOR.replace("10,", "20.0,"), "grid: the case n = 20 occurs twice"),
    (SELECTOR.replace("[10, 20]", "10"), "grid.n: should be a list"),
    (SELECTOR.replace("[grid]", "n = 5\n[grid]"), "grid.n: also set in [data]"),
    (SELECTOR.replace("[grid]", "omit = [3]\n[grid]"), "data.omit: there are only 2 covariates"),
    (
        SELECTOR.replace("[grid]", 'noise = "studnt"\n[grid]'),
        "data.noise: unknown kind 'studnt'; did you mean 'student'",
    ),
    (
        SELECTOR.replace("[grid]", 'noise = { kind = "student", df = 1 }\n[grid]'),
        "data.noise: df: should be greater than 2",
    ),
    (SELECTOR.replace('process = "linear"', ""), "data.process: this key is required"),
    (SELECTOR.replace('"selector"', '"selectors"'), "task: unknown task 'selectors'"),
    ("replications = 5\n" + PRDE, "replications: the task 'prde' is exact"),
    ('methods = ["bcv", "bcv"]\n' + SELECTOR, "methods, entry 2: 'bcv' is listed twice"),
    (
        'methods = [{ name = "train-test", options = { share = 2 } }]\n' + SELECTOR,
        "methods, entry 1: options: share:",
    ),
    (
        SELECTOR.replace("10,", "1_000_000_000,"),
        "grid.n: 1,000,000,000 rows × 2 columns, and the limit",
    ),
    (
        SELECTOR.replace("= 4", "= 100_000_000"),
        "replications: should be less than or equal to 10000000",
    ),
    (SELECTOR.replace("= 4", "= 10_000_000"), "replications: cases × methods × replications is"),
    (
        SELECTOR + f"test_size = {list(range(1, 6000))}",
        "grid: 11,998 cases, and the limit is 10,000",
    ),
    (SELECTOR + "#" * 2_000_000, "a scenario file may hold at most"),
    (SELECTOR + "p = " + "[" * 9000 + "]" * 9000, "the values are nested too deeply"),
    ("a" + ".a" * 100_000 + " = 1\n" + SELECTOR, "line 1: the values are nested too deeply"),
    (SELECTOR + "noise" + ".a" * 30 + " = 1", "the values are nested too deeply; the limit is 20"),
    (SELECTOR.replace("= 4", "= " + "9" * 5000), "line 3: a number may have at most 100 digits"),
    (SELECTOR.replace("10,", "0x" + "f" * 5000 + ","), "grid.n: a number may have at most 100"),
    (SELECTOR + '"n.size" = [1]', "grid.n.size: 10 is no table"),
    (SELECTOR + '"noise.sdd" = [1]', "grid.noise: sdd: unknown key; did you mean 'sd'"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("text", "message"), BAD, ids=[message for _, message in BAD])
def test_bad_input_gets_one_line_and_exit_code_2(cli, write, text, message):
    (line,) = cli("run", write("bad.toml", text), code=2).stderr.splitlines()
    assert line.startswith(f"error: bad.toml: {message}")
    assert not Path("results").exists()


@pytest.mark.parametrize(("text", "message"), MORE, ids=[message for _, message in MORE])
def test_more_bad_input(write, text, message):
    with pytest.raises(predbench.InputError, match=re.escape(f"bad.toml: {message}")):
        predbench.run(write("bad.toml", text))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["omited-variable"], "did you mean 'omitted-variable'"),
        (["sparse-table", "--method", "clusterd"], "did you mean 'clustered'"),
        (["sparse-table", "--method", "bcv"], "fits none of these scenarios' tasks"),
        (["sparse-table", "--jobs", "0"], "jobs: should be greater"),
        (["sparse-table", "--plugin", "absent.py"], "absent.py: no such Python file"),
    ],
)
def test_bad_arguments(cli, words, message):
    assert message in cli("run", *words, code=2).stderr


def test_a_task_without_models_refuses_one(write):
    with pytest.raises(predbench.InputError, match="the task 'prde' has no models"):
        predbench.run(write("bad.toml", 'model = "logistic"\n' + PRDE))


@pytest.mark.slow
def test_spelling_changes_no_value(write):
    expected = values(predbench.run(write("a/s.toml", SELECTOR), methods="train-test"))
    respelt = SELECTOR.replace("[1.0,", "[1,").replace(
        "[grid]", 'noise = { kind = "normal", sd = 1 }\n[grid]'
    )
    Path("s.toml").write_bytes(b"\xef\xbb\xbf" + respelt.replace("\n", "\r\n").encode())
    assert values(predbench.run("s.toml", methods="train-test")) == expected
    reseeded = write("b/s.toml", SELECTOR.replace("seed = 1", "seed = 2"))
    assert not set(values(predbench.run(reseeded, methods="train-test")).values()) & set(
        expected.values()
    )


@pytest.mark.slow
def test_a_folder_and_labelled_methods(write):
    labelled = 'methods = ["mle", { name = "schedule", label = "1/n", options = { gamma = 1 } }]\n'
    write("studies/one.toml", labelled + SELECTOR.replace('"mse"', '"alpha", "seconds"'))
    write("studies/two.toml", 'methods = ["uniform"]\n' + PRDE)
    table = predbench.run("studies").table
    assert list(table.columns) == [
        "scenario",
        "method",
        "n",
        "eta",
        "replication",
        "status",
        "message",
        "metric",
        "value",
    ]
    assert set(table.query("method == '1/n' and metric == 'alpha'").value) == {0.1, 0.05}
    assert (table.query("metric == 'seconds'").value > 0).all()
    assert set(predbench.run("studies", methods="1/n").table.method) == {"1/n"}


def test_numbers_in_quotes_are_stored_as_numbers(write):
    text = """
        task = "selector"
        replications = 2
        metrics = ["alpha"]
        methods = [{ name = "schedule", grid = { gamma = ["0.50"] } }]
        model = "unknown-variance"
        data = { process = "linear", beta = ["1.5"] }
        [grid]
        n = [20, "100"]
        "noise.sd" = ["2"]
        "model.a0" = ["2"]
    """
    (scenario,) = predbench.run(write("s.toml", text)).scenarios.values()
    assert scenario.methods == ["schedule(gamma=0.5)"]
    assert scenario.cases[1].axes == {"n": 100, "noise.sd": 2, "model.a0": 2}
    assert scenario.cases[1].data["beta"] == [1.5]
    with pytest.raises(predbench.InputError, match="listed twice"):
        predbench.run(write("s.toml", text.replace('"0.50"', '"0.50", 0.5')))
