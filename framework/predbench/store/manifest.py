"""The records of `run.json`.

Rows are stored in *blocks*: one method on one case, under one version of all the code involved.
Blocks are never removed. A scenario's *view* says which of them are shown. Every id is random, so
that rows cannot be taken for another block's, whatever happens to the manifest.
"""

import os
from typing import Any

from msgspec import Struct, field

FORMAT = 2
BUNDLED = "bundled"
SOURCE = "the process"  # among a context's digests, that of what the process built
MERGED = "merged"  # the home of a version that came from another folder


def new_id() -> str:
    return os.urandom(8).hex()


class Dependency(Struct, omit_defaults=True):
    """Something that code was seen to use: a module, a file, a variable or a library."""

    kind: str
    name: str
    digest: str  # empty, if it was looked for and absent
    path: str = ""  # absolute, or relative to the run folder

    @property
    def title(self) -> str:
        return f"{self.kind} {self.name}"


class Version(Struct, omit_defaults=True):
    """One state of a method, a process, a task or a metric."""

    subject: str
    definition: str  # the digest of the object itself; empty, if that is unknown
    dependencies: dict[str, Dependency]  # by title
    third_party: bool = True
    code: str = ""  # the digest of a metric's own statements, and of the user's code that they name
    home: str = ""  # the digest of the run folder's path, when the dependencies' paths last held
    outdated: bool = False  # it behaves differently now, though no dependency shows why
    mixed: bool = False  # a dependency changed while its rows were being written


class Context(Struct):
    """What makes a case's datasets, and scores a method on them."""

    data: dict[str, str]  # named digests of the seed, the data files and the source of data
    process: str  # the ids of their versions
    task: str

    def has_edited_data(self, later: Context, third_party: bool) -> bool:
        """Whether a data file differs, or what the process built, if that is a third party's."""
        shared = self.data.keys() & later.data.keys()
        changed = {key for key in shared if self.data[key] != later.data[key]}
        return bool(changed if third_party else changed - {SOURCE})


class Block(Struct, omit_defaults=True):
    label: str
    case: str  # its key
    context: Context
    method: str  # the id of its version; empty for the reference line
    options: str  # their digest
    metrics: dict[str, str] = field(default_factory=dict)  # the name for each id with a column
    replications: int = 0  # the most that any run asked for
    extents: dict[str, int] = field(default_factory=dict)  # likewise, for a column that has fewer
    asked: int = 0  # by the latest run
    merged_from: str = ""  # the name of the run folder that it was evaluated in


class MethodRecord(Struct, omit_defaults=True):
    """The method that was last run under a label."""

    name: str
    version: str
    options_digest: str
    options: dict[str, Any] = field(default_factory=dict)
    summary: str = ""
    citation: str = ""
    origin: str = ""
    file: str | None = None  # its plugin file, relative to the run folder
    listed: bool = False  # in the scenario's own `methods`
    merged_from: str = ""  # the names of the run folders that it was evaluated in
    first_label: str = ""  # its label there, if that is another; its random streams go by it


class MetricRecord(Struct, omit_defaults=True):
    name: str
    version: str = ""  # its id, which names its columns
    direction: str = "lower"
    target: float | None = None
    ends: tuple[str, str] | None = None  # as text, since JSON has no infinity
    summary: str = ""


class Shown(Struct, omit_defaults=True):
    block: str
    metrics: dict[str, str]  # for each name, the id of the column that holds current values
    earlier: list[Shown] = field(default_factory=list)  # agree with it, and hold what it lacks

    @property
    def layers(self) -> list[Shown]:
        return [self, *self.earlier]


class CaseView(Struct, omit_defaults=True):
    key: str
    seed: str
    axes: dict[str, Any]
    data: dict[str, Any]
    context: Context
    shown: dict[str, Shown]  # by label
    model: str | dict[str, Any] | None = None
    note: str = ""
    left_off: list[str] = field(default_factory=list)
    fixed: int = 0  # how many datasets it has, if they are given and not drawn


class View(Struct):
    task: str
    exact: bool
    open: bool
    description: str
    text: str
    seed: int
    folder: str  # of its data files, relative to the run folder
    plugins: list[str]  # likewise
    metrics: list[MetricRecord]
    reference: str | None
    cases: list[CaseView]
    figure: str = ""


class ScenarioRecord(Struct):
    rows: str  # the name of its folder under rows/
    origin: str  # its file, relative to the run folder; BUNDLED; or empty, if it is unknown
    view: View
    methods: dict[str, MethodRecord] = field(default_factory=dict)  # by label
    blocks: dict[str, Block] = field(default_factory=dict)


class Run(Struct, omit_defaults=True):
    """The circumstances of one run, or of several in a row."""

    started: str
    predbench: str
    python: str
    platform: str
    git_commit: str | None
    libraries: dict[str, str]
    merged_from: str = ""


class Manifest(Struct):
    predbench_format: int
    runs: list[Run]
    scenarios: dict[str, ScenarioRecord]
    versions: dict[str, Version]

    @classmethod
    def empty(cls) -> Manifest:
        return cls(FORMAT, [], {}, {})
