"""Run each page's code, in order. A block that starts with a file's name is saved as it."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from commands import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(python|toml|sh)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [each for each in PAGES if blocks(each)], ids=lambda page: page.name
)
def test_the_code_runs(page, cli):
    cells, commands = [], []
    for language, code in blocks(page):
        if named := re.match(r"# (\w+\.(?:py|toml))\n", code):
            Path(named[1]).write_text(code, encoding="utf-8")
        elif language == "sh":
            commands += [shlex.split(line, comments=True) for line in code.splitlines()]
        else:
            assert language == "python"
            cells.append(code)
    done = subprocess.run([sys.executable, "-c", "\n".join(cells)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for program, *words in commands:
        assert program == "predbench"
        cli(*words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.M)
            assert anchor in [each.lower().replace(" ", "-") for each in headings]
