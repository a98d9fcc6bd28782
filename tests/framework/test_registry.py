import os
from pathlib import Path

import pytest

import predbench
from commands import only, plugin

METHOD = """
@selector("half", citation="A. Statistician")
def half(X, y, rng, value: float = 0.5):
    return value
"""
HOOK = """
@predbench.hookimpl
def predbench_methods():
    return [half]
"""


def installed(write, **packages):
    """An environment with these one-module distributions in it."""
    for name, text in packages.items():
        write(
            f"site/{name}-1.0.dist-info/METADATA",
            f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
        )
        write(f"site/{name}-1.0.dist-info/entry_points.txt", f"[predbench]\nsame-name = {name}\n")
        plugin(text, f"site/{name}.py")
    return os.environ | {"PYTHONPATH": str(Path("site").resolve())}


@pytest.mark.slow
def test_broken_plugins_are_named_and_the_others_work(cli, write, study):
    env = installed(
        write,
        a_missing="import no_such_module",
        b_exits="sys.exit(1)",
        c_misspelt=METHOD + HOOK.replace("predbench_methods", "predbench_method"),
        d_wrong_kind=METHOD + HOOK.replace("[half]", "[half.function]"),
        e_sound=METHOD + HOOK,
    )
    done = cli("run", study(), *only("half", "mle"), "--no-report", env=env)
    for words in (
        "a_missing",
        "no_such_module",
        "b_exits",
        "c_misspelt",
        "predbench_method",
        "d_wrong_kind",
    ):
        assert words in done.stderr
    assert "half" in done.stdout
    listed = cli("list", env=env).stdout
    assert "No module named 'no_such_module'" in listed.partition("Plugins that failed to load")[2]
    (line,) = [each for each in listed.splitlines() if each.startswith("half")]
    assert all(words in line for words in ("e_sound 1.0", "value=0.5", "A. Statistician"))


def test_two_packages_with_one_name(cli, write, study):
    env = installed(write, first=METHOD + HOOK, second=METHOD + HOOK)
    for words in (["run", study()], ["list"]):
        assert "both first 1.0 and second 1.0" in cli(*words, code=2, env=env).stderr


def test_a_plugin_file_needs_no_hook_and_may_fail(study, capsys):
    files = [plugin("import no_such_module", "broken.py"), plugin(METHOD)]
    assert set(predbench.run(study(), plugins=files, methods="half").table.method) == {"half"}
    assert "broken.py failed to load" in capsys.readouterr().err


def test_a_third_party_process_metric_and_scenario(write):
    write("own.toml", 'task = "selector"\nmetrics = ["first"]\ndata = { process = "ones", n = 4 }')
    file = plugin("""
        from pathlib import Path
        from predbench_selectors import Sample

        def ones(n: int, level: float = 3.0):
            return lambda rng: Sample(np.ones((n, 1)), np.full(n, level))

        @predbench.hookimpl
        def predbench_processes():
            return [predbench.Process("ones", "selector", ones)]

        @predbench.hookimpl
        def predbench_metrics():
            return [predbench.Metric("first", "selector", lambda fit, data: fit.mean[0], "higher")]

        @predbench.hookimpl
        def predbench_scenarios():
            return [Path(__file__).with_name("own.toml")]
    """)
    board = predbench.run("own", plugins=file, methods=["bayes", "mle"]).leaderboard()
    assert list(board.method) == ["mle", "bayes"]
    assert list(board["mean"]) == pytest.approx([3, 12 / 5])
