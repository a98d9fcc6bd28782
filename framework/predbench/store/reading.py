"""Turn what a view shows into results."""

import json
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..contracts.axes import axis_text
from ..contracts.results import CaseResult, MethodInfo, MetricInfo, Outcomes, ScenarioResult
from ..contracts.statuses import ERROR, MISSING, OK, SECONDS
from .editions import editions, superseded
from .folder import RunFolder
from .gathering import Line, Stored, Wanted, gather
from .manifest import CaseView, MetricRecord, ScenarioRecord, Shown, View


def read_all(folder: RunFolder) -> dict[str, ScenarioResult]:
    """Everything that the folder shows."""
    marks = editions(folder.manifest)
    return {name: read_shown(folder, name, marks[name]) for name in folder.manifest.scenarios}


def read_shown(
    folder: RunFolder, name: str, marks: Mapping[str, str] | None = None
) -> ScenarioResult:
    """One scenario, with every replication that is stored. `marks` are its methods' editions."""
    record = folder.manifest.scenarios[name]
    view = record.view
    shown = {label for case in view.cases for label in case.shown}
    labels = [label for label in record.methods if label in shown]
    stored = gather_view(folder, record, view, labels, whole=True)
    result = as_result(name, record, view, labels, stored, marks or {})
    return replace(result, superseded=superseded(folder.manifest, view))


def gather_view(
    folder: RunFolder, record: ScenarioRecord, view: View, labels: list[str], whole: bool
) -> list[Stored]:
    """The rows of these methods and of the reference line: all, or those last asked for."""

    def wanted(case: CaseView, label: str) -> Line:
        if label not in case.shown:
            return []
        shown = case.shown[label]
        if not whole:
            return [Wanted(shown.block, record.blocks[shown.block].asked, shown.metrics)]
        return line_of(record, shown)

    lines = _with_reference(labels, view)
    groups = [[wanted(case, label) for label in lines] for case in view.cases]
    names = [each.name for each in view.metrics if each.name != SECONDS]
    return gather(folder.rows_of(record), groups, names, errors=view.exact)


def line_of(record: ScenarioRecord, shown: Shown) -> Line:
    return [Wanted(x.block, record.blocks[x.block].replications, x.metrics) for x in shown.layers]


def as_result(
    name: str,
    record: ScenarioRecord,
    view: View,
    labels: list[str],
    stored: list[Stored],
    marks: Mapping[str, str],
) -> ScenarioResult:
    entrants = {}
    for label in labels:
        method = record.methods[label]
        origin = ", merged from ".join(filter(None, [method.origin, method.merged_from]))
        entrants[label] = MethodInfo(
            name=method.name,
            options=method.options,
            summary=method.summary,
            citation=method.citation,
            origin=origin,
            edition=marks.get(label, ""),
            merge_mark=label.removeprefix(method.first_label or label),
        )
    lines = _with_reference(labels, view)
    cases = [
        _case(number, case, record, lines, rows)
        for number, (case, rows) in enumerate(zip(view.cases, stored, strict=True), 1)
    ]
    return ScenarioResult(
        name=name,
        task=view.task,
        metrics={each.name: _metric(each) for each in view.metrics},
        entrants=entrants,
        cases=cases,
        exact=view.exact,
        reference=view.reference,
        open=view.open,
        description=view.description,
        figure=view.figure,
        text=view.text,
        seed=view.seed,
    )


def _with_reference(labels: list[str], view: View) -> list[str]:
    return [*labels, view.reference] if view.reference else labels


def _metric(record: MetricRecord) -> MetricInfo:
    ends = record.ends and (float(record.ends[0]), float(record.ends[1]))
    return MetricInfo(record.name, record.direction, record.target, ends, record.summary)


def _case(
    number: int, case: CaseView, record: ScenarioRecord, labels: list[str], stored: Stored
) -> CaseResult:
    succeeded = stored.status == OK
    values = stored.values | {SECONDS: stored.seconds}
    if not succeeded.all():
        values = {name: np.where(succeeded, each, np.nan) for name, each in values.items()}
    unfinished = 0
    for row, label in enumerate(labels):
        if label in case.shown and label != record.view.reference:
            block = record.blocks[case.shown[label].block]
            unfinished += int(np.sum(stored.status[row, : block.asked] == MISSING))
    remarks = succeeded & (stored.message != 0)
    texts = list(stored.texts) if remarks.any() else stored.texts
    message = np.where(remarks, 0, stored.message) if remarks.any() else stored.message
    return CaseResult(
        number=number,
        axes=case.axes,
        data=case.data,
        seed=case.seed,
        key=case.key,
        labels=labels,
        status=stored.status,
        message=message,
        texts=texts,
        values=values,
        errors=stored.errors,
        details={
            label: json.loads(text)
            for label, text in zip(labels, stored.details, strict=True)
            if text
        },
        files=[v for k, v in case.context.data.items() if k.startswith("data file")],
        model=axis_text(case.model or ""),
        note=_note(case, stored.status.shape[1]),
        left_off=case.left_off,
        unfinished=unfinished,
        datasets=stored.signatures,
        metric_outcomes=_metric_outcomes(stored, Outcomes(stored.status, message), remarks, texts),
    )


def _metric_outcomes(
    stored: Stored, common: Outcomes, remarks: np.ndarray, texts: list[str]
) -> dict[str, Outcomes]:
    """For each metric that raised or was not recorded. Adds the metrics' errors to `texts`."""
    found: dict[str, Outcomes] = {}

    def own(metric: str) -> Outcomes:
        if metric not in found:
            found[metric] = Outcomes(common.status.copy(), common.message.copy())
        return found[metric]

    for code in set(stored.message[remarks].tolist()):
        where = remarks & (stored.message == code)
        for metric, error in json.loads(stored.texts[code]).items():
            if metric in stored.values:
                own(metric).status[where] = ERROR
                own(metric).message[where] = len(texts)
                texts.append(f"the metric {metric} failed: {error}")
    for metric, recorded in stored.recorded.items():
        lacking = ~recorded & (stored.status != MISSING)
        if lacking.any():
            own(metric).status[lacking] = MISSING
    return found


def _note(case: CaseView, replications: int) -> str:
    if replications >= case.fixed:
        return case.note
    part = f"Only the first {replications:,} of its {case.fixed:,} parts are scored here."
    return f"{case.note} {part} Without `replications`, all are.".lstrip()
