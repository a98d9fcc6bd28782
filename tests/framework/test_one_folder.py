"""One folder through random runs and edits, against values that are worked out independently."""

import functools
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

import predbench
from commands import another_numpy, plugin, values

pytestmark = pytest.mark.slow

SIZES = {"first": [5, 6], "second": [7]}
METRICS = ["alpha", "mse"]
MOST = 7  # replications
METHODS = {
    "edited": "@selector('edited')\ndef edited(X, y, rng): return {} + rng.random()",
    "reader": "@selector('reader')\ndef reader(X, y): return float(open('w').read()) * y.var()",
}


def write_scenario(name, seed, metrics):
    Path(f"{name}.toml").write_text(
        f'task = "selector"\nseed = {seed}\nmetrics = {metrics}\n'
        f'data = {{ process = "linear", beta = [1.0] }}\ngrid = {{ n = {SIZES[name]} }}'
    )


def write_methods(version, weight):
    Path("w").write_text(str(weight))
    return [plugin(text.format(version), f"{name}.py") for name, text in METHODS.items()]


@functools.cache
def fresh(seed, version, weight):
    """What a new folder gives for everything, in that state of the files."""
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name in SIZES:
            write_scenario(name, seed, METRICS)
        options = {"plugins": write_methods(version, weight), "replications": MOST, "jobs": 1}
        return values(predbench.run(".", methods=[*METHODS, "schedule", "bayes"], **options))


class OneFolder(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.patch = pytest.MonkeyPatch()
        self.folder = tempfile.TemporaryDirectory()
        self.patch.chdir(self.folder.name)
        self.version = self.weight = 1
        self.scenarios = {}  # the seed and metrics of each, when it was last run
        self.stored = {}  # replications, by scenario, seed, method, the method's state and metric

    def teardown(self):
        self.patch.undo()
        self.folder.cleanup()

    def state_of(self, method):
        return {"edited": self.version, "reader": self.weight}.get(method)

    @rule(version=st.integers(1, 2))
    def edit_the_source(self, version):
        self.version = version

    @rule(weight=st.integers(1, 2))
    def edit_the_file(self, weight):
        self.weight = weight

    @rule(
        name=st.sampled_from(list(SIZES)),
        seed=st.sampled_from([0, 0, 0, 1]),
        metrics=st.sampled_from([METRICS, METRICS, METRICS[:1]]),
        methods=st.sets(st.sampled_from([*METHODS, "schedule", "bayes"]), min_size=1, max_size=2),
        replications=st.integers(2, MOST),
        numpy=st.sampled_from(["2.0", "2.0", "2.1"]),
    )
    def run(self, name, seed, metrics, methods, replications, numpy):
        expected = fresh(seed, self.version, self.weight)
        write_scenario(name, seed, metrics)
        files = write_methods(self.version, self.weight)
        with pytest.MonkeyPatch.context() as patch:
            another_numpy(patch, numpy)
            options = {"plugins": files, "replications": replications, "jobs": 1, "report": False}
            asked = predbench.run(f"{name}.toml", methods=sorted(methods), out="out", **options)
        assert values(asked) == self.part(expected, name, methods, metrics, replications)
        self.scenarios[name] = (seed, metrics)
        for method in methods:
            for metric in metrics:
                key = (name, seed, method, self.state_of(method), metric)
                self.stored[key] = max(self.stored.get(key, 0), replications)
        self.check_the_folder()

    def check_the_folder(self):
        valid = {}
        for (name, seed, method, state, metric), count in self.stored.items():
            now, metrics = self.scenarios[name]
            if (seed, state) == (now, self.state_of(method)) and metric in metrics:
                every = fresh(seed, self.version, self.weight)
                valid |= self.part(every, name, [method], [metric], count)
        assert values(predbench.load("out")) == valid

    @staticmethod
    def part(every, name, methods, metrics, count):
        return {
            place: value
            for place, value in every.items()
            if place[0] == name and place[1] in methods
            if int(place[3]) < count and place[6] in metrics
        }


def test_a_folder_shows_all_that_is_valid_and_nothing_else():
    examples = int(os.environ.get("FOLDER_EXAMPLES", 4))
    run_state_machine_as_test(
        OneFolder,
        settings=settings(max_examples=examples, stateful_step_count=16, phases=[Phase.generate]),
    )
