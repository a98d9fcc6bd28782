"""`check` and `replay` for a third party's task, whose inputs and outputs are not arrays."""

from collections import deque
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import predbench
from commands import plugin
from predbench.developing.equality import same_content

TASK = """
import pandas as pd

class Frames(predbench.Task):
    name = "frames"
    input_names = {names}
    benchmarks = {{"small": {{"metrics": ["size"], "data": {{"process": "groups"}}}}}}

class Fit:
    def __init__(self, x): self.x = x

def groups():
    return lambda rng: pd.DataFrame({{"x": {rng}.standard_normal(4), "group": [*"aabb"]}})

def size(fit, data): return np.sum(fit.x)

def an_object(frame): return Fit(frame.x.mean())
def a_frame(frame): return frame.groupby("group").mean()
def unseeded(frame): return Fit(np.random.default_rng().random())
def forgets_to_return(frame): Fit(0)
def declines(frame): raise predbench.Skip("never")
def writes(frame):
    frame["x"] = 0.0
    return Fit(0)

METHODS = an_object, a_frame, unseeded, forgets_to_return, declines, writes

@predbench.hookimpl
def predbench_tasks(): return [Frames()]
@predbench.hookimpl
def predbench_processes(): return [predbench.Process("groups", "frames", groups)]
@predbench.hookimpl
def predbench_metrics(): return [predbench.Metric("size", "frames", size)]
@predbench.hookimpl
def predbench_methods(): return [predbench.Method(x.__name__, "frames", x) for x in METHODS]
"""


def task(names=("frame",), rng="rng"):
    return plugin(TASK.format(names=names, rng=rng))


def test_each_method_gets_its_own_verdict(cli):
    said = cli("check", "--plugin", task(), "--examples", 3, code=1).stdout
    assert [line for line in said.splitlines() if not line.startswith(" ")] == [
        "ok    a_frame: 4 properties hold",
        "ok    an_object: 4 properties hold",
        "skip  declines: it declined every example, so nothing was checked",
        "FAIL  forgets_to_return: returns a valid result",
        "FAIL  unseeded: takes all its randomness from rng",
        "FAIL  writes: leaves its inputs alone",
    ]
    assert "the metric size cannot score None" in said


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"rng": "np.random.default_rng()"}, "'groups' drew two different datasets"),
        ({"names": ("frame", "more")}, "2 `input_names`, for 1 inputs"),
    ],
)
def test_a_fault_of_the_task_is_not_laid_on_its_methods(fault, cause):
    with pytest.raises(predbench.InputError, match=cause):
        predbench.check("an_object", plugins=[task(**fault)])


@pytest.mark.slow
def test_replay_saves_a_frame_that_numpy_loads(run, write, capsys):
    text = 'task = "frames"\nmetrics = ["size"]\ndata = { process = "groups" }'
    run(write("s.toml", text), plugins=task(), methods="an_object", replications=2)
    scores = predbench.replay("out", "an_object", save="inputs.npz")
    frame = np.load("inputs.npz")["frame"]
    assert frame["group"].tolist() == [*"aabb"]
    assert frame["x"].mean() == scores["size"]
    assert "warning" not in capsys.readouterr().err


@dataclass(slots=True)
class Held:
    value: object


def closure(value):
    return lambda: value


def deeply(value):
    for _ in range(2000):
        value = Held(value)
    return value


class Unpicklable(Held):
    def __reduce_ex__(self, protocol):
        raise TypeError("it holds a connection")


@pytest.mark.parametrize(
    "holding",
    [
        *(float, np.array, Held, closure, deeply, Unpicklable),
        lambda x: deque([x]),
        lambda x: {"a": [pd.Series([x])]},
    ],
)
def test_values_are_compared_by_their_content(holding):
    assert same_content(holding(np.float64(1)), holding(np.float64(1)))
    assert same_content(holding(float("nan")), holding(float("nan")))
    assert not same_content(holding(1.0), holding(2.0))


def test_objects_that_lead_back_to_themselves_are_compared():
    first, second = Held(None), Held(None)
    first.value = [1, first]
    second.value = [1, second]
    assert same_content(first, second)
    second.value[0] = 2
    assert not same_content(first, second)
