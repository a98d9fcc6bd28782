"""The scenarios of the runs that are merged, and which of them can be paired."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..contracts.logs import log
from ..store.editions import same_code
from ..store.evidence import Evidence, weigh
from ..store.folder import RunFolder
from ..store.gathering import Stored
from ..store.manifest import CaseView, ScenarioRecord, Version
from ..store.reading import gather_view


@dataclass(eq=False)
class Part:
    """One scenario of one input. Its versions' ids get the prefix `run`, to be unique."""

    run: str  # the input's name
    folder: RunFolder
    name: str
    record: ScenarioRecord
    differing: dict[Part, set[str]] = field(default_factory=dict)  # labels with other values there

    @cached_property
    def labels(self) -> list[str]:
        shown = {label for case in self.record.view.cases for label in case.shown}
        return [label for label in self.record.methods if label in shown]

    @cached_property
    def lines(self) -> list[str]:
        """The labels of the rows of `stored`."""
        return [*self.labels, *filter(None, [self.record.view.reference])]

    @cached_property
    def cases(self) -> dict[str, CaseView]:
        return {case.key: case for case in self.record.view.cases}

    @cached_property
    def stored(self) -> dict[str, Stored]:
        rows = gather_view(self.folder, self.record, self.record.view, self.labels, whole=True)
        return dict(zip(self.cases, rows, strict=True))

    @cached_property
    def metrics(self) -> dict[str, str]:
        """The id of each one's version."""
        return {x.name: self.id(x.version) for x in self.record.view.metrics if x.version}

    def id(self, version: str) -> str:
        return f"{self.run}: {version}"


def grouped(parts: Sequence[Part], versions: Mapping[str, Version]) -> dict[str, list[Part]]:
    """The scenarios of the merged run, by name, each with the parts that make it."""
    groups: dict[str, list[Part]] = {}
    for part in parts:
        rivals = [name for name, group in groups.items() if _is_related(part, group)]
        obstacles = {}
        for name in sorted(rivals, key=lambda each: each != part.name):
            found = (_obstacle(other, part, versions) for other in groups[name])
            obstacles[name] = next(filter(None, found), "")
            if not obstacles[name]:
                groups[name].append(part)
                break
        else:
            name = part.name
            while name in groups:
                name += f" ({part.run})"
            groups[name] = [part]
            for other, obstacle in obstacles.items():
                log.warning("%s: %s is not paired with %s: %s", part.run, name, other, obstacle)
    return groups


def _is_related(part: Part, group: list[Part]) -> bool:
    """Of one name, or else with the same cases and ranking metric."""
    first = group[0]
    if any(each.run == part.run for each in group):
        return False
    if first.record.view.task != part.record.view.task:
        return False
    seeds = [{(key, case.seed) for key, case in x.cases.items()} for x in (first, part)]
    ranking = {each.record.view.metrics[0].name for each in (first, part)}
    return first.name == part.name or (seeds[0] == seeds[1] and len(ranking) == 1)


def _obstacle(first: Part, second: Part, versions: Mapping[str, Version]) -> str:
    """Why the two cannot be paired; empty if they can."""
    if first.record.view.seed != second.record.view.seed:
        return "their seeds differ"
    shared = [key for key in first.cases if key in second.cases]
    if not shared:
        return "they have no case in common"
    witnesses = [
        (first.lines.index(label), row)
        for row, label in enumerate(second.lines)
        if label in first.lines
    ]
    differing = set()
    for key in shared:
        evidence = weigh(first.stored[key], second.stored[key], witnesses, first.record.view.exact)
        if obstacle := _obstacle_in_case(first, second, key, evidence, versions):
            return obstacle
        differing |= {second.lines[row] for row in evidence.differing}
    first.differing[second] = second.differing[first] = differing
    return ""


def _obstacle_in_case(
    first: Part, second: Part, key: str, evidence: Evidence, versions: Mapping[str, Version]
) -> str:
    if evidence.same_data is False:
        return "their datasets differ"
    one = first.cases[key].context
    other = second.cases[key].context
    same_context = (
        one.data == other.data
        and same_code(first.id(one.process), second.id(other.process), versions)
        and same_code(first.id(one.task), second.id(other.task), versions)
    )
    if not same_context and not evidence.same_data:
        return "nothing shows that their datasets are the same; run one method in both"
    for name in (each for each in first.metrics if each in second.metrics):
        ids = (first.metrics[name], second.metrics[name])
        is_rewritten = len({versions[each].code for each in ids if each in versions}) > 1
        is_unchanged = same_context and same_code(*ids, versions)
        if name in evidence.refuted and not is_unchanged:
            return f"their values of {name} differ for one method"
        if not is_unchanged and not evidence.confirms(name, is_rewritten):
            return f"nothing shows that {name} is scored alike; run one method in both"
    return ""
