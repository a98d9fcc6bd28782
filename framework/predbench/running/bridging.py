"""Decide from the data whether rows from an earlier context can be paired with today's.

A co-author's method cannot be run again after NumPy, predbench or a metric's file has changed. Its
rows still count if the datasets are the same and are scored alike. The datasets' signatures tell
the first. For the second, either only libraries have changed, or there are *witnesses*: methods
with rows from both contexts, whose values agree.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..contracts.signatures import agree
from ..contracts.statuses import MISSING, OK
from ..store.gathering import Stored, Wanted, gather
from ..store.manifest import Context, Shown
from ..store.reading import gather_view
from .booking import Booking, blocks_by_place

RELATIVE_TOLERANCE = 1e-6  # the accuracy of a search for an optimum, or of an integral
SCALE_TOLERANCE = 1e-9  # of the largest value: for one that is a small difference of large ones


class Stranded(NamedTuple):
    place: int  # of its case
    block: str


class _Generation(NamedTuple):
    """The ids of the versions that some stranded blocks share."""

    process: str
    task: str
    columns: tuple[tuple[str, str], ...]  # each metric's name and id


@dataclass
class Evidence:
    """Of one case. The sets hold names of metrics."""

    same_data: bool | None = None
    varying: set[str] = field(default_factory=set)  # a witness agrees, with values that vary
    constant: set[str] = field(default_factory=set)  # one agrees, but always has one value
    refuted: set[str] = field(default_factory=set)  # one differs, though its fits are the same


def bridge(booking: Booking, stranded: list[Stranded]) -> Iterator[tuple[Stranded, Shown, int]]:
    """The stranded blocks that can be shown, each with how and with its number of rows."""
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
) -> Iterator[tuple[Stranded, Shown, int]]:
    record = booking.record
    columns = dict(generation.columns)
    by_place = blocks_by_place(record)
    labels = [each.label for each in booking.entrants]
    groups: dict[tuple[int, str], list[str]] = {}  # the blocks to read, by case and its data
    contexts: dict[tuple[int, str], Context] = {}
    for place, found in members:
        block = record.blocks[found]
        key = (place, str(block.context.data))
        contexts[key] = block.context
        peers = [each for label in labels for each in by_place[block.case, label]]
        peers = [each for each in peers if record.blocks[each].context == block.context]
        groups[key] = list(dict.fromkeys([*groups.get(key, []), *peers, found]))
    wanted = [
        [Wanted(each, record.blocks[each].replications, columns) for each in group]
        for group in groups.values()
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
        valid = _valid(booking, member.place, contexts[key], columns, evidence[key]) - refuted
        status = earlier[key].status[groups[key].index(member.block)]
        if valid or (not booking.metrics and evidence[key].same_data):
            shown = Shown(member.block, {name: columns[name] for name in columns if name in valid})
            yield member, shown, int(np.sum(status != MISSING))


def _valid(
    booking: Booking, place: int, context: Context, columns: dict[str, str], evidence: Evidence
) -> set[str]:
    """The metrics whose earlier values are today's, in one case."""
    if evidence.same_data is False:
        return set()
    versions = booking.versions
    plan = booking.plan
    only_libraries = (
        context.data == plan.cases[place].data
        and versions.holds(context.process, plan.cases[place].process)
        and versions.holds(context.task, plan.task)
    )
    valid = set()
    for name, column in columns.items():
        subject = plan.metrics[name]
        is_rewritten = column in versions.records and versions.records[column].code != subject.code
        is_witnessed = name in evidence.varying or (name in evidence.constant and not is_rewritten)
        if (only_libraries and versions.holds(column, subject)) or (
            evidence.same_data and is_witnessed
        ):
            valid.add(name)
    return valid


def weigh(old: Stored, new: Stored, witnesses: list[tuple[int, int]], exact: bool) -> Evidence:
    """`witnesses` pairs rows of `old` with those of `new` that are of the same label."""
    evidence = Evidence(agree(signatures(old), signatures(new)))
    width = min(old.status.shape[1], new.status.shape[1])
    for old_row, new_row in witnesses:
        same_fits = agree(old.fits[old_row], new.fits[new_row])
        if same_fits is False:
            continue  # the method itself has changed
        own = Evidence()
        succeeded = (old.status[old_row, :width] == OK) & (new.status[new_row, :width] == OK)
        for name in old.values.keys() & new.values.keys():
            both = old.recorded[name][old_row, :width] & new.recorded[name][new_row, :width]
            first = old.values[name][old_row, :width][succeeded & both]
            second = new.values[name][new_row, :width][succeeded & both]
            if np.isnan(first).all() and np.isnan(second).all():
                continue
            if not _close(first, second):
                own.refuted.add(name)
            elif exact or len(set(first[np.isfinite(first)].tolist())) > 1:
                own.varying.add(name)
            else:
                own.constant.add(name)
        evidence.varying |= own.varying
        evidence.constant |= own.constant
        if same_fits or own.varying:
            evidence.refuted |= own.refuted
    if evidence.same_data is None and evidence.varying:
        evidence.same_data = True
    return evidence


def signatures(stored: Stored) -> np.ndarray:
    """Of the datasets of a group's first replications."""
    return np.fmax.reduce(stored.datasets, initial=np.nan)


def _close(first: np.ndarray, second: np.ndarray) -> bool:
    scale = np.abs(first[np.isfinite(first)]).max(initial=0)
    return np.allclose(first, second, RELATIVE_TOLERANCE, SCALE_TOLERANCE * scale, equal_nan=True)
