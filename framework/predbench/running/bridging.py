"""Decide from the data whether rows from an earlier context can be paired with today's.

A co-author's method cannot be run again after NumPy, predbench or a metric's file has changed. Its
rows still count if the datasets are the same and are scored alike. The datasets' signatures tell
the first. For the second, either only libraries have changed, or there are *witnesses*: methods
with rows from both contexts, whose values agree.

A user's own edit may show in only some methods or replications, as that of a cap or of a rare
outlier does. So after one, witnesses speak only for methods that cannot be run here and, if it may
have changed the data, only if they cover all of those methods' replications. For a metric
whose own code was edited they do not speak at all.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..contracts.signatures import agree
from ..store.editions import change_of_metric
from ..store.evidence import Evidence, weigh
from ..store.gathering import Stored, gather
from ..store.manifest import Shown
from ..store.reading import gather_view, line_of
from .booking import Booking, blocks_by_place


class Stranded(NamedTuple):
    place: int  # of its case
    block: str
    is_runnable: bool  # whether its method can be run here


class _Generation(NamedTuple):
    """The ids of the versions that some stranded blocks share."""

    process: str
    task: str
    columns: tuple[tuple[str, str], ...]  # each metric's name and id


def bridge(booking: Booking, stranded: list[Stranded]) -> Iterator[tuple[Stranded, Shown]]:
    """The stranded blocks that can be shown, each with its metrics that are current."""
    record = booking.record
    generations: dict[_Generation, list[Stranded]] = defaultdict(list)
    for each in stranded:
        block = record.blocks[each.block]
        columns = {name: found for found, name in block.metrics.items() if name in booking.metrics}
        context = block.context
        generations[_Generation(context.process, context.task, tuple(columns.items()))].append(each)
    today = gather_view(booking.folder, record, booking.view, booking.labels, whole=True)
    for generation, members in generations.items():
        yield from _bridge(booking, generation, members, today)


def _bridge(
    booking: Booking, generation: _Generation, members: list[Stranded], today: list[Stored]
) -> Iterator[tuple[Stranded, Shown]]:
    record = booking.record
    columns = dict(generation.columns)
    by_place = blocks_by_place(record)
    labels = [each.label for each in booking.entrants]
    groups: dict[tuple[int, str], list[str]] = {}  # the blocks to read, by case and its data
    for place, found, _ in members:
        block = record.blocks[found]
        key = (place, str(block.context.data))
        peers = [each for label in labels for each in by_place[block.case, label]]
        peers = [each for each in peers if record.blocks[each].context == block.context]
        groups[key] = list(dict.fromkeys([*groups.get(key, []), *peers, found]))
    wanted = [
        [line_of(record, Shown(each, columns)) for each in group] for group in groups.values()
    ]
    earlier = dict(
        zip(groups, gather(booking.folder.rows_of(record), wanted, [*columns]), strict=True)
    )

    evidence = {}
    for key, group in groups.items():
        old_labels = [record.blocks[each].label for each in group]
        witnesses = [(row, labels.index(x)) for row, x in enumerate(old_labels) if x in labels]
        evidence[key] = weigh(earlier[key], today[key[0]], witnesses, booking.view.exact)
    refuted = {name for each in evidence.values() if each.same_data for name in each.refuted}
    for member in members:
        key = (member.place, str(record.blocks[member.block].context.data))
        valid = _valid(booking, member, columns, evidence[key]) - refuted
        if valid or (not booking.metrics and evidence[key].same_data):
            shown = Shown(member.block, {name: columns[name] for name in columns if name in valid})
            yield member, shown


def _valid(
    booking: Booking, member: Stranded, columns: dict[str, str], evidence: Evidence
) -> set[str]:
    """The metrics whose earlier values, in one block, are today's."""
    versions = booking.versions
    plan = booking.plan
    case = plan.cases[member.place]
    block = booking.record.blocks[member.block]
    context = block.context
    changed = [
        subject
        for version, subject in ((context.process, case.process), (context.task, plan.task))
        if not versions.holds(version, subject)
    ]
    today = booking.view.cases[member.place].context
    is_edited = any(each.third_party for each in changed)
    is_edited |= context.has_edited_data(today, case.process.third_party)
    is_unproven = member.is_runnable or evidence.compared < block.replications
    if evidence.same_data is False or (is_edited and is_unproven):
        return set()
    only_libraries = context.data == case.data and not changed
    valid = set()
    for name, column in columns.items():
        subject = plan.metrics[name]
        holds = versions.holds(column, subject)
        if member.is_runnable and subject.third_party and not holds:
            continue
        change = change_of_metric(column, booking.metrics[name], versions.records)
        if (only_libraries and holds) or evidence.confirms(name, change):
            valid.add(name)
    return valid


def agreeing(booking: Booking, stacks: list[list[Shown]]) -> list[list[Shown]]:
    """Each stack of one method's blocks, without those that differ from its first.

    If their fits differ, a library's release has changed the method, and the earlier version is
    outdated in every scenario.
    """
    record = booking.record
    groups = [[line_of(record, each) for each in stack] for stack in stacks]
    stored = gather(booking.folder.rows_of(record), groups, list(booking.metrics))
    found = []
    for stack, rows in zip(stacks, stored, strict=True):
        pairs = [(0, row) for row in range(1, len(stack))]
        differing = weigh(rows, rows, pairs, booking.view.exact).differing
        found.append([each for row, each in enumerate(stack) if row not in differing])
        versions = [record.blocks[each.block].method for each in stack]
        for row in differing:
            if versions[row] != versions[0] and agree(rows.fits[0], rows.fits[row]) is False:
                booking.versions.records[versions[row]].outdated = True
    return found
