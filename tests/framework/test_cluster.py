import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from distributed import LocalCluster

import predbench
from commands import COMMAND, only, plugin, values

pytestmark = pytest.mark.slow

METHODS = """
from helper import PAUSE

@selector("slow")
def slow(X, y, rng):
    time.sleep(PAUSE)
    return rng.random()

@selector("crashes")
def crashes(X, y):
    return os._exit(1) if y[0] > 4.2 else 1
"""


@pytest.fixture
def cluster(tmp_path):
    """A scheduler, and two worker processes that live in another folder."""
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    (tmp_path / "elsewhere").mkdir()
    with LocalCluster(
        n_workers=0,
        processes=False,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        **options,
    ) as scheduler:
        words = [
            scheduler.scheduler_address,
            "--nthreads=1",
            "--host=127.0.0.1",
            "--no-dashboard",
            "--dashboard-address=127.0.0.1:0",
        ]
        workers = [
            subprocess.Popen(
                [sys.executable, "-m", "distributed.cli.dask_worker", *words, nanny],
                cwd="elsewhere",
                stderr=subprocess.DEVNULL,
            )
            for nanny in ("--no-nanny", "--nanny")
        ]
        try:
            scheduler.wait_for_workers(2, timeout=120)
            yield scheduler.scheduler_address, workers
        finally:
            for worker in workers:
                worker.terminate()
                worker.wait()


def test_a_cluster_gives_the_same_bits_though_a_worker_dies(cluster, study, write):
    address, workers = cluster
    write("code/helper.py", "PAUSE = 0.01")
    file, methods = plugin(METHODS, "code/plugin.py"), ["slow", "crashes", "bcv", "clustered"]
    scenarios = [study(replications=300), "sparse-misjudged"]
    expected = predbench.run(*scenarios, plugins=file, methods=methods)
    assert set(expected.table.status) == {"ok", "crash"}

    words = [
        "run",
        *scenarios,
        "--plugin",
        file,
        *only(*methods),
        "--scheduler",
        address,
        "--no-report",
    ]
    run = subprocess.Popen(
        [*COMMAND, *words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    assert "to do" in run.stderr.readline()
    shutil.rmtree("code")  # the workers cannot read it from any disk
    while (
        not any(Path("results").glob("rows/*/*.parquet"))
        or not psutil.Process(workers[0].pid).children()
    ):
        assert run.poll() is None, run.stderr.read()
        time.sleep(0.05)
    os.kill(workers[0].pid, 9)
    said = run.communicate(timeout=300)[1]
    assert run.returncode == 1, said
    assert values(predbench.load("results")) == values(expected), said
