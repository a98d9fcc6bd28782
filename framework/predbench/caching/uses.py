"""Pass what each piece of code is seen to use on to every version that reaches that code.

A module is imported once, and may read a file once, for all the methods that share it. So a use is
booked to the module or function that made it, and counts for all that import that one.
"""

import os
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from .assignments import Place

IMPORTS = "imports"  # the kind of use that only leads to another module
SCRATCH = "scratch"  # the kind that says that a file is the code's own output, and no input
LISTING = os.sep + "*"  # after a folder's path, it stands for the names in that folder
Stamp = tuple[int, int] | None  # a file's size and time of change; None if there is no such file

_stat = os.stat  # a worker's own is watched


class Use(NamedTuple):
    kind: str
    name: str
    path: str = ""
    digest: str = ""  # of a module's text
    stamp: Stamp = None  # of a file
    taken: tuple[Place, ...] = ()  # of a module's state


class Report(NamedTuple):
    version: str  # its id
    use: Use


def stamp_of(path: str) -> Stamp:
    try:
        facts = _stat(path.removesuffix(LISTING))
    except OSError, ValueError:
        return None
    is_wanted = stat.S_ISDIR if path.endswith(LISTING) else stat.S_ISREG
    return (facts.st_size, facts.st_mtime_ns) if is_wanted(facts.st_mode) else None


class Ledger:
    """`send` gets each report once, as soon as it is known, since a crash may follow."""

    def __init__(self, send: Callable[[Report], None]) -> None:
        self.send = send
        self.uses: dict[str, set[Use]] = defaultdict(set)  # by module or function
        self.reached_by: dict[str, set[str]] = defaultdict(set)  # likewise: versions
        self.sent: set[Report] = set()

    def watch(self, version: str, code: Iterable[str]) -> None:
        """From now on, and for the past, the version uses all that this code does."""
        todo = list(code)
        while todo:
            each = todo.pop()
            if version not in self.reached_by[each]:
                self.reached_by[each].add(version)
                for use in list(self.uses[each]):
                    if use.kind == IMPORTS:
                        todo.append(use.name)
                    else:
                        self.report(Report(version, use))

    def book(self, code: str, use: Use) -> None:
        if use not in self.uses[code]:
            self.uses[code].add(use)
            for version in list(self.reached_by[code]):
                if use.kind == IMPORTS:
                    self.watch(version, [use.name])
                else:
                    self.report(Report(version, use))

    def report(self, report: Report) -> None:
        if report not in self.sent:
            self.sent.add(report)
            self.send(report)
