import re
import subprocess
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import predbench
from commands import COMMAND

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write():
    def write(name, text):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return str(path)

    return write


@pytest.fixture
def study(write):
    """A quick scenario, in study.toml."""

    def study(metrics=("mse", "alpha"), replications=20, n=(20, 30), name="study.toml", more=""):
        return write(
            name,
            f"""
            task = "selector"
            seed = 1
            replications = {replications}
            metrics = {list(metrics)}
            {more}
            [data]
            process = "linear"
            beta = [1.0, -0.5, 0.1]
            omit = [1]
            [grid]
            n = {list(n)}
            """,
        )

    return study


@pytest.fixture
def cli():
    """Runs the real command, and requires the exit code `code` and no traceback."""

    def cli(*words, code=0, traceback=False, **options):
        done = subprocess.run(
            [*COMMAND, *map(str, words)],
            capture_output=True,
            encoding="utf-8",
            timeout=900,
            **options,
        )
        assert done.returncode == code, done.stdout + done.stderr
        assert ("Traceback" in done.stderr) == traceback, done.stderr
        return done

    return cli


@pytest.fixture
def run(capsys):
    """Runs into one folder, and returns how many evaluations it took. Keeps what it said."""

    def run(*files, **options):
        capsys.readouterr()
        run.results = predbench.run(*files, **{"out": "out", "report": False, "jobs": 1} | options)
        run.said = capsys.readouterr().err
        counts = re.findall(r"([\d,]+) evaluations to do", run.said)
        return sum(int(each.replace(",", "")) for each in counts)

    return run
