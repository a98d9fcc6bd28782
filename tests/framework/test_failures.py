import errno
import os
import shlex
import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import predbench
from commands import alphas, only, plugin, values
from predbench_selectors import selector

FAULTS = {
    "raises": ("raise ValueError('no good')", "error", "ValueError: no good"),
    "nan": ("return np.nan", "invalid", "got nan"),
    "negative": ("return -1", "invalid", "got -1"),
    "nothing": ("return None", "invalid", "got None"),
    "segfaults": ("ctypes.string_at(0)", "crash", "signal 11"),
    "exits": ("sys.exit(3)", "crash", "SystemExit: 3"),
    "vanishes": ("os._exit(4)", "crash", "code 4"),
    "is-killed": ("os.kill(os.getpid(), 9)", "crash", "lack of memory"),
    "refused-memory": ("np.ones(10**15)", "error", "MemoryError"),
    "eats-memory": ("_ = np.ones(80_000_000), time.sleep(1000)", "crash", "out of memory"),
    "writes": ("y[0] = 0", "error", "read-only"),
    "writes-from-c": ("ctypes.memset(y.ctypes.data, 0, 8)", "error", "changed its inputs"),
    "odd-exception": ("raise Odd(1, 2)", "error", "Odd"),
    "declines": ("raise predbench.Skip('not for me')", "skipped", "not for me"),
}
# Kept apart, so that no other fault races a timeout: filling fresh memory can take seconds.
HANGS = {"hangs": ("time.sleep(1000)", "timeout", "no result within 5 s")}
PRELUDE = """
import ctypes
class Odd(Exception):
    def __init__(self, a, b): super().__init__(lambda: a)
"""
SOUND = ["bayes", "mle"]


def responses(file):
    """The first response of each replication of the first case, which picks out evaluations."""
    probe = selector("probe")(lambda X, y: abs(y[0]))
    return predbench.run(file, methods=probe).scenarios["study"].cases[0].of("probe", "alpha")


def run_with(faults, batched, limit, cli, study):
    """Each fault strikes at one replication, which alone must fail. Gives the command's errors."""
    file = study(replications=40, n=[20])
    marked = float(responses(file)[21])
    text = PRELUDE
    for name, (statement, _, _) in faults.items():
        text += f'@selector("{name}")\ndef {name.replace("-", "_")}(X, y):\n'
        text += f"    if abs(y[0]) == {marked!r}:\n        {statement}\n    return 1\n"
    in_batches = {f"batch-{name}": faults[name] for name in batched}
    for name, (statement, _, _) in in_batches.items():
        text += f'@selector("{name}", batched=True)\ndef {name.replace("-", "_")}(X, y):\n'
        text += f"    if {marked!r} in abs(y[:, 0]):\n        {statement}\n"
        text += "    return np.ones(len(y))\n"
    expected = faults | in_batches
    words = ["run", file, "--plugin", plugin(text), *only(*expected, *SOUND), "--no-report", *limit]
    done = cli(*words, code=1)

    results = predbench.load("results")
    failed = results.table.query("status != 'ok' and metric == 'mse'").set_index("method")
    assert len(results.table) == 2 * 40 * (len(expected) + len(SOUND))
    assert Counter(failed.index) == Counter(list(expected))
    for name, (_, status, message) in expected.items():
        assert (failed.replication[name], failed.status[name]) == (21, status), name
        assert message in failed.message[name]
    assert failed.value.isna().all()
    assert values(results, SOUND) == values(predbench.run(file, methods=SOUND))
    assert set(results.leaderboard().dropna(subset="rank").method) == set(SOUND)
    assert "0 evaluations to do" in cli(*words, code=1).stderr
    return done.stderr, marked


@pytest.mark.slow
def test_a_hang_costs_only_its_own_evaluation(cli, study):
    run_with(HANGS, ["hangs"], ["--timeout", 5], cli, study)


@pytest.mark.slow
def test_each_failure_costs_only_its_own_evaluation(cli, study):
    said, marked = run_with(FAULTS, ["raises", "segfaults"], ["--memory", 0.5], cli, study)
    (command,) = [x for x in said.splitlines() if "replay" in x and "--method raises" in x]
    replayed = cli(*shlex.split(command)[1:], "--save", "data.npz", code=1, traceback=True)
    assert "plugin.py" in replayed.stderr
    assert abs(np.load("data.npz")["y"][0]) == marked
    debugged = cli(
        *shlex.split(command)[1:], "--pdb", input="p abs(y[0])\nc\n", code=1, traceback=True
    )
    assert repr(marked) in debugged.stdout


@pytest.mark.slow
def test_no_rank_is_earned_on_the_easy_replications(study):
    cut = np.sort(responses(study(replications=50, n=[20])))[34]
    file = study(["kl_risk"], 50, [20])
    picky = selector("picky")(lambda X, y: 0.1 if abs(y[0]) <= cut else 1 / 0)
    results = predbench.run(file, methods=[picky, "mle"])
    assert Counter(results.table.query("method == 'picky'").status) == {"ok": 35, "error": 15}
    assert not results.ok
    board = results.leaderboard().set_index("method")
    assert board["mean"]["picky"] < board["mean"]["mle"]
    assert board["rank"].isna().to_dict() == {"mle": False, "picky": True}
    assert list(results.standings().method) == ["mle", "picky"]


@pytest.mark.slow
def test_a_hopeless_method_is_given_up_on(study):
    file = study(replications=200, n=range(10, 22))
    always = selector("always")(lambda X, y: os._exit(1))
    large = selector("large")(lambda X, y: os._exit(1) if len(y) == 10 else 1)
    table = predbench.run(file, methods=[always, large, "mle"], jobs=2).table.query(
        "metric == 'mse'"
    )
    counts = {name: Counter(rows.status) for name, rows in table.groupby("method")}
    assert counts["mle"] == {"ok": 2400}
    assert counts["large"] == {"crash": 5, "skipped": 195, "ok": 2200}
    assert counts["always"]["crash"] <= 10
    assert counts["always"]["crash"] + counts["always"]["skipped"] == 2400
    assert table.query("status == 'skipped'").message.str.startswith("given up").all()


@pytest.mark.slow
def test_a_longer_timeout_tries_again(run, study):
    file = study(["mse"], replications=1, n=[20])
    slow = selector("slow")(lambda X, y: time.sleep(1) or 1)
    for timeout, status in [(0.2, "timeout"), (0.2, "timeout"), (60, "ok")]:
        run(file, methods=slow, timeout=timeout)
        assert list(run.results.table.status) == [status]


@pytest.mark.slow
def test_a_failure_that_has_gone_is_noticed(run, study, write):
    file = study(["mse"], replications=1, n=[20])
    flaky = selector("flaky")(lambda X, y: 1 / os.path.exists("mended"))
    for _ in range(2):
        run(file, methods=flaky)
        assert list(run.results.table.status) == ["error"]
    write("mended", "")
    run(file, methods=flaky)  # evaluated again, as a check
    assert list(run.results.table.status) == ["ok"]


@pytest.mark.slow
def test_retry_failed(run, study):
    fails = selector("fails")(lambda X, y: 1 / int(y[0] > 0))
    run(study(), methods=fails)
    failures = (run.results.table.query("metric == 'mse'").status == "error").sum()
    assert run(study(), methods=fails) == 0
    assert run(study(), methods=fails, retry_failed=True) == failures > 0


def test_a_density_with_too_much_mass_is_invalid(cli):
    file = plugin("""
        @prde("generous")
        def generous(eta, r):
            return lambda y, x: np.log(1.2) - 0.5 * ((y - x) ** 2 + np.log(2 * np.pi))
    """)
    cli("run", "sparse-misjudged", "--plugin", file, *only("generous"), "--no-report", code=1)
    assert set(predbench.load("results").table.status) == {"invalid"}


@pytest.mark.slow
def test_replay_gives_the_stored_values(study):
    results = predbench.run(
        study(), "sparse-misjudged", methods=["train-test", "sus"], out="out", report=False
    )
    replayed = predbench.replay("out", "train-test", scenario="study", case=2, replication=7)
    assert replayed["alpha"] == results.scenarios["study"].cases[1].of("train-test", "alpha")[7]
    exact = predbench.replay("out", "sus", scenario="sparse-misjudged")
    assert (
        exact["origin_risk"]
        == results.scenarios["sparse-misjudged"].cases[0].of("sus", "origin_risk")[0]
    )
    with pytest.raises(predbench.InputError, match="replications 0 to 19"):
        predbench.replay("out", "train-test", scenario="study", replication=20)


@pytest.mark.slow
def test_a_kill_from_outside_and_a_full_disk_are_not_the_methods_fault(study):
    def once(X, y):
        if not os.path.exists("killed"):
            Path("killed").touch()
            os.kill(os.getpid(), 9)
        if not os.path.exists("room"):
            raise OSError(errno.ENOSPC, "No space left on device")
        return 1

    run = partial(
        predbench.run, study(), methods=selector("once")(once), out="out", jobs=1, report=False
    )
    with pytest.raises(OSError, match="No space"):
        run()
    Path("room").touch()
    assert run().ok


@pytest.mark.slow
@pytest.mark.parametrize("error", ["ZeroDivisionError", "predbench.Skip", "SystemExit"])
def test_a_metric_that_raises_costs_only_its_own_values(cli, study, error):
    file = plugin(f"""
        def picky(fit, data):
            if data.y[0] < 0:
                raise {error}("too low")
            return 1

        @predbench.hookimpl
        def predbench_metrics():
            return [predbench.Metric("picky", "selector", picky)]
    """)
    words = ["run", study(["kl_risk", "picky"]), "--plugin", file, *only(*SOUND), "--no-report"]
    (line,) = [x for x in cli(*words, code=1).stderr.splitlines() if "too low" in x]
    assert line.split()[:3] == ["study", "metric", "picky"]
    results = predbench.load("results")
    expected = predbench.run(study(["kl_risk"]), methods=SOUND)
    assert values(expected).items() < values(results).items()
    assert set(results.table.query("metric == 'picky'").status) == {"ok", "error"}
    assert results.leaderboard()["rank"].notna().all()
    assert not results.leaderboard().failed.any()
    assert results.leaderboard("picky")["rank"].isna().all()


@pytest.mark.slow
def test_a_leak_is_not_blamed_on_another_method(study, capsys):
    file = plugin("""
        kept = []

        @selector("leaks")
        def leaks(X, y):
            kept.append(np.ones(4_000_000))
            return 1

        @selector("innocent")
        def innocent(X, y):
            time.sleep(0.06)
            return 1
    """)
    options = {"plugins": file, "methods": ["leaks", "innocent"], "memory": 0.5, "jobs": 1}
    results = predbench.run(study(["alpha"], 30, [20]), **options)
    assert set(results.table.status) == {"ok"}
    assert len(results.table) == 60
    assert "leaks memory" in capsys.readouterr().err


POOLS = {
    "default": "with multiprocessing.Pool(2) as pool: return sum(pool.map(square, [1, 2]))",
    "fork": "with multiprocessing.get_context('fork').Pool(1) as pool: "
    "return sum(pool.map(square, [1, 2]))",
    "spawn": "with multiprocessing.get_context('spawn').Pool(1) as pool: "
    "return sum(pool.map(square, [1, 2]))",
    "futures": "with ProcessPoolExecutor(2) as pool: return sum(pool.map(square, [1, 2]))",
    "joblib": "return sum(joblib.Parallel(2)(joblib.delayed(square)(x) for x in (1, 2)))",
}


@pytest.mark.slow
@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("when", ["total()", "AT_LOAD"])
def test_a_plugin_file_may_start_processes(cli, study, pool, when):
    file = plugin(f"""
        import joblib, multiprocessing
        from concurrent.futures import ProcessPoolExecutor

        def square(x):
            return x * x

        def total():
            {POOLS[pool]}

        AT_LOAD = {"total()" if when == "AT_LOAD" else None}

        @selector("parallel")
        def parallel(X, y):
            return {when}
    """)
    cli("run", study(["alpha"], 2, [20]), "--plugin", file, *only("parallel"), "--no-report")
    assert alphas(predbench.load("results"), "parallel") == {5}


@pytest.mark.slow
@pytest.mark.parametrize(
    "call",
    [
        "subprocess.check_output(WORDS)",
        "subprocess.check_call(WORDS)",
        "subprocess.run(WORDS, check=True, capture_output=True)",
        "float(subprocess.run(WORDS, capture_output=True, text=True).stdout)",
    ],
)
def test_a_failing_program_is_quoted(study, call):
    file = plugin(f"""
        import subprocess
        WORDS = ["sh", "-c", "echo object $((40 + 2)) not found >&2; exit 1"]

        @selector("mine")
        def mine(X, y):
            return {call} if y[0] > 0 else 1 / 0
    """)
    messages = set(predbench.run(study(), plugins=file, methods="mine", jobs=1).table.message)
    assert len(messages) == 2
    assert sum("object 42 not found" in each for each in messages) == 1


@pytest.mark.slow
def test_a_metric_that_works_in_place_spoils_no_other(study):
    file = plugin("""
        def careless(fit, data):
            mean, truth = fit.mean, data.beta
            mean -= 1
            truth += 1
            data.test.mean[:] = 0

        @predbench.hookimpl
        def predbench_metrics():
            return [predbench.Metric("careless", "selector", careless)]
    """)
    results = predbench.run(study(["careless", "mse", "kl_risk"]), plugins=file, methods=SOUND)
    expected = predbench.run(study(["mse", "kl_risk"]), methods=SOUND)
    assert values(expected).items() < values(results).items()


@pytest.mark.slow
def test_the_report_has_no_path_from_a_failure(run, study):
    file = plugin("@selector('mine')\ndef mine(X, y): open(os.path.abspath('nope.txt'))")
    run(study(replications=2), plugins=file, methods="mine", report=True)
    page = Path("out/report.html").read_text("utf-8")
    assert "nope.txt" in page
    assert str(Path.cwd()) not in page
