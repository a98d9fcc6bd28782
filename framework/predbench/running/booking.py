"""Enter a plan in a folder: find the block for each method and case, or open a new one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import cloudpickle

from ..caching.subjects import Subject
from ..caching.versions import Versions
from ..contracts.logs import log
from ..contracts.method import summary_of
from ..contracts.results import TIME
from ..contracts.task import Metric, Task
from ..contracts.validation import plain
from ..registry.discovery import Registry
from ..store.folder import RunFolder
from ..store.manifest import (
    Block,
    CaseView,
    Context,
    MethodRecord,
    MetricRecord,
    ScenarioRecord,
    Shown,
    View,
    new_id,
)
from .placement import origin_of
from .plan import Entrant, Plan, PlannedCase
from .units import Parcel, Payload, Watch

DEFINITION = "its definition or options"
CAUSES_NAMED = 3


class Booking:
    """`view` shows just what this run evaluates. The folder's own view is made from it.

    `refreshed` are methods that the run was not asked for, but must bring up to date.
    """

    def __init__(
        self,
        plan: Plan,
        name: str,
        refreshed: Sequence[Entrant],
        versions: Versions,
        registry: Registry,
    ) -> None:
        self.plan = plan
        self.name = name
        self.versions = versions
        self.folder: RunFolder = versions.folder
        self.entrants = [*plan.entrants, *refreshed]
        self.labels = [each.label for each in self.entrants]
        if plan.reference:
            self.entrants.append(Entrant(plan.reference))
        self.task = versions.current(plan.task)
        self.metrics = {name: versions.current(each) for name, each in plan.metrics.items()}
        self.methods = {x.label: versions.current(x.subject) for x in self.entrants if x.subject}
        self.view = self._view(registry)

        records = self.folder.manifest.scenarios
        self.before = records[name].view if name in records else None
        self.record = records.setdefault(name, ScenarioRecord(new_id(), "", self.view))
        self.record.origin = origin_of(plan.scenario, self.folder)
        for entrant in self.entrants[: len(self.labels)]:
            self.record.methods[entrant.label] = self._described(entrant, registry)
        self.replaced: dict[tuple[str, str], str] = {}  # the block shown before, by case and label
        self._open_blocks()
        self._parcels: list[Parcel] = []

    def _view(self, registry: Registry) -> View:
        scenario = self.plan.scenario
        declared = {metric.name: metric for metric in scenario.metrics}
        has_files = any(case.files for case in scenario.cases)
        return View(
            task=scenario.task.name,
            exact=scenario.task.exact,
            open=scenario.methods is None,
            description=scenario.description,
            figure=scenario.figure,
            text=scenario.text,
            seed=scenario.seed,
            folder=self.folder.relative(scenario.path.parent) if has_files else ".",
            plugins=[self.folder.relative(file) for file in registry.files],
            metrics=[self._metric(declared.get(name)) for name in scenario.metric_names],
            reference=self.plan.reference,
            cases=[self._case(each) for each in self.plan.cases],
        )

    def _metric(self, metric: Metric | None) -> MetricRecord:
        if metric is None:
            return MetricRecord(TIME.name, summary=TIME.summary)
        ends = metric.ends and (str(float(metric.ends[0])), str(float(metric.ends[1])))
        return MetricRecord(
            name=metric.name,
            version=self.metrics[metric.name],
            direction=metric.direction,
            target=metric.target,
            ends=ends,
            summary=summary_of(getattr(metric.score, "score", metric.score)),
        )

    def _case(self, planned: PlannedCase) -> CaseView:
        task = self.plan.scenario.task
        case = planned.case
        methods = [each.method for each in self.entrants if each.method]
        fixed = task.fixed_datasets(case.source)
        return CaseView(
            key=case.key,
            seed=case.seed,
            axes=case.axes,
            data=case.data,
            context=Context(planned.data, self.versions.current(planned.process), self.task),
            shown={},
            model=case.model,
            note=task.describe(case.source),
            left_off=[each.label for each in methods if not task.applies(each, case.source)],
            fixed=0 if fixed is None else len(fixed),
        )

    def _described(self, entrant: Entrant, registry: Registry) -> MethodRecord:
        method = entrant.method
        assert method is not None
        origin = registry.origin(method)
        return MethodRecord(
            name=method.name,
            version=self.methods[entrant.label],
            options_digest=entrant.options,
            options=plain(method.options),
            summary=method.summary,
            citation=method.citation,
            origin=str(origin),
            file=self.folder.relative(origin.file) if origin.file else None,
            listed=any(each.label == entrant.label for each in self.plan.scenario.methods or ()),
        )

    def _open_blocks(self) -> None:
        known = blocks_by_place(self.record)
        earlier = {case.key: case.shown for case in self.before.cases} if self.before else {}
        stale: dict[str, dict[str, None]] = defaultdict(dict)  # labels, by cause
        for case, planned in zip(self.view.cases, self.plan.cases, strict=True):
            for entrant in self.entrants:
                if entrant.label in case.left_off:
                    continue
                found = self._block(case, entrant, known[case.key, entrant.label])
                block = self.record.blocks[found]
                count = self.plan.scenario.replications_of(planned.case)
                if shown := earlier.get(case.key, {}).get(entrant.label):
                    old = self.record.blocks[shown.block]
                    self.replaced[case.key, entrant.label] = shown.block
                    if cause := self._cause(old, shown, block):
                        stale[cause][entrant.label] = None
                    if entrant.label in self.labels[len(self.plan.labels) :]:
                        count = old.asked
                self.ask(found, count)
                case.shown[entrant.label] = Shown(found, self.metrics)
        for cause, labels in stale.items():
            is_all = len(labels) > 1 and labels.keys() == {each.label for each in self.entrants}
            named = "every method" if is_all else ", ".join(labels)
            log.info("%s: recomputing %s: %s changed", self.name, named, cause)
        if earlier and not any(case.key in earlier for case in self.view.cases):
            log.info("%s: computing every method: the data's parameters changed", self.name)

    def ask(self, found: str, replications: int) -> None:
        """Have so many replications of a block evaluated, with this run's metrics."""
        block = self.record.blocks[found]
        extents = {
            column: block.extents.get(column, block.replications) for column in block.metrics
        }
        for column in self.metrics.values():
            extents[column] = max(extents.get(column, 0), replications)
        others = {
            column: name
            for column, name in block.metrics.items()
            if column not in self.metrics.values()
        }
        block.metrics = others | {column: name for name, column in self.metrics.items()}
        block.asked = replications
        block.replications = max(block.replications, replications)
        block.extents = {column: n for column, n in extents.items() if n < block.replications}

    def _block(self, case: CaseView, entrant: Entrant, candidates: list[str]) -> str:
        wanted = (case.context, self.methods.get(entrant.label, ""), entrant.options)
        for found in candidates:
            block = self.record.blocks[found]
            if (block.context, block.method, block.options) == wanted:
                return found
        found = new_id()
        self.record.blocks[found] = Block(entrant.label, case.key, *wanted)
        return found

    def _cause(self, old: Block, shown: Shown, new: Block) -> str:
        """What changed, if the new block has no values yet of some metric."""
        causes = self.versions.causes
        if self.metrics.keys() and all(each in new.metrics for each in self.metrics.values()):
            return ""
        words = causes(old.context.task, new.context.task, "the task")
        if words != ["predbench"]:
            # A data file comes before the source that was built from it, and explains its change.
            words += [k for k, x in new.context.data.items() if old.context.data.get(k) != x][:1]
            words += causes(old.context.process, new.context.process, "the process")
            words += causes(old.method, new.method, DEFINITION)
            words += [DEFINITION] if old.options != new.options else []
            for name, version in self.metrics.items():
                if name in shown.metrics:
                    words += causes(shown.metrics[name], version, f"metric {name}")
                else:
                    words.append(f"metric {name}")
        words = list(dict.fromkeys(words))
        return ", ".join(words[:CAUSES_NAMED]) + " and more" * (len(words) > CAUSES_NAMED)

    def payload(self, place: int) -> Payload:
        plan = self.plan
        planned = plan.cases[place]
        if not self._parcels:
            self._parcels = [entrant_parcel(each, self.methods) for each in self.entrants]
        watches = [
            _watch(self.task, plan.task),
            _watch(self.view.cases[place].context.process, planned.process),
            *(_watch(self.metrics[name], subject) for name, subject in plan.metrics.items()),
        ]
        case = case_parcel(plan.scenario.task, planned.case.source, plan.scenario.metrics, watches)
        token = f"{self.name} {place}"
        return Payload(token, planned.case.seed, case, self._parcels, len(self.metrics))


def blocks_by_place(record: ScenarioRecord) -> dict[tuple[str, str], list[str]]:
    """The ids of the blocks of each case and label, newest first."""
    found = defaultdict(list)
    for key, block in reversed(record.blocks.items()):
        found[block.case, block.label].append(key)
    return found


def entrant_parcel(entrant: Entrant, versions: Mapping[str, str]) -> Parcel:
    watches = [_watch(versions[entrant.label], entrant.subject)] if entrant.subject else []
    return Parcel(cloudpickle.dumps(entrant.method), watches)


def case_parcel(
    task: Task, source: object, metrics: Sequence[Metric], watches: list[Watch]
) -> Parcel:
    return Parcel(cloudpickle.dumps((task, source, metrics)), watches)


def _watch(version: str, subject: Subject) -> Watch:
    return Watch(version, subject.modules, subject.functions)
