"""A change to anything that a method uses reaches the leaderboard, unmixed with old rows."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import predbench
from commands import alphas, plugin
from predbench_selectors import selector


def compile_library(value):
    Path("value.c").write_text(f"int value(void) {{ return {value}; }}")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", "new.so", "value.c"], check=True)
    os.replace("new.so", "value.so")


def text_file(name, template="{}"):
    def change(value):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(template.format(value))
        os.utime(name, (0, 0))  # neither its size nor its time gives the change away

    return change


# For each: the plugin's top level, the method's value, how to change that, and the cause named.
WAYS = {
    "json": ("import json", "json.load(open('w.json'))", text_file("w.json"), "file w.json"),
    "json at load": ("W = int(open('w.json').read())", "W", text_file("w.json"), "file w.json"),
    "numpy": ("", "np.load('w.npy')", lambda value: np.save("w.npy", value), "file w.npy"),
    "variable": (
        "",
        "float(os.environ.get('WEIGHT', 0))",
        lambda value: os.environ.update(WEIGHT=str(value)),
        "environment variable WEIGHT",
    ),
    "script": (
        "import subprocess",
        "float(subprocess.check_output(['sh', 'w.sh']))",
        text_file("w.sh", "echo {}"),
        "file w.sh",
    ),
    "shell line": ("", "float(os.popen('cat w.txt').read())", text_file("w.txt"), "file w.txt"),
    "what a script reads": (
        "import subprocess; open('w.sh', 'w').write('cat hidden.txt')",
        "float(subprocess.check_output(['sh', 'w.sh']))",
        text_file("hidden.txt"),
        "file hidden.txt",
    ),
    "a name that a script computes": (
        "import subprocess",
        "float(subprocess.check_output(['sh', '-c', 'cat hid*']))",
        text_file("hidden.txt"),
        "something that it uses",
    ),
    "a script's variable": (
        "import subprocess",
        "float(subprocess.check_output(['sh', '-c', 'echo $WEIGHT']))",
        lambda value: os.environ.update(WEIGHT=str(value)),
        "environment variable WEIGHT",
    ),
    "a copy of the environment": (
        "",
        "float(os.environ.copy()['WEIGHT'])",
        lambda value: os.environ.update(WEIGHT=str(value)),
        "environment variable WEIGHT",
    ),
    "whether a file exists": (
        "",
        "3 if os.path.exists('3.flag') else 2",
        lambda value: Path(f"{value}.flag").touch(),
        "file 3.flag",
    ),
    "a folder's names": (
        "import glob",
        "1 + len(glob.glob('parts/*.txt'))",
        lambda value: text_file(f"parts/{value}.txt")(value),
        "file parts/*",
    ),
    "ctypes": ("import ctypes", "ctypes.CDLL('./value.so').value()", compile_library, "value.so"),
    "added path": (
        "def late():\n    sys.path.append('lib')\n    import weights\n    return weights.W",
        "late()",
        text_file("lib/weights.py", "W = {}"),
        "source weights",
    ),
    "computed name": (
        "import importlib",
        "importlib.import_module('weigh' + 'ts').W",
        text_file("weights.py", "W = {}"),
        "source weights",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_what_a_method_uses(run, study, monkeypatch, way):
    if way == "ctypes" and not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    monkeypatch.setenv("WEIGHT", "0")
    top, value, change, cause = WAYS[way]
    file = plugin(f"{top}\n@selector('mine')\ndef mine(X, y):\n    return {value}")
    options = {"plugins": file, "methods": ["mine", "mle"]}
    change(2)
    assert run(study(["alpha"], 3), **options) == 12
    assert run(study(["alpha"], 3), **options) == 0
    change(3)
    assert run(study(["alpha"], 4), **options) == 8 + 2
    assert cause in run.said
    assert alphas(predbench.load("out"), "mine") == {3}


@pytest.mark.slow
def test_an_unseen_change_to_a_few_replications(run, study):
    """pyarrow reads in C, and the cap matters only where y[0] is large."""
    cap = "pyarrow.parquet.read_table('cap.parquet')['cap'][0].as_py()"
    text = (
        f"import pyarrow.parquet\n@selector('mine')\ndef mine(X, y): return min(abs(y[0]), {cap})"
    )
    for value in (3.0, 3.5):
        pd.DataFrame({"cap": [value]}).to_parquet("cap.parquet")
        assert run(study(["alpha"], 40), plugins=plugin(text), methods="mine") == 80
    assert (run.results.table.value > 3).sum() in range(1, 5)


@pytest.mark.slow
def test_a_scripts_own_log_recomputes_nothing(run, study, write):
    write("w.sh", "date +%N >> log.txt; echo 2")
    write("log.txt", "")
    file = plugin("@selector('mine')\ndef mine(X, y): return float(os.popen('sh w.sh').read())")
    assert [run(study(["alpha"], 3), plugins=file, methods="mine") for _ in range(2)] == [6, 0]


@pytest.mark.slow
def test_a_file_that_is_read_once_counts_for_every_method_that_shares_it(run, study, write):
    write("shared.py", "import functools\nweight = functools.cache(lambda: int(open('w').read()))")
    text = "import shared\n@selector('{0}')\ndef {0}(X, y): return shared.weight()"
    files = [plugin(text.format(name), f"{name}.py") for name in ("one", "two")]
    write("w", "2")
    run(study(), plugins=files, methods=["one", "two"])
    write("w", "3")
    run(study(), methods="mle")
    assert set(predbench.load("out").table.method) == {"mle"}


@pytest.mark.slow
def test_what_a_notebooks_function_uses_counts_for_it_alone(run, study, write):
    reader = selector("reader")(lambda X, y: float(Path("w").read_text()))
    other = selector("other")(lambda X, y: 1)
    for text, work in (("2", 80), ("3", 40)):
        write("w", text)
        assert run(study(), methods=[reader, other]) == work
    assert "recomputing reader: file w changed" in run.said


@pytest.mark.slow
def test_two_files_of_one_name_in_depends(run, study, write):
    write("b/w.txt", "1")
    file = plugin("mine = selector('mine', depends=['a/w.txt', 'b/w.txt'])(lambda X, y: 1)")
    for text in ("1", "2"):
        write("a/w.txt", text)
        assert run(study(), plugins=file, methods="mine") == 40
    assert "file a/w.txt changed" in run.said


@pytest.mark.slow
@pytest.mark.parametrize("when", ["built", "drawn"])
def test_a_file_that_a_process_reads(run, write, when):
    file = plugin(
        f"""
        from predbench_selectors import Sample

        def level():
            return float(open("level.json").read())

        def flat():
            built = level()
            return lambda rng: Sample(np.ones((4, 1)), np.full(4, {when}), beta=np.zeros(1))

        @predbench.hookimpl
        def predbench_processes():
            return [predbench.Process("flat", "selector", flat)]
    """.replace("drawn", "level()")
    )
    write("s.toml", 'task = "selector"\nmetrics = ["mse"]\ndata = { process = "flat" }')
    for level, replications, work in ((2, 3, 3), (2, 3, 0), (3, 4, 4)):
        write("level.json", str(level))
        assert run("s.toml", plugins=file, methods="mle", replications=replications) == work
        assert list(predbench.load("out").table.value) == pytest.approx([level**2] * replications)


@pytest.mark.slow
def test_a_methods_own_scratch_files_recompute_nothing(run, study):
    file = plugin("""
        import subprocess, tempfile

        @selector("mine")
        def mine(X, y):
            with tempfile.TemporaryDirectory() as folder:
                open(f"{folder}/in", "w").write(str(abs(y[0])))
                subprocess.run(["cp", f"{folder}/in", "answer"], env=dict(os.environ))
            return float(open("answer").read())
    """)
    assert run(study(replications=4), plugins=file, methods="mine") == 8
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", "/elsewhere")
        assert run(study(replications=4), plugins=file, methods="mine") == 0


def test_a_variables_value_is_not_stored(run, study, monkeypatch):
    monkeypatch.setenv("TOKEN", "very-secret")
    run(study(), methods=selector("mine")(lambda X, y: len(os.environ["TOKEN"])))
    manifest = Path("out/run.json").read_text()
    assert "TOKEN" in manifest
    assert "very-secret" not in manifest


@pytest.mark.slow
def test_a_file_that_changes_during_a_run_is_not_mixed(run, study, write):
    write("w", "2")
    write("edit.sh", "echo 3 > w")
    file = plugin("""
        @selector("mine")
        def mine(X, y):
            value = float(open("w").read())
            if len(y) == 30 and value == 2:
                os.system("sh edit.sh")  # as an editor would
            return value
    """)
    run(study(), plugins=file, methods="mine")
    assert alphas(run.results, "mine") == alphas(predbench.load("out"), "mine") == {3}


@pytest.mark.parametrize(("name", "text"), [("w.sh", "echo {}"), ("w.txt", "{}")])
@pytest.mark.slow
def test_nor_is_a_file_that_a_called_program_reads(run, study, write, name, text):
    write("w.sh", "cat w.txt")
    write(name, text.format(2))
    write("later", text.format(33))
    file = plugin(f"""
        @selector("mine")
        def mine(X, y):
            value = float(os.popen("sh w.sh").read())
            if value == 2:
                os.system("cat lat* > $(echo {name[::-1]} | rev)")  # unseen, as an editor is
            return value
    """)
    run(study(replications=8), plugins=file, methods="mine", jobs=1)
    assert alphas(predbench.load("out"), "mine") == {33}


@pytest.mark.slow
def test_a_method_that_is_not_reproducible_is_named_and_kept(run, study):
    wild = selector("wild")(lambda X, y: np.random.default_rng().random())
    run(study(), methods=wild)
    assert run(study(), methods=wild) == 0
    assert "wild is not reproducible" in run.said


@pytest.mark.slow
def test_a_slow_method_is_evaluated_again_only_once(run, study, monkeypatch):
    monkeypatch.setattr("predbench.running.rechecking.BUDGET_SECONDS", 0)
    monkeypatch.setattr("predbench.running.rechecking.SWEEP_SECONDS", 0)
    counted = selector("counted")(lambda X, y: open("calls", "a").write("."))  # noqa: SIM115
    run(study(), study(name="other.toml", n=[9]), methods=counted)
    Path("calls").unlink()
    assert run("study.toml", "other.toml", methods=counted) == 0
    assert Path("calls").read_text() == "."


@pytest.mark.slow
def test_an_unseen_change_reaches_the_folders_other_scenarios(run, study, write):
    write("w.sh", "cat hidden.txt")
    mine = selector("mine")(lambda X, y: float(os.popen("sh w.sh").read()))
    write("hidden.txt", "2")
    run(study(replications=2), methods=mine)
    write("hidden.txt", "3")
    run(study(replications=2, name="other.toml", n=[9]), methods=mine)
    assert alphas(predbench.load("out"), "mine") == {3}


@pytest.mark.slow
def test_results_come_back_when_an_unseen_change_is_undone(run, study, write):
    write("w.sh", "cat hidden.txt")
    mine = selector("mine")(lambda X, y: float(subprocess.check_output(["sh", "w.sh"])))
    write("hidden.txt", "2")
    run(study(replications=3), methods=mine)
    Path("hidden.txt").rename("away.txt")
    assert run("study.toml", methods=mine) == 6
    assert not run.results.ok
    Path("away.txt").rename("hidden.txt")
    assert run("study.toml", methods=mine) == 0
    assert alphas(predbench.load("out"), "mine") == {2}


@pytest.mark.slow
def test_built_in_code_needs_no_second_evaluation(run, study, monkeypatch):
    run(study(), "sparse-misjudged", replications=1)
    monkeypatch.setattr("predbench.running.completion.Completion.pool", pytest.fail)
    assert run(study(), "sparse-misjudged", replications=1) == 0


def notebook(cells, study):
    """Run cells in which `show(method)` prints its choice and the work that it took."""
    header = f"""
        import contextlib, functools, io, predbench
        from predbench_selectors import selector

        def show(method, **options):
            with contextlib.redirect_stderr(io.StringIO()) as said:
                options |= dict(methods=method, out="out", report=False)
                table = predbench.run({study(["alpha"], 2, [20])!r}, **options).table
            work = said.getvalue().partition(" evaluations to do")[0].split()[-1]
            print(*{{f"{{each:g}}" for each in table.value}}, work, end="; ")
    """
    code = textwrap.dedent(header) + textwrap.dedent(cells)
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip("; ")


@pytest.mark.slow
def test_the_state_of_a_decorator(study):
    cells = """
        class Scaled:
            def __init__(self, function, scale):
                functools.update_wrapper(self, function)
                self.scale = scale
            def __call__(self, X, y):
                return self.scale * self.__wrapped__(X, y)

        def one(X, y, factor=1):
            return factor

        for scale in (2, 2, 3):
            show(selector("classy")(Scaled(one, scale)))
        for scale in (2, 2, 3):
            bound = functools.update_wrapper(functools.partial(one, factor=scale), one)
            show(selector("bound")(bound))
    """
    assert notebook(cells, study) == "2 2; 2 0; 3 2; 2 2; 2 0; 3 2"


@pytest.mark.slow
def test_what_a_notebook_assigns_in_a_module(study, write):
    write("config.py", "SCALE = 1\nOPTIONS = {'shift': 0}\nclass Settings:\n    power = 1\n")
    write("weight", "1")
    write(
        "mine.py",
        """
        import config
        from predbench_selectors import selector

        WEIGHT = int(open("weight").read())

        @selector("mine")
        def mine(X, y):
            return WEIGHT * config.SCALE ** config.Settings.power + config.OPTIONS["shift"]
        """,
    )
    cells = """
        import config
        from mine import mine

        config.SCALE = 2
        show(mine)
        show(mine)
        config.SCALE = 3
        show(mine)
        config.Settings.power = 2
        config.OPTIONS["shift"] = 1
        show(mine)
        open("weight", "w").write("2")  # no reload: what the import read is read again
        show(mine)
    """
    assert notebook(cells, study) == "2 2; 2 0; 3 2; 10 2; 19 2"
    write("weight", "1")
    assert notebook("from mine import mine\nshow(mine)", study) == "1 2"
    assert (
        notebook(
            "show('mine', plugins='mine.py')\nimport config\nconfig.SCALE = 5\n"
            "show('mine', plugins='mine.py')",
            study,
        )
        == "1 2; 5 2"
    )


@pytest.mark.slow
def test_what_a_notebook_assigns_in_classes_and_defaults(study, write):
    write(
        "config.py",
        """
        class Rule:
            _shift = 0
            def factor(self): return 1

        def power(value=1): return value
        """,
    )
    cells = """
        import config
        from predbench_selectors import selector

        mine = selector("mine")(
            lambda X, y: config.Rule().factor() ** config.power() + config.Rule._shift
        )
        show(mine)
        config.Rule.factor = lambda self: 2
        show(mine)
        config.power.__defaults__ = (3,)
        show(mine)
        config.Rule._shift = 1
        show(mine)
        show(mine)
    """
    assert notebook(cells, study) == "1 2; 2 2; 8 2; 9 2; 9 0"


@pytest.mark.slow
def test_an_edit_without_a_reload_never_mixes_two_versions(study, write):
    write("helper.py", "K = 1\ndef f(): return K\n")
    cells = """
        import helper, importlib
        mine = selector("mine")(lambda X, y: helper.f())
        open("helper.py", "w").write("K = 2\\ndef f(): return 10 * K\\n")
        try:
            show(mine)
        except predbench.InputError as error:
            print(str(error).rpartition("; ")[2], end="; ")
        importlib.reload(helper)
        show(mine)
    """
    assert notebook(cells, study) == "reload it, or start Python again; 20 2"


@pytest.mark.slow
def test_a_notebook_with_lazy_imports_and_deferred_annotations(study, write):
    write("weights.py", "WEIGHT = 2")
    write("helper.py", "lazy from weights import WEIGHT\ndef f(): return WEIGHT\n")
    cells = """
        import dataclasses, helper, numpy
        lazy from fractions import Fraction

        @dataclasses.dataclass
        class Rule:
            factor: OnlyForTypeCheckers = 3

        @selector("mine")
        def mine(X: OnlyForTypeCheckers, y, draws: numpy.random.Generator, shift: float = 0):
            return float(Fraction(Rule().factor * helper.f())) + 0 * draws.random()

        show(mine)
        show(mine)
        helper.f()
        show(mine)
    """
    assert notebook(cells, study) == "6 2; 6 0; 6 0"
    write("weights.py", "WEIGHT = 10")
    assert notebook(cells, study) == "30 2; 30 0; 30 0"


@pytest.mark.slow
def test_a_lazy_import_counts_for_its_module_whoever_uses_it_first(run, study, write):
    write("weights.py", "WEIGHT = 2")
    write("shared.py", "lazy from weights import WEIGHT\ndef weight(): return WEIGHT\n")
    files = [
        plugin("import shared\na = selector('a')(lambda X, y: shared.WEIGHT)", "a.py"),
        plugin("import shared\nb = selector('b')(lambda X, y: shared.weight())", "b.py"),
    ]
    run(study(), plugins=files, methods=["a", "b"])
    write("weights.py", "WEIGHT = 10")
    run(study(), plugins=files, methods="b")
    assert "recomputing b: source weights changed" in run.said
    assert alphas(run.results, "b") == {10}
