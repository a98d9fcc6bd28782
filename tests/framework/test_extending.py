"""Packages installed by pip, through real entry points, outside the checkout."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import predbench
from commands import ROOT, commit_all, install, only

pytestmark = pytest.mark.slow


def asv_once(env, folder="."):
    """Run every benchmark of the folder's asv.conf.json once, in this environment."""
    env = env | {"HOME": str(Path.cwd()), "ASV_PYTHONPATH": env["PYTHONPATH"]}
    for words in (
        ["machine", "--yes"],
        ["run", "--python=same", "--quick", "--dry-run", "--show-stderr"],
    ):
        done = subprocess.run(
            [sys.executable, "-m", "asv", *words],
            cwd=folder,
            env=env,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("task", "scenario", "rival"),
    [
        ("selector", "wide", "mle"),
        ("prde", "sparse-minimax", "sus"),
        ("adaptive", "adaptive-spread", "uniform"),
    ],
)
def test_a_new_package_works_unedited(cli, task, scenario, rival):
    cli("new", task, "my-idea")
    env = install("./my-idea", "site")
    tested = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"],
        cwd="my-idea",
        env=env,
        capture_output=True,
        text=True,
    )
    assert "1 passed" in tested.stdout, tested.stdout
    cli("run", scenario, *only("my-idea", rival), "--no-report", env=env)
    assert 1 in set(predbench.load("results").leaderboard().query("method == 'my-idea'")["rank"])
    commit_all("my-idea")
    assert asv_once(env, "my-idea").count(f"{task}_my_idea") >= 2
    assert "already" in cli("new", task, "my-idea", code=2).stderr


@pytest.mark.parametrize(
    ("task", "method"), [("selector", "mle"), ("prde", "uniform"), ("adaptive", "laplace")]
)
def test_a_new_scenario_runs_also_with_its_comments_taken_up(cli, task, method):
    cli("new", "scenario", "mine", "--task", task)
    assert predbench.run("mine.toml", methods=method).ok
    lines = Path("mine.toml").read_text().splitlines()
    Path("mine.toml").write_text(
        "\n".join(x.removeprefix("# ") if " = " in x else x for x in lines)
    )
    assert len(predbench.run("mine.toml").scenarios["mine"].methods) == 2
    cli("new", "scenario", "mine", code=2)
    cli("new", "scenario", "../escape", code=2)


def test_a_new_task_works_unedited(cli):
    cli("new", "task", "shifts")
    env = install("./shifts", "site")
    subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd="shifts", env=env, check=True)
    cli("run", "shifts", "--no-report", env=env)
    assert list(predbench.load("results").leaderboard().method[:2]) == ["clipped", "means"]
    assert "width=1.5" in cli("list", "methods", env=env).stdout
    assert "already" in cli("new", "task", "selector", code=2).stderr


def test_a_third_task(cli, write):
    env = install(str(Path(__file__).parent / "data" / "third_task"), "site")
    cli("run", "heavy-centre", env=env)
    assert list(predbench.load("results").standings().method) == ["median", "mean", "any-one"]
    assert Path("results/figures/heavy-centre-differences.png").exists()
    assert cli("check", "mean", "median", "any-one", env=env).stdout.count("ok ") == 3
    write("project/benchmarks/__init__.py", "")
    write(
        "project/benchmarks/own.py",
        "import predbench\nglobals().update(predbench.method_benchmarks('locations'))",
    )
    write(
        "project/asv.conf.json",
        json.dumps(
            {
                "version": 1,
                "project": "p",
                "repo": ".",
                "branches": ["HEAD"],
                "environment_type": "existing",
            }
        ),
    )
    commit_all("project")
    assert "location_median" in asv_once(env, "project")
    cli("report", "results")  # and without the task


def test_the_wheel_holds_everything(cli):
    env = install(str(ROOT), "site")
    where = subprocess.check_output(
        [sys.executable, "-c", "import predbench; print(predbench.__file__)"], env=env, text=True
    )
    assert Path("site").resolve() in Path(where).parents
    of_every_task = ["sparse-table", "pima", "adaptive-spread"]
    cli("run", *of_every_task, *only("clustered", "bcv", "npmle"), "--replications", 3, env=env)
    assert set(predbench.load("results").scenarios) == set(of_every_task)
    assert Path("results/report.html").exists()
    cli("new", "selector", "from-the-wheel", env=env)
