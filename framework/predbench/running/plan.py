"""Match what a run asks for with what a folder already holds."""

from __future__ import annotations

import inspect
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cloudpickle

from ..caching.sources import Sources
from ..cases.scenario import Scenario
from ..contracts.errors import InputError, located, one_line
from ..contracts.logs import log
from ..contracts.method import Method
from ..contracts.statuses import SECONDS
from ..contracts.streams import digest
from ..contracts.validation import plain
from ..registry.discovery import Registry
from .worker import Payload

Parts = dict[str, str]  # named digests of all that a stored value depends on
METRIC = "metric "
DEFINITION = "its definition or options"


def entrants_of(
    scenario: Scenario, asked: Sequence[str | Method] | None, registry: Registry
) -> list[Method]:
    """Those `asked` for that belong to the task; else the scenario's own; else every method."""
    catalog, own = registry.methods(scenario.task.name), scenario.methods or []
    if asked is None:
        chosen = own or catalog.values()
    else:
        chosen = []
        for each in asked:
            if isinstance(each, Method):
                chosen += filter(None, [registry.entrant(scenario.task.name, each)])
            elif listed := [m for m in own if m.label == each] or [
                m for m in own if m.name == each
            ]:
                chosen += listed
            elif each in catalog:
                chosen.append(catalog[each])
    by_label: dict[str, Method] = {}
    for method in chosen:
        if by_label.setdefault(method.label, method) is not method:
            raise InputError(
                f"two methods are labelled '{method.label}'; relabel one with .using()"
            )
    entrants = []
    for label, method in by_label.items():
        with located(f"method '{label}'"):
            entrants.append(method.using())
    return entrants


def method_parts(method: Method, sources: Sources) -> Parts:
    try:
        parts = sources.parts(method, DEFINITION)
    except Exception as error:
        raise InputError(
            f"'{method.label}' cannot be sent to a worker: {one_line(error)}"
        ) from None
    for name in method.depends:
        home = Path(inspect.getfile(method.function))
        path = (home.parent if home.is_file() else Path()) / name
        try:
            parts[f"file {path.name}"] = digest(path.read_bytes())
        except OSError as error:
            raise InputError(f"'{method.label}' depends on {path}: {error.strerror}") from None
    return parts


@dataclass
class Plan:
    """A scenario with its entrants and the fingerprints of both."""

    scenario: Scenario
    methods: list[Method]
    sources: Sources

    def __post_init__(self) -> None:
        scenario, sources = self.scenario, self.sources
        self.reference = scenario.task.reference_label(scenario.metric_names)
        self.common = {**sources.core(), **sources.parts(scenario.task, "the task")}
        for metric in scenario.metrics:
            self.common[METRIC + metric.name] = digest(sources.parts(metric.score, "score"))
        self.series = {m.label: self.common | method_parts(m, sources) for m in self.methods}
        if self.reference in self.series:
            raise InputError(f"'{self.reference}' names the reference line; relabel the method")
        if self.reference:
            self.series[self.reference] = self.common
        builders = {case.process.name: case.process.build for case in scenario.cases}
        processes = {name: sources.parts(build, "the process") for name, build in builders.items()}
        self.cases = {
            case.key: {
                "the seed": str(scenario.seed),
                **processes[case.process.name],
                **{
                    f"data file {case.data.get(key, key)}": value
                    for key, value in case.files.items()
                },
            }
            for case in scenario.cases
        }

    @cached_property
    def _pickled(self) -> list[bytes]:
        return [cloudpickle.dumps(each) for each in (*self.methods, *[None] * bool(self.reference))]

    def payload(self, place: int) -> Payload:
        scenario, case = self.scenario, self.scenario.cases[place]
        pickled = cloudpickle.dumps((scenario.task, case.source, scenario.metrics))
        token = f"{scenario.name} {place}"
        return Payload(token, case.seed, pickled, self._pickled, len(scenario.metrics))

    def enter(self, record: dict[str, Any], registry: Registry, folder: Path) -> None:
        """Make this plan the scenario's current view in the manifest, and say what changed."""
        scenario = self.scenario
        before = record.get("view", {"methods": [], "cases": [], "reference": None})
        stale: dict[str, list[str]] = defaultdict(list)
        series = {}
        previous = {m["label"]: m["id"] for m in [*before["methods"], before["reference"]] if m}
        for label, parts in self.series.items():
            series[label], cause = _match(record["series"], label, parts, previous.get(label))
            stale[cause].append(label)
        previous = {record["cases"][case["id"]]["name"]: case["id"] for case in before["cases"]}
        cases = []
        for case in scenario.cases:
            number, cause = _match(
                record["cases"], case.key, self.cases[case.key], previous.get(case.key)
            )
            stale[cause][:] = ["every method"]
            cases.append(
                {"id": number, "axes": case.axes, "data": case.data, "seed": case.seed}
                | {
                    "replications": len(scenario.task.fixed_datasets(case.source) or ())
                    or scenario.replications,
                    "model": case.model,
                    "note": scenario.task.describe(case.source),
                }
            )
        for cause, labels in stale.items():
            if cause:
                log.info("%s: recomputing %s: %s changed", scenario.name, ", ".join(labels), cause)
        if previous and not previous.keys() & self.cases.keys():
            log.info("%s: computing every method: the data's parameters changed", scenario.name)
        methods = [_described(m, series[m.label], registry, folder) for m in self.methods]
        methods += self._kept(record, before, cases, registry)
        has_files = any(case.files for case in scenario.cases)
        declared = {metric.name: metric for metric in scenario.metrics}
        record["view"] = {
            "task": scenario.task.name,
            "exact": scenario.task.exact,
            "description": scenario.description,
            "text": scenario.text,
            "folder": _relative(scenario.path.parent, folder) if has_files else ".",
            "plugins": [_relative(file, folder) for file in registry.files],
            "seed": scenario.seed,
            "open": scenario.methods is None,
            "metrics": [_metric(name, declared.get(name)) for name in scenario.metric_names],
            "cases": cases,
            "methods": methods,
            "reference": self.reference and {"label": self.reference, "id": series[self.reference]},
        }

    def _kept(
        self, record: dict[str, Any], before: dict[str, Any], cases: list[Any], registry: Registry
    ) -> Iterable[dict[str, Any]]:
        """Methods of earlier runs stay on the leaderboard while their values are current."""
        scenario = self.scenario
        done = {case["id"]: case["replications"] for case in before["cases"]}
        covered = all(done.get(case["id"], 0) >= case["replications"] for case in cases)
        known = {
            k: v for parts in self.series.values() for k, v in parts.items() if k != DEFINITION
        }
        own = {method.label: method for method in scenario.methods or []}
        catalog = registry.methods(scenario.task.name)
        for entry in before["methods"]:
            label, parts = entry["label"], record["series"][entry["id"]]["parts"]
            if label in self.series or (own and label not in own):
                continue
            rivals = [method for method, _ in catalog.entries.get(label, [])]
            twin = own.get(label) or (rivals[0] if len(rivals) == 1 else None)
            now = known | (method_parts(twin, self.sources) if twin else {})
            current = self.common.items() <= parts.items()
            if (
                covered
                and current
                and all(now.get(key, value) == value for key, value in parts.items())
            ):
                yield entry
            else:
                log.info(
                    "%s: %s leaves the leaderboard until it is run again", scenario.name, label
                )


def _match(known: list[Any], name: str, parts: Parts, previous: int | None) -> tuple[int, str]:
    """The number under which such values are stored, and what changed if it is a new one."""
    for number in reversed(range(len(known))):
        if known[number]["name"] == name and not _differences(known[number]["parts"], parts):
            known[number]["parts"] = parts  # later rows will lack any metric that was dropped
            return number, ""
    known.append({"name": name, "parts": parts})
    changes = [] if previous is None else _differences(known[previous]["parts"], parts)
    return len(known) - 1, ", ".join(changes[:3]) + (" and more" if len(changes) > 3 else "")


def _differences(stored: Parts, wanted: Parts) -> list[str]:
    keys = wanted.keys() | {key for key in stored if not key.startswith(METRIC)}
    return [
        f"{key} ({stored[key]} to {wanted[key]})"
        if key.startswith("library ") and key in stored and key in wanted
        else key
        for key in sorted(keys)
        if stored.get(key) != wanted.get(key)
    ]


def _described(method: Method, number: int, registry: Registry, folder: Path) -> dict[str, Any]:
    origin = registry.origin(method)
    return {
        "id": number,
        "label": method.label,
        "name": method.name,
        "options": plain(method.options),
        "citation": method.citation,
        "origin": str(origin),
        "file": origin.file and _relative(origin.file, folder),
    }


def _metric(name: str, metric: Any) -> dict[str, Any]:
    if name == SECONDS:
        return {"name": name, "direction": "lower", "target": None, "ends": None}
    ends = metric.ends and [str(float(end)) for end in metric.ends]  # JSON has no infinity
    return {"name": name, "direction": metric.direction, "target": metric.target, "ends": ends}


def _relative(path: Path, folder: Path) -> str:
    same_drive = path.resolve().drive == folder.resolve().drive
    return os.path.relpath(path.resolve(), folder.resolve()) if same_drive else str(path.resolve())
