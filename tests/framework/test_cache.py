import os
import re
from pathlib import Path

import pytest

import predbench
from commands import alphas, another_numpy, only, plugin

USES_HELPER = """
import helpers.outer

@selector("helped")
def helped(X, y):
    return helpers.outer.value()
"""


@pytest.mark.slow
def test_only_new_work_is_done(run, study):
    assert run(study(), methods=["mle"]) == 40
    assert run(study(), methods=["mle"]) == 0
    assert run(study(), methods=["bayes", "mle"]) == 40
    assert run(study(n=(30, 25, 20)), methods=["mle", "bayes"]) == 40
    assert run(study(replications=25), methods=["mle", "bayes"]) == 20
    assert run(study(["alpha", "mse"], 10, more="# a comment"), methods=["mle", "bayes"]) == 0
    assert len(run.results.table) == 2 * 2 * 10 * 2
    assert run(study(["mse"], 30), methods=["mle"]) == 10
    assert run(study(["mse", "alpha"], 30), methods=["mle"]) == 10  # the last rows lack alpha
    assert run(study(["mse", "alpha", "kl_risk"], 30), methods=["mle"]) == 60 + 60  # the reference
    assert "metric kl_risk changed" in run.said
    assert run.results.table.value.notna().all()


@pytest.mark.slow
@pytest.mark.parametrize("in_process", [True, False])
def test_an_edit_to_a_helper_recomputes_only_its_plugin(run, cli, study, write, in_process):
    write("helpers/outer.py", "def value():\n    from .inner import VALUE\n    return VALUE")
    files = [plugin(USES_HELPER), plugin('other = selector("other")(lambda X, y: 1)', "other.py")]
    methods, said = ["helped", "other", "mle"], []
    for value in (2, 3, 3, 2):
        write("helpers/inner.py", f"VALUE = {value}")
        os.utime("helpers/inner.py", (0, 0))  # the same size and time: stale bytecode would pass
        if in_process:
            run(study(), plugins=files, methods=methods)
            said.append(run.said)
        else:
            words = [word for file in files for word in ("--plugin", file)]
            said.append(
                cli("run", study(), *words, *only(*methods), "--out", "out", "--no-report").stderr
            )
        assert alphas(predbench.load("out"), "helped") == {value}
    assert [re.search(r"(\d+) evaluations to do", each)[1] for each in said] == [
        "120",
        "40",
        "0",
        "0",
    ]
    assert "recomputing helped: source helpers.inner changed" in said[1]


def test_an_edit_during_a_run_does_not_reach_it(study, write):
    write("helper.py", "VALUE = 1")
    file = plugin("""
        import helper

        @selector("edits")
        def edits(X, y):
            if not os.path.exists("edited"):
                open("edited", "w").close()
                open("helper.py", "w").write("VALUE = 2")
                os._exit(1)  # so that a new worker imports everything again
            return helper.VALUE
    """)
    table = predbench.run(study(), plugins=file, methods="edits", jobs=1).table
    assert set(table.query("metric == 'alpha'").value.dropna()) == {1}


@pytest.mark.slow
def test_options_files_and_versions(run, study, write, monkeypatch):
    write("weight.txt", "1")
    file = plugin("""
        @selector("reads", depends=["weight.txt"])
        def reads(X, y, factor=1):
            return factor * float(open("weight.txt").read())
    """)
    assert run(study(), plugins=file, methods=["reads", "mle"]) == 80
    write("weight.txt", "2")
    assert run(study(), plugins=file, methods=["reads", "mle"]) == 40
    assert "file weight.txt changed" in run.said
    listed = study(more='methods = ["mle", { name = "reads", options = { factor = 5 } }]')
    assert run(listed, plugins=file) == 40
    assert "options changed" in run.said
    assert alphas(run.results, "reads") == {10}

    another_numpy(monkeypatch)
    assert run(listed, plugins=file) == 80
    assert re.search(r"library numpy \(.* to 99\) changed", run.said)


@pytest.mark.slow
def test_old_and_new_values_are_never_mixed(run, study, write):
    write("shared.py", "VALUE = 1")
    text = 'import shared\n{0} = selector("{0}")(lambda X, y: shared.VALUE)'
    files = [plugin(text.format(name), f"{name}.py") for name in ("one", "two")]
    run(study(), plugins=files, methods=["one", "two", "mle"])
    run(study(), methods=["bayes"])
    assert set(run.results.table.method) == {"bayes"}
    assert set(predbench.load("out").table.method) == {"one", "two", "mle", "bayes"}

    write("shared.py", "VALUE = 2")
    run(study(), plugins=files[:1], methods=["one"])
    assert "two leaves the leaderboard" in run.said
    assert set(predbench.load("out").table.method) == {"one", "mle", "bayes"}

    Path("study.toml").write_text(Path("study.toml").read_text().replace("seed = 1", "seed = 2"))
    run("study.toml", methods=["mle"])
    assert "the seed changed" in run.said
    assert set(predbench.load("out").table.method) == {"mle"}
