"""Write the merged run, with one record for each scenario."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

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
from .axes import common_axes
from .copying import Holding, Source, copy_rows, shared_out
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
            copy_rows(part, joined.sources[part], joined.columns, out.rows_of(joined.record))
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
        self.sources: dict[Part, dict[str, Source]] = defaultdict(dict)  # by the old block's id
        for case in self.record.view.cases:
            own = [(part, part.cases[case.key]) for part in group if case.key in part.cases]
            left_off = [self._label(part, x) for part, each in own for x in each.left_off]
            case.left_off = list(dict.fromkeys(left_off))
        held: dict[tuple[str, str], list[Holding]] = defaultdict(list)  # by case and new label
        for part in group:
            for key, case in part.cases.items():
                widest = max(x.stored[key].status.shape[1] for x in group if key in x.cases)
                for label in case.shown:
                    held[key, self._label(part, label)].append(Holding.of(part, key, label, widest))
        cases = {case.key: case for case in self.record.view.cases}
        for (key, new_label), holdings in held.items():
            for holding, taken in shared_out(holdings):
                self._add(cases[key], new_label, holding, taken)

    def _label(self, part: Part, label: str) -> str:
        return self.labels.get((part.record.view.task, part.run, label), label)

    def _add(self, case: CaseView, new_label: str, holding: Holding, taken: np.ndarray) -> None:
        """All of a method's rows in a case go into one block."""
        part = holding.part
        layers = part.cases[case.key].shown[holding.label].layers
        old = part.record.blocks[layers[0].block]
        run = old.merged_from or part.run
        version, options = self._method(new_label, holding, run)
        if new_label not in case.shown:
            case.shown[new_label] = Shown(new_id(), {})
            self.record.blocks[case.shown[new_label].block] = replace(
                old,
                label=new_label,
                context=case.context,
                method=version,
                options=options,
                metrics={},
                extents={},
                merged_from=run,
            )
        shown = case.shown[new_label]
        block = self.record.blocks[shown.block]
        block.merged_from = _with_run(block.merged_from, run)
        for layer in layers:
            shown.metrics |= {x: self.columns[x] for x in layer.metrics if x in self.columns}
            asked = part.record.blocks[layer.block].replications
            block.replications = max(block.replications, asked)
            self.sources[part][layer.block] = Source(shown.block, layer, taken)
        block.metrics = {column: name for name, column in shown.metrics.items()}

    def _method(self, new_label: str, holding: Holding, run: str) -> tuple[str, str]:
        """Record it. Returns its version and its options' digest, which a reference line lacks."""
        part, label = holding.part, holding.label
        if label not in part.record.methods:
            return "", ""
        old = part.record.methods[label]
        first_label = old.first_label or (label if label != new_label else "")
        fresh = replace(old, version=part.id(old.version), file=None, listed=False)
        fresh = replace(fresh, merged_from=run, first_label=first_label)
        method = self.record.methods.setdefault(new_label, fresh)
        method.merged_from = _with_run(method.merged_from, run)
        return method.version, method.options_digest


def _with_run(runs: str, run: str) -> str:
    return ", ".join(dict.fromkeys(f"{runs}, {run}".split(", ")))


def _view(group: Sequence[Part], out: RunFolder) -> View:
    """It names no plugin file, so that `replay` imports none from someone else's folder."""
    first = group[0]
    metrics: dict[str, MetricRecord] = {}
    cases: dict[str, CaseView] = {}
    axes = common_axes(group)
    for part in group:
        for metric in part.record.view.metrics:
            metrics.setdefault(
                metric.name, replace(metric, version=part.metrics.get(metric.name, ""))
            )
        for key, case in part.cases.items():
            old = case.context
            context = Context(old.data, part.id(old.process), part.id(old.task))
            cases.setdefault(key, replace(case, axes=axes[key], context=context, shown={}))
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
