"""Read run folders of format 1. Their files of rows stay as they are, also when a run is added.

There, rows name their method and case by position in two lists, and columns name their metric.
"""

from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from .manifest import (
    FORMAT,
    Block,
    CaseView,
    Context,
    Dependency,
    Manifest,
    MethodRecord,
    MetricRecord,
    Run,
    ScenarioRecord,
    Shown,
    Version,
    View,
)
from .rows import Coded

UNKNOWN = "format 1"  # in place of the id of a version that was not recorded in today's terms


class _Fingerprint(Struct):
    name: str
    parts: dict[str, str]


class _Reference(Struct):
    id: int
    label: str


class _Method(_Reference):
    name: str
    options: dict[str, Any]
    citation: str
    origin: str
    file: str | None


class _Case(Struct):
    id: int
    axes: dict[str, Any]
    data: dict[str, Any]
    seed: str
    replications: int
    note: str


class _View(Struct):
    task: str
    exact: bool
    description: str
    text: str
    folder: str
    plugins: list[str]
    seed: int
    open: bool
    metrics: list[MetricRecord]
    cases: list[_Case]
    methods: list[_Method]
    reference: _Reference | None


class _Scenario(Struct):
    number: int
    series: list[_Fingerprint]
    cases: list[_Fingerprint]
    view: _View


class OldManifest(Struct):
    runs: list[Run]
    scenarios: dict[str, _Scenario]


def migrate(old: OldManifest) -> Manifest:
    versions: dict[str, Version] = {}
    scenarios = {name: _scenario(each, versions) for name, each in old.scenarios.items()}
    return Manifest(FORMAT, old.runs, scenarios, versions)


def _scenario(old: _Scenario, versions: dict[str, Version]) -> ScenarioRecord:
    view = old.view
    methods = {}
    for method in view.methods:
        version = f"{UNKNOWN} {view.task} {method.label}"
        versions[version] = _version(method, old.series[method.id])
        methods[method.label] = MethodRecord(
            name=method.name,
            version=version,
            options_digest=UNKNOWN,
            options=method.options,
            citation=method.citation,
            origin=method.origin,
            file=method.file,
            listed=not view.open,
        )
    columns = {metric.name: metric.name for metric in view.metrics}
    blocks = {}
    cases = []
    for case in view.cases:
        known = old.cases[case.id]
        data = {k: v for k, v in known.parts.items() if k.startswith(("the seed", "data file"))}
        context = Context(data, UNKNOWN, UNKNOWN)
        shown = {}
        for entrant in filter(None, [*view.methods, view.reference]):
            block = _block_id(entrant.id, case.id)
            shown[entrant.label] = Shown(block, columns)
            blocks[block] = Block(
                label=entrant.label,
                case=known.name,
                context=context,
                method=methods[entrant.label].version if entrant.label in methods else "",
                options=UNKNOWN,
                metrics=columns,
                replications=case.replications,
                asked=case.replications,
            )
        cases.append(
            CaseView(known.name, case.seed, case.axes, case.data, context, shown, note=case.note)
        )
    new_view = View(
        task=view.task,
        exact=view.exact,
        open=view.open,
        description=view.description,
        text=view.text,
        seed=view.seed,
        folder=view.folder,
        plugins=view.plugins,
        metrics=[replace(each, version=each.name) for each in view.metrics],
        reference=view.reference.label if view.reference else None,
        cases=cases,
    )
    return ScenarioRecord(str(old.number), "", new_view, methods, blocks)


def _version(method: _Method, fingerprint: _Fingerprint) -> Version:
    """Of all that a method depended on, only its plugin file can still be found."""
    dependencies = {}
    if method.file and (digest := fingerprint.parts.get(f"source {method.origin}")):
        file = Dependency("file", method.file, digest, method.file)
        dependencies[file.title] = file
    return Version(f"method {method.name}", "", dependencies)


def _block_id(series: int, case: int) -> str:
    return f"{series}/{case}"


def upgraded(columns: dict[str, Any]) -> dict[str, Any]:
    """A piece of a file of rows, with today's columns. Raises KeyError if it lacks one."""
    # A file's footer has no checksum, but a damaged name shows: each metric has two columns.
    fixed = {"series", "case", "replication", "status", "message", "detail", "seconds"}
    metrics = {name.partition(":")[2] for name in columns.keys() - fixed}
    expected = fixed | {f"{kind}:{name}" for kind in ("value", "error") for name in metrics}
    for name in expected - columns.keys():
        raise KeyError(name)
    pairs = columns["series"].astype(np.int64) << 32 | columns["case"]
    distinct, codes = np.unique(pairs, return_inverse=True)
    blocks = [_block_id(*divmod(pair, 1 << 32)) for pair in distinct.tolist()]
    return columns | {"block": Coded(codes, blocks)}
