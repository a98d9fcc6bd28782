import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import predbench
from commands import COMMAND, HEADER, alphas, another_numpy, plugin, values

FORMAT_1 = Path(__file__).parent / "data" / "format-1"


def method(name, value="y.var()"):
    return plugin(f"@selector('{name}')\ndef f(X, y, rng): return {value}", f"{name}.py")


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.slow
def test_two_environments_make_one_paired_leaderboard(run, cli, study, monkeypatch):
    file = study(["kl_risk", "alpha"])
    plugins = [method("anns"), method("bos", "rng.random()")]
    expected = predbench.run(file, plugins=plugins, methods=["anns", "bos"])
    run(file, plugins=plugins[0], methods="anns", out="ann/results")
    another_numpy(monkeypatch)
    run(file, plugins=plugins[1], methods="bos", out="bo/results")
    for each in plugins:
        Path(each).write_text("open('was-run', 'w')")
    before = contents("ann") | contents("bo")

    cli("merge", "ann/results", "bo/results", "--out", "both")
    merged = predbench.load("both")
    assert values(merged) == values(expected)
    columns = ["method", "rank", "difference_se", "reference_value"]
    assert merged.leaderboard()[columns].equals(expected.leaderboard()[columns])
    assert merged.scenarios["study"].entrants["bos"].origin == "bos.py, merged from bo/results"
    runs = json.loads(Path("both/run.json").read_text())["runs"]
    assert (runs[1]["merged_from"], runs[1]["libraries"]["numpy"]) == ("bo/results", "99")
    assert contents("ann") | contents("bo") == before
    cli("replay", "both", "--method", "bos", code=2)
    assert not Path("was-run").exists()

    run(file, methods="mle", out="both")  # and it goes on as any folder does
    assert values(predbench.load("both"), ["anns", "bos"]) == values(expected)


@pytest.mark.slow
@pytest.mark.parametrize(("old", "new"), [("seed = 1", "seed = 2"), ("omit = [1]", "omit = [2]")])
def test_other_data_are_not_paired(run, study, old, new):
    run(study(), methods="mle", out="a")
    Path("study.toml").write_text(Path("study.toml").read_text().replace(old, new))
    run("study.toml", methods="bayes", out="b")
    merged = predbench.merge("a", "b")
    assert {name: x.methods for name, x in merged.scenarios.items()} == {
        "study": ["mle"],
        "study (b)": ["bayes"],
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sd", "factor", "cause"),
    [(2, 1, "their datasets differ"), (1, 2, "their values of size differ"), (1, 1, None)],
)
def test_one_scenario_file_with_other_code_behind_it(run, write, capsys, sd, factor, cause):
    text = """
        from predbench_selectors import Sample
        # {2}
        def noise():
            return lambda rng: Sample(np.ones((5, 1)), rng.normal(0, {0}, 5))

        @predbench.hookimpl
        def predbench_processes():
            return [predbench.Process("noise", "selector", noise)]

        @predbench.hookimpl
        def predbench_metrics():
            return [predbench.Metric("size", "selector", lambda fit, _: {1} * abs(fit.mean[0]))]
    """
    write("s.toml", 'task = "selector"\nmetrics = ["size"]\ndata = { process = "noise" }')
    run("s.toml", plugins=plugin(text.format(1, 1, "a")), methods=["mle", "bayes"], out="a")
    run(
        "s.toml", plugins=plugin(text.format(sd, factor, "b")), methods=["mle", "schedule"], out="b"
    )
    merged = predbench.merge("a", "b")
    assert len(merged.scenarios) == (2 if cause else 1)
    assert (cause or "") in capsys.readouterr().err


@pytest.mark.slow
def test_two_versions_stay_apart_and_one_is_not_doubled(run, study):
    run(study(), plugins=method("mine", 2), methods=["mine", "loocv"], out="a")
    longer = study(replications=30, n=(20, 30, 40), name="renamed/study.toml")
    run(longer, plugins=method("mine", 3), methods=["mine", "loocv"], out="b")
    merged = predbench.merge("a", "b", out="c", report=False)
    assert set(merged.table.method) == {"mine (a)", "mine (b)", "loocv"}
    assert (alphas(merged, "mine (a)"), alphas(merged, "mine (b)")) == ({2}, {3})
    assert values(merged, ["loocv"]) == values(run.results, ["loocv"])
    assert values(predbench.merge("c", "a"), ["loocv"]) == values(merged, ["loocv"])


def test_a_run_of_format_1_merges_whole(run, write):
    old = predbench.load(shutil.copytree(FORMAT_1, "old"))
    run(write("linear.toml", old.scenarios["linear"].text), methods=["mle", "bayes"], out="new")
    merged = predbench.merge("old", "new", out="both", report=False)
    assert merged.scenarios["linear"].methods == ["unsteady", "mle", "bayes"]
    assert values(old).items() < values(merged).items()


@pytest.mark.slow
def test_bad_arguments(run, cli, study):
    for out in "ab":
        run(study(replications=2), methods="mle", out=out)
    for words, message in (
        (["a", "./a", "--out", "c"], "two run folders or more"),
        (["a", "b", "--out", "a"], "is one of the inputs"),
        (["a", "absent", "--out", "c"], "absent: not a predbench run"),
    ):
        assert message in cli("merge", *words, code=2).stderr
    assert not os.path.exists("c")


@pytest.mark.slow
def test_failures_never_displace_values(run, study):
    """A co-author lacks a file that the method's program needs."""
    file = method("mine", "float(os.popen('cat w*.txt').read())")
    run(study(replications=9), plugins=file, methods=["mine", "mle"], out="broken")
    Path("weight.txt").write_text("2")
    run(study(replications=5), plugins=file, methods=["mine", "mle"], out="good")
    for runs in (["good", "broken"], ["broken", "good"]):
        table = predbench.merge(*runs).table.query("method == 'mine' and metric == 'alpha'")
        assert table.value.tolist() == [2] * 10


@pytest.mark.slow
def test_a_run_that_is_merged_again_is_not_doubled(run, study):
    for out, value in (("a", "1"), ("b", "2")):
        run(study(), plugins=method("mine", value), methods=["mine", "mle"], out=out)
    predbench.merge("a", "b", out="both")
    again = predbench.merge("both", "b").scenarios["study"]
    assert sorted(again.methods) == ["mine (a)", "mine (b)", "mle"]


@pytest.mark.slow
def test_runs_of_other_metrics_and_lengths_lose_nothing(run, study):
    asked = {"a": (["kl_risk", "mse"], 6), "b": (["kl_risk", "alpha"], 9), "c": (["coverage"], 3)}
    expected = {}
    for out, (metrics, replications) in asked.items():
        run(study(metrics, replications), methods=["bcv", "mle"], out=out)
        expected |= values(predbench.load(out))
    for runs in ("abc", "cba"):
        assert values(predbench.merge(*runs)) == expected


@pytest.mark.slow
def test_a_grid_that_was_shared_out_is_paired_in_any_order(run, study):
    expected = values(predbench.run(study(n=[20, 30]), methods=["bayes", "mle"]))
    run(study(n=[20, 30]), methods="bayes", out="w")
    run(study(n=[20]), methods="mle", out="a")
    run(study(n=[30]), methods="mle", out="b")
    for runs in ("wab", "abw", "awb"):
        assert values(predbench.merge(*runs)) == expected


@pytest.mark.slow
def test_a_failure_on_a_further_replication_is_kept(run, study):
    file = study(["alpha", "mse"], replications=3, n=[20])
    first = alphas(predbench.run(file, plugins=method("mine"), methods="mine"), "mine")
    fussy = method("mine", f"1 / any(abs(y.var() - x) < 1e-5 for x in {sorted(first)})")
    run(file, plugins=fussy, methods="mine", out="a")
    run(study(["alpha"], replications=4, n=[20]), plugins=fussy, methods="mine", out="b")
    assert predbench.load("a").ok
    assert not predbench.merge("a", "b").ok


@pytest.mark.slow
def test_grids_over_different_keys_get_every_key(run, write):
    """The first holds n fixed, the second the noise, and the third n again."""
    start = 'task = "selector"\nreplications = 3\nmetrics = ["mse"]\n'
    parts = {
        "a": ("n = 100", '"noise.sd" = [1, 3]'),
        "b": ('noise = { kind = "normal", sd = 3 }', "n = [30, 100]"),
        "c": ("n = 30", '"noise.sd" = [1, 3]'),
    }
    expected = {}
    for name, (fixed, grid) in parts.items():
        text = f'{start}[data]\nprocess = "linear"\nbeta = [1.0]\n{fixed}\n[grid]\n{grid}'
        run(write("s.toml", text), methods="mle", out=name)
        for case in run.results.scenarios["s"].cases:
            title = f"noise.sd = {case.data['noise']['sd']}, n = {case.data['n']}"
            expected[title] = case.of("mle", "mse").mean()
    cases = predbench.merge(*parts).scenarios["s"].cases
    assert {case.title: case.of("mle", "mse").mean() for case in cases} == expected


@pytest.mark.slow
def test_each_version_and_default_has_its_own_line(run, study):
    listed = 'methods = ["mine", { name = "mine", grid = { c = [0.5, 2] } }]'
    file = study(replications=3, n=[20], more=listed)
    for out, factor in (("a", 1), ("b", 10)):
        text = f"@selector('mine')\ndef f(X, y, c: float = 1.0): return {factor} * c"
        run(file, plugins=plugin(text, f"{out}.py"), out=out)
    assert len(run.results.plot("study", "c", "alpha", methods="mine").axes[0].lines) == 2
    figure = predbench.merge("a", "b").plot("study", "c", "alpha")
    names = [text.get_text().strip() for text in figure.legends[0].texts]
    lines = [list(line.get_ydata()) for line in figure.axes[0].lines]
    assert dict(zip(names, lines, strict=True)) == {
        "mine (a)": [1, 1],
        "mine (a) by c": [0.5, 2],
        "mine (b)": [10, 10],
        "mine (b) by c": [5, 20],
    }


@pytest.mark.slow
def test_a_table_that_one_grid_sweeps_whole_is_shown_whole(run, write):
    start = 'task = "selector"\nreplications = 3\nmetrics = ["mse"]\n'
    start += '[data]\nprocess = "linear"\nbeta = [1.0]\nn = 20\n'
    tables = [f'{{ kind = "normal", sd = {sd} }}' for sd in (2, 3)]
    texts = [f"[grid]\nnoise = [{', '.join(tables)}]"]
    texts += [f'noise = {each}\n[grid]\n"noise.heteroskedastic" = [0, 0.5]' for each in tables]
    for name, text in zip("abc", texts, strict=True):
        run(write("s.toml", start + text), methods="mle", out=name)
    assert [case.title for case in predbench.merge(*"abc").scenarios["s"].cases] == [
        "noise = normal(sd=2)",
        "noise = normal(sd=3)",
        "noise = normal(sd=2, heteroskedastic=0.5)",
        "noise = normal(sd=3, heteroskedastic=0.5)",
    ]


@pytest.mark.slow
def test_merging_in_steps_pairs_a_scenario_that_was_renamed(run, study):
    run(study(n=[20]), methods="mle", out="a")
    for out, sizes in (("b", [20, 30]), ("c", [30, 40])):
        file = Path(study(n=sizes))
        file.write_text(file.read_text().replace("seed = 1", "seed = 2"))
        run(file, methods="mle", out=out)
    predbench.merge("a", "b", out="ab", report=False)
    merged = predbench.merge("ab", "c").scenarios
    assert {name: len(each.cases) for name, each in merged.items()} == {"study": 1, "study (b)": 3}


SHARED = """
import helper

def draw(rng):
    return 1 + rng.standard_normal(20) + OUTLIER * (rng.random() < 0.02)

class Means(predbench.Task):
    name = "means"

OUTLIER = 5

def error(fit, data):
    "Capped."
    return min(abs(fit - 1), 100.0, helper.CAP, float(open("cap.txt").read()))

@predbench.hookimpl
def predbench_tasks():
    return [Means()]

@predbench.hookimpl
def predbench_processes():
    return [predbench.Process("noise", "means", lambda: draw)]

@predbench.hookimpl
def predbench_metrics():
    return [predbench.Metric("error", "means", error, "lower")]

@predbench.hookimpl
def predbench_methods():
    wild = [predbench.Method(name, "means", lambda x: 90 * x[0]) for name in ("anns", "bos")]
    return [predbench.Method("mean", "means", lambda x: x.mean()), *wild]
"""
SHARED_FILES = {
    "shared.py": HEADER + SHARED,
    "helper.py": "CAP = 100\nUNUSED = 1",
    "cap.txt": "100",
    "s.toml": 'task = "means"\nmetrics = ["error"]\ndata = { process = "noise" }',
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "old", "new", "witnessed", "cause"),
    [
        ("shared.py", "Capped", "Reworded", 40, None),
        ("helper.py", "UNUSED = 1", "UNUSED = 2", 40, None),
        ("shared.py", "100.0", "20.0", 40, "the code of error differs"),
        ("helper.py", "100", "20", 40, "the code of error differs"),
        ("cap.txt", "100", "20", 40, "a file that it reads"),
        ("shared.py", '"lower"', '"higher"', 40, "which values of error are best"),
        ("shared.py", "OUTLIER = 5", "OUTLIER = 50", 3, "on 40 replications"),
    ],
)
def test_an_edit_that_the_shared_method_misses(capsys, file, old, new, witnessed, cause):
    for name, files in (
        ("ann", SHARED_FILES),
        ("bo", SHARED_FILES | {file: SHARED_FILES[file].replace(old, new)}),
    ):
        Path(name).mkdir()
        for each, text in files.items():
            Path(name, each).write_text(text)
        for label, count in (("mean", witnessed), (f"{name}s", 40)):
            words = f"run s.toml --plugin shared.py --method {label} --replications {count}"
            words += " --out results --no-report --jobs 1"
            subprocess.run([*COMMAND, *words.split()], cwd=name, check=True, capture_output=True)
    merged = predbench.merge("ann/results", "bo/results")
    assert len(merged.scenarios) == (2 if cause else 1)
    assert (cause or "") in capsys.readouterr().err
