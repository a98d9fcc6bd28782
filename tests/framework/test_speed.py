"""The verdicts of `predbench speed compare`, on made-up measurements."""

import math

import pytest

from predbench.developing import speed

BASE = {"a.time_x": 1.0, "b.time_x": 1.0, "c.time_x": math.nan}


@pytest.mark.parametrize(
    ("head", "code", "words"),
    [
        ([BASE | {"a.time_x": 1.2, "new.time_x": 9.0}], 0, "0 regressions"),
        ([BASE | {"b.time_x": 2.0}] * 3, 1, "b.time_x"),
        (
            [BASE | {"b.time_x": 2.0}, BASE],
            0,
            "0 regressions",
        ),  # a disturbance, gone when tried again
        ([BASE | {"b.time_x": None}], 3, "Failed to run at head: b.time_x"),
        ([{}], 3, "Set-up failed"),
        ([dict.fromkeys(BASE, math.nan)], 3, "Set-up failed"),
        ([BASE | {"b.time_x": math.nan}], 3, "No longer measured at head: b.time_x"),
    ],
)
def test_verdicts(monkeypatch, head, code, words):
    measures = iter(head)

    def measure(config, commit, bench):
        return dict(next(measures) if commit.startswith("head") else BASE)

    monkeypatch.setattr(speed, "_config", dict)
    monkeypatch.setattr(speed, "_git", lambda *words: words[-1])
    monkeypatch.setattr(speed, "_measure", measure)
    text, found = speed.compare_commits("base", "head", None, 1.4)
    assert found == code
    assert words in text
    assert "a.time_x" not in text


def test_outside_a_project(cli):
    assert "asv.conf.json" in cli("speed", "compare", "HEAD~1", code=2).stderr
