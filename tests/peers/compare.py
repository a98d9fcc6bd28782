"""Time each job beside its peer, and print the table of docs/speed.md. Run it by `make peers`.

Times are CPU seconds, of all of a command's processes, with one BLAS thread and an empty store.
Compiled loops are built beforehand, as they are after any first use. Each of our times is the
median of three, and so is each short peer's. Where they can, the two take turns.
"""

import contextlib
import itertools
import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import RidgeCV

import adaptive
import models
import predbench
import quadrature
import released
from predbench_prdes import Setting
from predbench_selectors import select
from timing import adopt_orphans, command, in_turns, inline, median, warmed

HERE = Path(__file__).parent
SELECTORS = ["bcv", "bcv-vi", "loocv", "train-test", "safebayes"]
PRDES = ["plugin", "thresholded", "e-grid", "p-grid", "bi-grid", "sus", "clustered"]
SETTINGS = [Setting(*each) for each in itertools.product([0.01, 1e-5, 1e-10], [1, 0.5, 0.25, 0.1])]
PLUGIN = ["--plugin", HERE / "plugin.py"]
TRIVIAL = """\
task = "selector"
metrics = ["alpha"]
data = { process = "linear", beta = [1.0, -0.5, 0.1], omit = [1], n = 100 }
"""


def our_run(*words, methods=(), cold=True):
    """What measures it, after one run to warm up."""

    def once():
        if cold:
            shutil.rmtree("out", ignore_errors=True)
        chosen = [word for method in methods for word in ("--method", method)]
        return command(
            "predbench", "run", *words, *chosen, "--out", "out", "--no-report", "--jobs", 1
        )

    once()
    return once


def ours(*words, **settings):
    return median(our_run(*words, **settings))


def benchopt(replications, cold=True):
    def once():
        if cold:
            shutil.rmtree("study", ignore_errors=True)
            shutil.copytree(HERE / "benchopt_study", "study")
        return command("benchopt", "run", "study", "-r", replications, "--no-plot", "--no-timeout")

    return median(once)


def dataset(rng, n, p):
    X = rng.standard_normal((n, p))
    return X, X[:, :2] @ [-0.5, 0.1] + np.sqrt(2) * rng.standard_normal(n)


def ridge(X, y):
    return RidgeCV(np.logspace(-4, 6, 200), fit_intercept=False).fit(X, y)


def study():
    """The peer does a third of the datasets in each of the three turns."""
    rng = np.random.default_rng(0)
    sizes = [100, 1000, 5000] * 667

    def peer_scaled_up():
        return 6000 * np.mean([inline(partial(ridge, *dataset(rng, n, 2))) for n in sizes])

    run = our_run("well-specified", "omitted-variable", methods=SELECTORS)
    own, peer = in_turns(run, peer_scaled_up)
    yield "The paper's study: 5 selectors, 6000 datasets", "`RidgeCV`, LOOCV alone", own, peer, 15


def calls():
    targets = {"loocv": 10, "bcv": 5}
    for n, p in [(100, 2), (5000, 2), (5000, 50)]:
        X, y = dataset(np.random.default_rng(0), n, p)
        peer, *owns = in_turns(
            warmed([partial(ridge, X, y)] * (100 // p)),
            *[warmed([partial(select, X, y, method)] * (1000 // p)) for method in targets],
        )
        for (method, target), own in zip(targets.items(), owns, strict=True):
            yield f"`select`, `{method}`, {n} × {p}", "`RidgeCV`", own, peer, target


def table():
    """The peer does only the 48 cells with discrete priors, its quickest, scaled to 84."""
    peer = 0
    for setting, name in itertools.product(SETTINGS, ["e-grid", "p-grid", "bi-grid", "clustered"]):
        prior, limit = predbench.find_method("prde", name)(*setting), 5 * setting.lambda_f
        atoms, masses = np.hstack([slab.listed(limit + 10) for slab in prior.slabs])
        signed = (
            np.concatenate([[0], atoms, -atoms]),
            np.concatenate([[np.log(prior.spike)], masses, masses]),
        )
        peer += inline(partial(quadrature.peak, quadrature.prior_risk(*signed, setting.r), limit))
    yield (
        "`sparse-table`: 84 cells",
        "`quad` and a peak search",
        ours("sparse-table", methods=PRDES),
        peer * 84 / 48,
        50,
    )


def density():
    """The peer is timed on five θ in each setting, and scaled to the number that a search takes."""
    from plugin import spike_normal

    def by_quad():
        total = 0
        for setting in SETTINGS:
            risk = quadrature.density_risk(spike_normal(*setting), setting.r)
            thetas = np.linspace(0.5, 4.5, 5) * setting.lambda_f
            total += np.mean([inline(partial(risk, theta)) for theta in thetas])
        return total * (quadrature.SCAN + 10)

    own, peer = in_turns(our_run("sparse-table", *PLUGIN, methods=["spike-normal"]), by_quad)
    yield "`sparse-table`: a third party's log density", "Nested `quad`", own, peer, 100


def runner():
    """The cost of a replication is the difference between a long run and a short one."""
    Path("trivial.toml").write_text(TRIVIAL)
    trivial = partial(ours, "trivial.toml", *PLUGIN, "--replications", methods=["root-n"])
    own = (trivial(51_000) - trivial(1000)) / 50_000
    peer = -(benchopt(100) - benchopt(1000)) / 900
    yield "One more replication of a trivial selector", "benchopt", own, peer, 50
    peer = benchopt(1000, cold=False)
    own = ours("trivial.toml", "--replications", 1000, methods=["schedule"], cold=False)
    yield "A rerun of 1000 with nothing to do", "benchopt", own, peer, 3
    own = trivial(1000, cold=False)
    yield "The same for a third party's method, which is checked again", "benchopt", own, peer, 0
    helps = [median(partial(command, each, "--help")) for each in ("predbench", "benchopt")]
    yield "`--help`", "benchopt", *helps, 5


JOBS = [
    study,
    calls,
    models.unknown_variance,
    models.logistic,
    table,
    density,
    adaptive.ash,
    runner,
    released.whole_run,
    released.gpc,
    released.report,
    released.speed_compare,
]


def shown(seconds):
    scale, unit = (1, "s") if seconds > 0.3 else (1e3, "ms")
    return f"{seconds * scale:.3g} {unit}"


def main():
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        sys.exit("set OPENBLAS_NUM_THREADS=1 and OMP_NUM_THREADS=1, as `make peers` does")
    adopt_orphans()
    jobs = {job.__name__: job for job in JOBS}
    print("| Work | Peer | Ours | Peer's | Ratio | Target |\n|:--|:--|--:|--:|--:|--:|")
    missed = False
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in sys.argv[1:] or jobs:
            for work, rival, own, peer, target in jobs[name]():
                cells = [work, rival, shown(own), shown(peer), f"{peer / own:.3g}×"]
                cells.append(f"{target}×" if target else "")
                print("| " + " | ".join(cells) + " |", flush=True)
                missed |= peer / own < target
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
