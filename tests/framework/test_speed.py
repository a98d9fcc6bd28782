import math
import os
import subprocess
from itertools import chain, repeat
from pathlib import Path

import pytest

from commands import commit_all
from predbench.developing import speed
from predbench.developing.affected import unaffected

BASE = {"a.time_x": 1.0, "b.time_x": 1.0, "c.time_x": math.nan}
SLOWER = BASE | {"b.time_x": 2.0}
BUSY = {key: 1.8 * value for key, value in BASE.items()}


def verdict(monkeypatch, base, head):
    """Each commit gives its measures in turn, and then repeats the last."""
    measures = {"base": chain(base, repeat(base[-1])), "head": chain(head, repeat(head[-1]))}
    monkeypatch.setattr(speed, "read_config", lambda: {"env_dir": "env"})
    monkeypatch.setattr(speed, "_commit", str)
    monkeypatch.setattr(speed, "measure", lambda side, bench: next(measures[side.commit]))
    return speed.compare_commits("base", "head", None, 1.4, everything=True)


@pytest.mark.parametrize(
    ("head", "code", "words"),
    [
        ([BASE | {"a.time_x": 1.2, "new.time_x": 9.0}], 0, "0 regressions"),
        ([SLOWER], 1, "b.time_x"),
        ([SLOWER, BASE], 0, "0 regressions"),  # a disturbance, gone when tried again
        ([SLOWER, SLOWER, SLOWER, BASE], 0, "0 regressions"),  # and a longer one
        ([SLOWER, {}], 1, "b.time_x"),
        ([BASE | {"b.time_x": None}], 3, "Failed to run at head: b.time_x"),
        ([{}], 3, "Set-up failed"),
        ([dict.fromkeys(BASE, math.nan)], 3, "Set-up failed"),
        ([BASE | {"b.time_x": math.nan}], 3, "No longer measured at head: b.time_x"),
    ],
)
def test_verdicts(monkeypatch, head, code, words):
    text, found = verdict(monkeypatch, [BASE], head)
    assert found == code
    assert words in text
    assert "a.time_x" not in text


def test_a_machine_that_stays_busy_raises_no_alarm(monkeypatch):
    assert verdict(monkeypatch, [BASE, BUSY], [BUSY])[1] == 0


@pytest.mark.parametrize(
    "base", [[BASE, BUSY, BASE], [BASE | {"b.time_x": 1.6}, BASE]], ids=["later", "at first"]
)
def test_one_disturbed_round_hides_no_regression(monkeypatch, base):
    text, code = verdict(monkeypatch, base, [SLOWER])
    assert code == 1
    assert "2.00×" in text


def test_outside_a_project(cli):
    assert "asv.conf.json" in cli("speed", "compare", "HEAD~1", code=2).stderr


def test_what_a_change_cannot_affect():
    def spared(*changed, importers=()):
        return unaffected(changed, "tests/benchmarks", lambda pattern: list(importers))

    every = spared("README.md", "tests/framework/test_speed.py")
    assert {"selector_gpc", "prde_sus", "adaptive_sus_eb", "selector_model_known_variance"} < set(
        every
    )
    file = "plugins/predbench_prdes/methods/sus.py"
    assert set(every) - set(spared(file)) == {"prde_sus", "adaptive_sus_eb"}
    assert spared(file, importers=["plugins/predbench_prdes/claims.py"]) == []
    for other in ("plugins/predbench_prdes/priors.py", "pyproject.toml", "tests/benchmarks/a.py"):
        assert spared(file, other) == []


@pytest.mark.slow
def test_asv_itself_measures_a_package(cli):
    """A commit is made a hundred times slower, so no noise can change the verdict."""
    cli("new", "task", "shifts")
    os.chdir("shifts")
    commit_all(".")
    module = Path("src/predbench_task_shifts/__init__.py")
    old = "    return treated.mean() - control.mean()"
    module.write_text(module.read_text().replace(old, f"    sum(range(1_000_000))\n{old}"))
    commit_all(".")
    env = os.environ | {"HOME": str(Path.cwd().parent)}
    words = ["--bench", "means.time_evaluate..small"]
    assert (
        "shifts_means.time_evaluate"
        in cli("speed", "compare", "HEAD~1", *words, code=1, env=env).stdout
    )
    cli("speed", "history", "HEAD~1..HEAD", *words, env=env)
    assert Path(".asv/html/index.html").exists()
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], text=True)
    assert [each.name[:8] for each in Path(".asv/results").glob("*/*-*.json")] == [head[:8]]
