"""What another program, such as an R script, will probably read: no hook can see inside it.

This only adds causes for recomputing. What it misses is left to the repeated evaluations.
"""

import os
import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .packages import FILE
from .uses import Ledger, Stamp, Use, stamp_of

WORD = re.compile(r"""[^\s'"=(),;|&<>]+""")  # it may be a file's name
VARIABLE = re.compile(
    r"""(?:\$\{?|(?:getenv|environ|ENV)(?:\.get)?[(\[]\s*['"])([A-Z_][A-Z0-9_]*)"""
)
SHELLS_OWN = {"PWD", "OLDPWD", "RANDOM", "_"}
MAX_WORDS = 2000  # of one command or script
MAX_SCRIPTS = 20
LARGEST_SCRIPT = 100_000  # bytes
SCRIPT_ENDINGS = (".sh", ".bash", ".r", ".py", ".jl", ".m", ".pl", ".do")


class Inputs(NamedTuple):
    files: dict[str, Stamp]  # as they were before the launch
    variables: set[str]


def inputs_of(
    arguments: Sequence[str], folder: str, input_path: Callable[[str], str | None]
) -> Inputs:
    """The files and variables that a command line names, and those that its scripts name.

    Args:
        arguments: The command.
        folder: Where it runs.
        input_path: Makes a path absolute, or gives None if it is no place for a user's input.
    """
    line = " ".join(arguments)
    first = [*arguments[:1], *WORD.findall(line)[:1]]
    modules = [f"{name.replace('.', os.sep)}.py" for name in re.findall(r" -m (\S+)", line)]
    words = [*arguments, *modules, *(shutil.which(each) or "" for each in first)]
    found = Inputs({}, set())
    texts = [line]
    for text in texts:  # which grows by each script that is found
        found.variables.update(set(VARIABLE.findall(text)) - SHELLS_OWN)
        for word in dict.fromkeys([*words, *WORD.findall(text)[:MAX_WORDS]]):
            path = input_path(os.path.join(folder, word))
            if not path or path in found.files or not (stamp := stamp_of(path)):
                continue
            found.files[path] = stamp
            is_script = path.lower().endswith(SCRIPT_ENDINGS) and stamp[0] <= LARGEST_SCRIPT
            if is_script and len(texts) <= MAX_SCRIPTS:
                with suppress(OSError):
                    texts.append(Path(path).read_text("utf-8", "replace"))
        words = []
    return found


class NamedFiles:
    """Tells programs' inputs from their outputs, which change at every launch."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.first: dict[tuple[str, str], Stamp] = {}  # by the launching code and the path
        self.latest: dict[tuple[str, str], Stamp] = {}  # likewise, since the last settling

    def add(self, code: str, path: str, stamp: Stamp) -> None:
        """A script is an input, and is booked at once, since a crash may follow."""
        if path.lower().endswith(SCRIPT_ENDINGS):
            self.ledger.book(code, Use(FILE, path, path, stamp=stamp))
        else:
            self.first.setdefault((code, path), stamp)
            self.latest[code, path] = stamp

    def settle(self) -> None:
        """Book the files that the latest launch left alone. An earlier state shows an edit."""
        for (code, path), stamp in self.latest.items():
            if stamp_of(path) == stamp:
                for each in (self.first[code, path], stamp):
                    self.ledger.book(code, Use(FILE, path, path, stamp=each))
        self.latest.clear()
