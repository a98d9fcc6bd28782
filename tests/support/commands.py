"""Ways to drive the product from tests."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "predbench"]
HEADER = """\
import os, sys, time
import numpy as np
import predbench
from predbench_prdes import Atoms, Density, Prior, prde
from predbench_selectors import selector
"""


def plugin(text, name="plugin.py"):
    """Write a plugin file with the usual imports."""
    Path(name).write_text(HEADER + textwrap.dedent(text), encoding="utf-8")
    return name


def only(*methods):
    return [word for method in methods for word in ("--method", method)]


def install(package, target):
    """Install a package with pip, and return an environment in which it is found."""
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", target]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, package], check=True)
    return os.environ | {"PYTHONPATH": str(Path(target).resolve())}


def values(results, methods=None):
    """Every stored value by its place, in a form that compares bit for bit."""
    table = results.table
    table = table if methods is None else table[table.method.isin(methods)]
    places = table.drop(columns="value").astype(str).itertuples(index=False, name=None)
    return dict(zip(places, (value.hex() for value in table.value), strict=True))


def alphas(results, method):
    """The distinct choices of one selector."""
    table = results.table
    return set(table.value[(table.method == method) & (table.metric == "alpha")])


def another_numpy(monkeypatch, release="99"):
    """From now on, runs in this process take NumPy for another release."""
    from predbench.caching import packages

    real = packages.library_version
    monkeypatch.setattr(packages, "library_version", lambda x: release if x == "numpy" else real(x))


def commit_all(folder):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for words in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", *words], cwd=folder, check=True)
