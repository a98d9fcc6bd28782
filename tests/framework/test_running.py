"""Values depend on the scenario and the method, and on nothing else."""

import subprocess
import sys

import numpy as np
import pytest

import predbench
from commands import only, plugin, values
from predbench_selectors import selector

SOME = ["bcv", "train-test", "safebayes"]


@pytest.mark.slow
def test_jobs_and_other_methods_change_no_bit(cli, study):
    file = study(["kl_risk", "mse", "coverage", "alpha"], 60, (20, 700))
    exports = []
    for jobs in (1, 2):
        cli("run", file, "sparse-misjudged", "--jobs", jobs, "--out", jobs, "--no-report")
        exports.append(cli("export", jobs).stdout)
    assert exports[0] == exports[1]
    fewer = predbench.run(
        study(["kl_risk", "mse", "coverage", "alpha"], 30, (700,)),
        "sparse-misjudged",
        methods=[*SOME, "sus"],
    )
    assert values(fewer).items() < values(predbench.load("1")).items()


@pytest.mark.slow
def test_a_plugins_method_that_a_scenario_leaves_out_is_named(study, write, run):
    file = write(
        "mine.py",
        """
        from predbench_selectors import selector

        half = selector("half")(lambda X, y: 0.5)
        """,
    )
    run(study(more='methods = ["bayes"]'), plugins=[file])
    assert "to enter half, add --method" in run.said
    run(study(more='methods = ["half"]'), plugins=[file])
    assert "--method" not in run.said


def test_methods_share_data_and_have_their_own_streams(study):
    seen = selector("seen")(lambda X, y, rng: abs(y[0]))
    drawn = selector("drawn")(lambda X, y, rng: rng.spawn(1)[0].random() + rng.random())
    methods = [seen, seen.using("seen again"), drawn, drawn.using("drawn again")]
    first, second = predbench.run(study(), methods=methods).scenarios["study"].cases
    np.testing.assert_array_equal(first.of("seen", "alpha"), first.of("seen again", "alpha"))
    draws = [
        case.of(label, "alpha")
        for case in (first, second)
        for label in ("seen", "drawn", "drawn again")
    ]
    assert len(np.unique(draws)) == 120


@pytest.mark.slow
def test_a_batched_method_equals_its_single_form(study):
    sizes = selector("sizes", batched=True)(lambda X, y, rngs: [len(y)] * len(y))
    batched = selector("form", batched=True)(
        lambda X, y, rngs: np.abs(y[:, 0]) + [r.random() for r in rngs]
    )
    single = selector("form")(lambda X, y, rng: abs(y[0]) + rng.random())
    file = study(replications=100)
    assert values(predbench.run(file, methods=batched)) == values(
        predbench.run(file, methods=single)
    )
    by_jobs = [predbench.run(file, methods=sizes, jobs=jobs) for jobs in (1, 2)]
    assert values(by_jobs[0]) == values(by_jobs[1])
    assert by_jobs[0].table.query("metric == 'alpha'").value.max() == 32


@pytest.mark.slow
def test_a_notebook(study):
    """Methods in `__main__` travel to the workers, and redefining what they use recomputes them."""
    cells = f"""
import numpy as np, predbench
from predbench_selectors import selector
SCALE = 2.0
class Rule:
    def value(self): return np.sqrt(SCALE)
@selector("mine")
def mine(X, y, rng): return Rule().value() ** 2
for SCALE in (2.0, 2.0, 4.0):
    results = predbench.run({study()!r}, methods=[mine, "bcv"], jobs=2, out="out", report=False)
    print(round(results.table.query("method == 'mine' and metric == 'alpha'").value.mean()))
print(results._repr_html_()[:7])
"""
    done = subprocess.run([sys.executable, "-c", cells], capture_output=True, text=True)
    assert done.stdout.split() == ["2", "2", "4", "<table>"], done.stderr
    assert [line.split()[0] for line in done.stderr.splitlines() if "to do" in line] == [
        "80",
        "0",
        "40",
    ]


def test_what_methods_print_stays_out_of_the_table(cli, study):
    file = plugin('@selector("loud")\ndef loud(X, y):\n    print("chatter")\n    return 1')
    done = cli("run", study(), "--plugin", file, *only("loud"), "--no-report")
    assert "chatter" in done.stderr
    assert "chatter" not in done.stdout


def test_shared_work_is_charged_to_every_method(monkeypatch):
    from predbench.contracts.clock import clock

    ticks = [0.0]
    monkeypatch.setattr("time.perf_counter", lambda: ticks[0])

    class Data:
        @predbench.shared_property
        def slow(self):
            ticks[0] += 5
            with predbench.untimed():
                ticks[0] += 100

        @predbench.shared_property
        def further(self):
            _ = self.slow
            ticks[0] += 2

    def charged(data, *names):
        clock.begin(0, 0)
        start = clock.now()
        for name in names:
            getattr(data, name)
        return round(clock.now() - start, 6)

    costs = {("slow", "slow"): 5, ("further",): 7, ("slow", "further"): 7, ("further", "slow"): 7}
    for first in costs:
        data = Data()
        for names in (first, *costs):
            assert charged(data, *names) == costs[names]


@pytest.mark.slow
def test_target_se(study, capsys):
    file, methods = study(["kl_risk"], 10, (10, 400)), ["loocv", "schedule"]
    board = predbench.run(
        file, methods=methods, target_se=0.004, out="out", report=False
    ).leaderboard()
    assert board.difference_se.max() <= 0.004
    small, large = board.groupby("n").replications.first()
    assert small > 3 * large >= 30
    capsys.readouterr()
    predbench.run(file, methods=methods, target_se=0.004, out="out", report=False)
    assert all(line.startswith("0 ") for line in capsys.readouterr().err.splitlines())
    capped = predbench.run(file, methods=methods, target_se=1e-9, max_replications=25).leaderboard()
    assert set(capped.replications) == {25}
    assert "at the cap of 25" in capsys.readouterr().err
    assert len(predbench.run(file, methods=methods, target_se=1e-200, max_replications=12).table)


@pytest.mark.slow
def test_target_se_is_not_met_by_a_rate_that_has_not_varied_yet(study):
    always = selector("always")(lambda X, y: 1e-3)
    board = predbench.run(
        study(["coverage"], 10, [20]), methods=always, target_se=0.01
    ).leaderboard()
    assert board["mean"].item() == 1
    assert board.replications.item() >= 100
    assert 0 < board.se.item() <= 0.01


def test_a_method_cannot_change_the_data_frame_that_others_get(write, run):
    file = plugin(
        """
        import pandas as pd

        class Frames(predbench.Task):
            name = "frames"

        def centred(frame):
            frame["y"] -= frame["y"].mean()
            return frame["y"].mean()

        @predbench.hookimpl
        def predbench_tasks():
            return [Frames()]

        @predbench.hookimpl
        def predbench_processes():
            draw = lambda rng: pd.DataFrame({"y": [5]})
            return [predbench.Process("fives", "frames", lambda: draw)]

        @predbench.hookimpl
        def predbench_metrics():
            return [predbench.Metric("value", "frames", lambda fit, data: fit)]

        first = predbench.Method("centred", "frames", centred)
        second = predbench.Method("mean", "frames", lambda frame: frame["y"].mean())
        """
    )
    scenario = write("s.toml", 'task = "frames"\nmetrics = ["value"]\ndata = { process = "fives" }')
    run(scenario, plugins=file, methods=["centred", "mean"], replications=3)
    assert run.results.table.groupby("method").value.mean().to_dict() == {"centred": 0, "mean": 5}
