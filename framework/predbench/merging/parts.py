"""The scenarios of the runs that are merged, and which of them can be paired."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import product, starmap

from ..contracts.logs import log
from ..store.editions import Change, change_of_metric, same_code
from ..store.evidence import Evidence, weigh
from ..store.folder import RunFolder
from ..store.gathering import Stored
from ..store.manifest import CaseView, ScenarioRecord, Version
from ..store.reading import gather_view

EDITED = "the code of {} differs between them, or a file that it reads"


@dataclass(eq=False)
class Part:
    """One scenario of one input. Its versions' ids get the prefix `run`, to be unique."""

    run: str  # the input's name
    folder: RunFolder
    name: str
    record: ScenarioRecord
    differing: dict[Part, set[str]] = field(default_factory=dict)  # labels with other values there

    @cached_property
    def first_name(self) -> str:
        """Without what an earlier merge added, to tell it from another scenario."""
        name = self.name
        for run in self.folder.manifest.runs:
            name = name.removesuffix(f" ({run.merged_from})")
        return name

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
    between_parts = cache(lambda first, second: _obstacle(first, second, versions))

    def obstacle(earlier: list[Part], later: list[Part]) -> str:
        pairs = list(product(earlier, later))
        if found := next(filter(None, starmap(between_parts, pairs)), ""):
            return found
        overlap = any(first.cases.keys() & second.cases.keys() for first, second in pairs)
        return "" if overlap else "they have no case in common"

    groups = [[part] for part in parts]
    place = 0
    while place < len(groups):
        group = groups[place]
        rivals = [each for each in groups[:place] if _are_related(each, group)]
        rivals.sort(key=lambda each: each[0].name != group[0].name)
        if home := next((each for each in rivals if not obstacle(each, group)), None):
            home += groups.pop(place)
            place = groups.index(home)  # those after it may now have a case in common with it
        place += 1

    named: dict[str, list[Part]] = {}
    for group in groups:
        name = group[0].name
        while name in named:
            name += f" ({group[0].run})"
        for other, rival in named.items():
            if _are_related(rival, group):
                cause = obstacle(rival, group)
                log.warning("%s: %s is not paired with %s: %s", group[0].run, name, other, cause)
        named[name] = group
    return named


def _are_related(earlier: list[Part], later: list[Part]) -> bool:
    """Of one name, or else with the same cases and ranking metric."""
    first = earlier[0]
    part = later[0]
    if {each.run for each in earlier} & {each.run for each in later}:
        return False
    if first.record.view.task != part.record.view.task:
        return False
    seeds = [{(key, case.seed) for key, case in x.cases.items()} for x in (first, part)]
    ranking = {each.record.view.metrics[0].name for each in (first, part)}
    return first.first_name == part.first_name or (seeds[0] == seeds[1] and len(ranking) == 1)


def _obstacle(first: Part, second: Part, versions: Mapping[str, Version]) -> str:
    """Why the two cannot be paired; empty if they can."""
    if first.record.view.seed != second.record.view.seed:
        return "their seeds differ"
    for one, other in product(first.record.view.metrics, second.record.view.metrics):
        is_ranked_alike = (one.direction, one.target) == (other.direction, other.target)
        if one.name == other.name and not is_ranked_alike:
            return f"they differ on which values of {one.name} are best"
    shared = [key for key in first.cases if key in second.cases]
    if not shared:
        return _obstacle_apart(first, second, versions)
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


def _obstacle_apart(first: Part, second: Part, versions: Mapping[str, Version]) -> str:
    """For two that have no case in common, though each may have one with a third."""
    for name in first.metrics.keys() & second.metrics.keys():
        ids = (first.metrics[name], second.metrics[name])
        if change_of_metric(*ids, versions) is Change.EDIT:
            return EDITED.format(name)
        if len({versions[each].code for each in ids if each in versions}) > 1:
            return f"they have no case in common, which could show that {name} is scored alike"
    return ""


def _obstacle_in_case(
    first: Part, second: Part, key: str, evidence: Evidence, versions: Mapping[str, Version]
) -> str:
    if evidence.same_data is False:
        return "their datasets differ"
    one = first.cases[key].context
    other = second.cases[key].context
    pairs = [
        (first.id(one.process), second.id(other.process)),
        (first.id(one.task), second.id(other.task)),
    ]
    changed = [x for pair in pairs if not same_code(*pair, versions) for x in pair]
    same_context = one.data == other.data and not changed
    if not same_context and not evidence.same_data:
        return "nothing shows that their datasets are the same; run one method in both"
    for name in (each for each in first.metrics if each in second.metrics):
        ids = (first.metrics[name], second.metrics[name])
        if same_context and same_code(*ids, versions):
            continue
        change = change_of_metric(*ids, versions)
        if name in evidence.refuted:
            return f"their values of {name} differ for one method"
        if change is Change.EDIT:
            return EDITED.format(name)
        if not evidence.confirms(name, change):
            return f"nothing shows that {name} is scored alike; run one method in both"

    def is_third_party(found: str) -> bool:
        return found in versions and versions[found].third_party

    is_edited = any(map(is_third_party, changed))
    is_edited |= one.has_edited_data(other, is_third_party(pairs[0][0]))
    replications = min(part.stored[key].status.shape[1] for part in (first, second))
    if is_edited and evidence.compared < replications:  # an edit may show in only a few datasets
        return (
            "the code or the files behind their datasets differ;"
            f" run one method in both, on {replications:,} replications"
        )
    return ""
