"""Write the merged run: the records of each scenario, and a copy of the rows that it shows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from ..contracts.statuses import MISSING, OK, STATUSES
from ..store import shards
from ..store.folder import RunFolder
from ..store.manifest import (
    MERGED,
    CaseView,
    Context,
    MetricRecord,
    ScenarioRecord,
    Shown,
    Version,
    View,
    new_id,
)
from ..store.rows import Coded, Rows
from .labels import new_labels
from .parts import Part, grouped


def join(inputs: Mapping[str, RunFolder], out: RunFolder) -> None:
    """`inputs` are by their names."""
    parts = []
    versions = {}
    for run, folder in inputs.items():
        own = [Part(run, folder, name, each) for name, each in folder.manifest.scenarios.items()]
        parts += own
        for found, version in folder.manifest.versions.items() if own else ():
            versions[own[0].id(found)] = _moved(version, folder, out)
        out.manifest.runs += [
            replace(x, merged_from=x.merged_from or run) for x in folder.manifest.runs
        ]
    groups = grouped(parts, versions)
    labels = new_labels(parts, versions)
    out.save()  # so that the folder is a run, should the copying be cut short
    for name, group in groups.items():
        joined = _Joined(group, labels, out)
        out.manifest.scenarios[name] = joined.record
        for part in group:
            _copy_rows(part, joined.sources(part), joined.columns, out.rows_of(joined.record))
    used = _versions_used(out)
    out.manifest.versions = {found: each for found, each in versions.items() if found in used}
    out.save()


def _versions_used(out: RunFolder) -> set[str]:
    used = set()
    for record in out.manifest.scenarios.values():
        for block in record.blocks.values():
            used |= {block.method, block.context.process, block.context.task, *block.metrics}
    return used


def _moved(version: Version, old: RunFolder, new: RunFolder) -> Version:
    """With its paths as seen from the new folder, where nothing is known of what they hold."""
    dependencies = {}
    for each in version.dependencies.values():
        if each.path and not Path(each.path).is_absolute():
            path = new.relative(old.absolute(each.path))
            each = replace(each, path=path, name=path if each.kind == "file" else each.name)
        dependencies[each.title] = each
    return replace(version, dependencies=dependencies, home=MERGED)


class _Joined:
    """One scenario's record. Where parts overlap, the first gives the context and the columns."""

    def __init__(
        self, group: Sequence[Part], labels: Mapping[tuple[str, str, str], str], out: RunFolder
    ) -> None:
        self.labels = labels
        self.record = ScenarioRecord(new_id(), "", _view(group, out))
        self.columns = {x.name: x.version for x in self.record.view.metrics if x.version}
        self.chosen: dict[tuple[str, str], tuple[Part, str]] = {}  # by case and new label
        self.origins: dict[Part, dict[str, tuple[str, Shown]]] = defaultdict(dict)
        for part in group:
            for key, case in part.cases.items():
                for label in case.shown:
                    self._consider(part, key, label)
        for case in self.record.view.cases:
            own = [(part, part.cases[case.key]) for part in group if case.key in part.cases]
            left_off = [self._label(part, x) for part, each in own for x in each.left_off]
            case.left_off = list(dict.fromkeys(left_off))
        cases = {case.key: case for case in self.record.view.cases}
        for (key, new_label), (part, label) in self.chosen.items():
            self._add(cases[key], new_label, part, label)

    def sources(self, part: Part) -> dict[str, tuple[str, Shown]]:
        """For each of the part's blocks that is taken, its new id and how it was shown."""
        return self.origins[part]

    def _label(self, part: Part, label: str) -> str:
        return self.labels.get((part.record.view.task, part.run, label), label)

    def _consider(self, part: Part, key: str, label: str) -> None:
        """Of one method's blocks, the one with the most values is taken. Failures give none."""

        def size(each: Part, own_label: str) -> tuple[int, int]:
            statuses = each.stored[key].status[each.lines.index(own_label)]
            columns = 1 + len(each.cases[key].shown[own_label].metrics)
            return int(np.sum(statuses == OK)) * columns, int(np.sum(statuses != MISSING))

        place = (key, self._label(part, label))
        if place not in self.chosen or size(part, label) > size(*self.chosen[place]):
            self.chosen[place] = (part, label)

    def _add(self, case: CaseView, new_label: str, part: Part, label: str) -> None:
        shown = part.cases[case.key].shown[label]
        block = part.record.blocks[shown.block]
        run = block.merged_from or part.run
        version = ""
        options = ""
        if label in part.record.methods:
            old = part.record.methods[label]
            first_label = old.first_label or (label if label != new_label else "")
            fresh = replace(old, version=part.id(old.version), file=None, listed=False)
            fresh = replace(fresh, merged_from=run, first_label=first_label)
            method = self.record.methods.setdefault(new_label, fresh)
            method.merged_from = ", ".join(dict.fromkeys([*method.merged_from.split(", "), run]))
            version = method.version
            options = method.options_digest
        found = new_id()
        names = [name for layer in shown.layers for name in layer.metrics]
        metrics = {name: self.columns[name] for name in names if name in self.columns}
        self.record.blocks[found] = replace(
            block,
            label=new_label,
            context=case.context,
            method=version,
            options=options,
            metrics={column: name for name, column in metrics.items()},
            replications=max(part.record.blocks[x.block].replications for x in shown.layers),
            extents={},
            merged_from=run,
        )
        case.shown[new_label] = Shown(found, metrics)
        self.origins[part] |= {layer.block: (found, layer) for layer in shown.layers}


def _view(group: Sequence[Part], out: RunFolder) -> View:
    """It names no plugin file, so that `replay` imports none from someone else's folder."""
    first = group[0]
    metrics: dict[str, MetricRecord] = {}
    cases: dict[str, CaseView] = {}
    for part in group:
        for metric in part.record.view.metrics:
            metrics.setdefault(
                metric.name, replace(metric, version=part.metrics.get(metric.name, ""))
            )
        for key, case in part.cases.items():
            old = case.context
            context = Context(old.data, part.id(old.process), part.id(old.task))
            cases.setdefault(key, replace(case, context=context, shown={}))
    views = [part.record.view for part in group]
    has_files = views[0].folder != "."
    return replace(
        views[0],
        open=any(view.open for view in views),
        folder=out.relative(first.folder.absolute(views[0].folder)) if has_files else ".",
        plugins=[],
        metrics=list(metrics.values()),
        reference=next((view.reference for view in views if view.reference), None),
        cases=list(cases.values()),
    )


def _copy_rows(
    part: Part, sources: Mapping[str, tuple[str, Shown]], columns: Mapping[str, str], folder: Path
) -> None:
    by_columns: dict[tuple[tuple[str, str], ...], list[str]] = defaultdict(list)
    for block, (_, shown) in sources.items():
        by_columns[tuple(x for x in shown.metrics.items() if x[0] in columns)].append(block)
    writer = shards.Writer(lambda: None)
    for piece in shards.read(part.folder.rows_of(part.record)):
        blocks: Coded = piece["block"]
        for metrics, wanted in by_columns.items():
            places = {block: place for place, block in enumerate(wanted)}
            entrant = np.take([places.get(each, -1) for each in blocks.texts], blocks.codes)
            if (entrant >= 0).any():
                held = {name: old for name, old in metrics if f"value:{old}" in piece}
                rows = _rows(piece, entrant, list(held.values()))
                writer.add(
                    folder, [sources[x][0] for x in wanted], [columns[x] for x in held], rows
                )
                writer.flush()


def _rows(piece: shards.Columns, entrant: np.ndarray, metrics: list[str]) -> Rows:
    keep = np.flatnonzero(entrant >= 0)

    def numbers(name: str) -> np.ndarray:
        return piece[name][keep] if name in piece else np.full(len(keep), np.nan)

    def texts(name: str) -> list[str]:
        return [piece[name].texts[code] for code in piece[name].codes[keep].tolist()]

    def scores(kind: str) -> np.ndarray:
        return np.reshape([numbers(f"{kind}:{each}") for each in metrics], (-1, len(keep))).T

    status: Coded = piece["status"]
    return Rows(
        entrant=entrant[keep],
        replication=numbers("replication"),
        status=np.take([STATUSES.index(each) for each in status.texts], status.codes[keep]),
        message=texts("message"),
        seconds=numbers("seconds"),
        values=scores("value"),
        errors=scores("error"),
        detail=texts("detail"),
        dataset=numbers("dataset"),
        fit=numbers("fit"),
    )
