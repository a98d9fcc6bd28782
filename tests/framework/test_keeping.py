"""What a folder shows after several runs: all that is current, once, and nothing else."""

import os
from pathlib import Path

import numpy as np
import pytest

import predbench
from commands import alphas, another_numpy, plugin, values
from predbench_selectors import selector

THEIRS = "@selector('theirs')\ndef theirs(X, y): return y.var()"


def replications(results):
    return results.leaderboard().groupby("method").replications.max().to_dict()


@pytest.fixture
def co_authored(run, study):
    """A folder with a method whose code is gone. Returns that method's values."""
    run(study(), plugins=plugin(THEIRS), methods=["theirs", "loocv"])
    os.remove("plugin.py")
    return values(run.results, ["theirs"])


@pytest.mark.slow
def test_a_short_run_cuts_no_stored_result(run, study):
    run(study(replications=50), methods=["mle", "bayes"])
    run("study.toml", methods=["schedule", "bayes"], replications=5)
    assert replications(run.results) == {"schedule": 5, "bayes": 5}
    stored = predbench.load("out")
    assert replications(stored) == {"mle": 50, "bayes": 50, "schedule": 5}
    assert len(stored.table) == 2 * 2 * 105
    assert stored.leaderboard()["rank"].notna().all()
    assert "Unfinished" not in repr(stored)


@pytest.mark.slow
def test_target_se_keeps_the_other_methods(run, study):
    run(study(), methods="mle")
    run(study(), methods=["schedule", "bayes"], target_se=1e-9, max_replications=40)
    assert replications(predbench.load("out")) == {"mle": 20, "bayes": 40, "schedule": 40}


@pytest.mark.slow
def test_a_new_case_or_metric_keeps_what_there_is(run, study, co_authored):
    run(study(["mse", "alpha", "coverage"], n=(20, 30, 40)), methods="mle")
    stored = predbench.load("out")
    assert values(stored, ["theirs"]) == co_authored
    assert stored.leaderboard().query("method == 'theirs'")["rank"].notna().sum() == 2


@pytest.mark.slow
def test_a_new_numpy_keeps_a_co_authors_method(run, study, co_authored, monkeypatch):
    another_numpy(monkeypatch)
    for work in (40, 0):
        assert run(study(), methods="mle") == work
        stored = predbench.load("out")
        assert values(stored, ["theirs"]) == co_authored
        assert stored.leaderboard()["rank"].notna().sum() == 2 * 3


@pytest.mark.slow
def test_a_short_run_under_a_new_numpy_keeps_the_long_ones_values(run, study, monkeypatch):
    run(study(["mse"]), methods="loocv")
    long = values(run.results)
    another_numpy(monkeypatch)
    run(study(), methods="loocv", replications=3)
    assert values(predbench.load("out")) == long | values(run.results)


@pytest.mark.slow
def test_a_release_that_changes_a_method_is_never_pooled_with_the_last(run, study, monkeypatch):
    files = [study(), study(name="other.toml", n=[40])]
    mine = selector("mine")(lambda X, y: np.float64(1 + os.path.exists("upgraded")))
    run(*files, methods=mine)
    Path("upgraded").touch()
    another_numpy(monkeypatch)
    run(files[0], methods=mine, replications=3)
    assert alphas(predbench.load("out"), "mine") == {2}


EXTRAS = """
from predbench_selectors import Sample

def noise(n: int):
    def draw(rng):
        return Sample(rng.normal(size=(n, 1)), {sd} * rng.normal(size=n), beta=np.full(1, {beta}))
    return draw

def size(fit, data):
    return {factor} * abs(fit.mean[0])  # {comment}

@predbench.hookimpl
def predbench_processes():
    return [predbench.Process("noise", "selector", noise)]

@predbench.hookimpl
def predbench_metrics():
    return [predbench.Metric("size", "selector", size)]
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edit", "kept"),
    [
        ({"comment": "reworded"}, {"mse", "size"}),
        ({"factor": 2}, {"mse"}),
        ({"factor": "(fit.alpha == 1)"}, {"mse"}),  # which the witness cannot see
        ({"beta": 1}, {"size"}),
        ({"sd": 2}, set()),
    ],
)
def test_the_data_decide_whether_a_co_authors_rows_still_count(run, write, edit, kept):
    text = 'task = "selector"\nmetrics = ["mse", "size"]\ndata = { process = "noise", n = 9 }'
    first = {"sd": 1, "beta": 0, "factor": 1, "comment": ""}
    files = [plugin(EXTRAS.format(**first), "extras.py"), plugin(THEIRS)]
    run(write("s.toml", text), plugins=files, methods=["theirs", "bayes"], replications=8)
    os.remove("plugin.py")
    extras = plugin(EXTRAS.format(**first | edit), "extras.py")
    run("s.toml", plugins=extras, methods="bayes", replications=8)
    assert set(predbench.load("out").table.query("method == 'theirs'").metric) == kept
    assert ("theirs leaves the leaderboard" in run.said) == (not kept)


@pytest.mark.slow
def test_two_versions_of_a_method_are_never_pooled(run, study):
    files = [study(), study(name="other.toml", n=[40])]

    def version(value):
        return plugin(f"@selector('mine')\ndef mine(X, y): return {value}")

    run(*files, plugins=version(2), methods=["mine", "mle"])
    run(files[0], plugins=version(3), methods="mine")
    assert "other: mine leaves the leaderboard" in run.said
    assert alphas(predbench.load("out"), "mine") == {3}
    assert run(files[0], plugins=version(2), methods="mine") == 0
    assert predbench.load("out").standings().set_index("method").scenarios["mine"] == 2


@pytest.mark.slow
def test_one_label_with_two_sets_of_options_has_two_standings(run, study):
    mine = selector("mine")(lambda X, y, value=1: value)
    run(study(), methods=mine.using(value=2))
    run(study(name="other.toml", n=[40]), methods=mine.using(value=3))
    assert set(predbench.load("out").standings().method) == {"mine (value = 2)", "mine (value = 3)"}
    more = "methods = [{{ name = 'schedule', options = {{ c = {} }} }}, 'mle']"
    run(*(study(name=f"{c}.toml", n=[20 + c], more=more.format(c)) for c in (2, 3)), out="own")
    assert len(run.results.standings()) == 3


@pytest.mark.slow
def test_two_files_of_one_name_are_two_scenarios(run, study):
    files = [study(name="a/study.toml"), study(name="b/study.toml", n=[20, 50])]
    assert [run(each, methods="mle") for each in files * 2] == [40, 40, 0, 0]
    table = predbench.load("out").table
    assert table.groupby("scenario").n.max().to_dict() == {"study": 30, "b/study": 50}


@pytest.mark.slow
def test_a_renamed_or_copied_scenario_counts_once(run, study):
    methods = ["mle", "loocv", "schedule"]
    run(study(), study(["kl_risk"], name="other.toml"), methods=methods)
    standings = predbench.load("out").standings()
    Path("study.toml").rename("renamed.toml")
    assert run("renamed.toml", methods=methods) == 0
    assert set(predbench.load("out").scenarios) == {"renamed", "other"}
    run(study(name="copy.toml"), methods=methods)
    assert predbench.load("out").standings().equals(standings)


@pytest.mark.slow
def test_a_method_leaves_with_its_entry_in_the_scenario(run, study):
    run(study(more='methods = ["mle", "bayes"]'))
    run("study.toml", methods="schedule")
    run(study(more='methods = ["mle"]'))
    assert set(predbench.load("out").table.method) == {"mle", "schedule"}


@pytest.mark.slow
def test_a_project_can_be_moved(run, study, write, monkeypatch):
    write("here/w", "2")
    plugin("@selector('mine')\ndef mine(X, y): return int(open('w').read())", "here/plugin.py")
    study(name="here/study.toml")
    home = Path.cwd()
    for folder, work in (("here", 40), ("there", 0)):
        monkeypatch.chdir(home)
        Path("here").rename(folder)
        monkeypatch.chdir(folder)
        assert run("study.toml", plugins="plugin.py", methods="mine") == work


@pytest.mark.slow
def test_a_moved_folder_keeps_two_scenarios_of_one_name(run, study):
    files = [study(name="a/study.toml"), study(name="b/study.toml", n=[20, 50])]
    for file in files:
        run(file, methods="mle")
    Path("archive").mkdir()
    Path("out").rename("archive/out")
    assert run(files[1], methods="mle", out="archive/out") == 0
    assert set(predbench.load("archive/out").scenarios) == {"study", "b/study"}


@pytest.mark.slow
def test_an_edited_metric_is_never_pooled_with_its_old_self(run, study, capsys):
    text = """
        @predbench.hookimpl
        def predbench_metrics():
            return [predbench.Metric("size", "selector", lambda fit, data: {} * min(fit.alpha, 9))]
    """
    files = [study(["size"]), study(["size"], name="other.toml", n=[40])]
    run(*files, plugins=plugin(text.format(1)), methods=["bayes", "mle"])
    for file, superseded in zip(files, (["metric size"], []), strict=True):
        run(file, plugins=plugin(text.format(-1)), methods=["bayes", "mle"])
        stored = predbench.load("out")
        assert stored.scenarios["other"].superseded == superseded
        assert ("Out of date" in str(stored)) == bool(superseded)
        assert stored.standings().set_index("method").score["mle"] == 1

        capsys.readouterr()
        assert set(stored.leaderboard(scenario="other").out_of_date) == {bool(superseded)}
        assert len(stored.table)
        stored.plot("other", "n")
        predbench.replay("out", "bayes", scenario="other")
        said = capsys.readouterr().err
        assert said.count("other is out of date: the metric size") == 3 * len(superseded)
        assert ("size is -1 now, but the run stored 1" in said) == bool(superseded)


RARE = """
from predbench_selectors import Sample

def rare(n: int):
    def draw(rng):
        X = rng.normal(size=(n, 1))
        y = X[:, 0] + rng.normal(size=n)
        y[0] += {outlier} * (rng.random() < 0.05)
        return Sample(X, y, beta=np.ones(1))
    return draw

@predbench.hookimpl
def predbench_processes():
    return [predbench.Process("rare", "selector", rare)]
"""


@pytest.mark.slow
@pytest.mark.parametrize(("outlier", "count"), [(100, 4), (10.0, 4), (10.0, 100)])
def test_a_short_run_after_an_edit_vouches_for_no_other_replication(run, write, outlier, count):
    text = 'task = "selector"\nmetrics = ["mse"]\ndata = { process = "rare", n = 20 }'
    files = [plugin(RARE.format(outlier=10), "rare.py"), plugin(THEIRS)]
    run(write("s.toml", text), plugins=files, methods=["theirs", "bayes"], replications=100)
    before = values(run.results)
    os.remove("plugin.py")
    edited = plugin(RARE.format(outlier=outlier), "rare.py")
    run("s.toml", plugins=edited, methods="bayes", replications=count)
    assert values(run.results).items() < before.items()  # so the witness sees no change
    expected = {"bayes": 100, "theirs": 100} if count == 100 else {"bayes": count}
    assert replications(predbench.load("out")) == expected


@pytest.mark.slow
def test_an_edited_metric_keeps_no_score_of_a_method_that_can_be_run(run, study):
    text = """
        @predbench.hookimpl
        def predbench_metrics():
            score = lambda fit, data: min(abs(fit.mean[0] + 0.5), {}) * (fit.alpha > 0.1)
            return [predbench.Metric("error", "selector", score)]
    """
    files = [plugin(text.format(100), "metric.py"), plugin(THEIRS)]
    run(study(["error", "mse"]), plugins=files, methods=["theirs", "bayes", "mle"])
    run("study.toml", plugins=plugin(text.format(50), "metric.py"), methods="bayes")
    metrics = predbench.load("out").table.groupby("method").metric.unique().map(set).to_dict()
    assert metrics == {"bayes": {"error", "mse"}, "mle": {"mse"}, "theirs": {"mse"}}
