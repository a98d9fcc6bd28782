"""Repeat as many of a method's stored evaluations as time allows, to find one that differs.

A change may show in only some replications, as that of a cap does.
"""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..contracts.statuses import OK
from ..store.gathering import Stored
from ..store.rows import Rows
from .booking import Booking
from .units import Payload

TOLERANCE = 1e-9  # relative; another processor changes the last digits
FIRST_BATCH = 8  # replications of each case; each further batch is twice the last
MOST_REPLICATIONS = 250  # of each case: enough to catch a change to one in fifty

Submit = Callable[[Payload, int, np.ndarray], Rows | None]


class Line(NamedTuple):
    """The stored rows of one entrant in one case."""

    booking: Booking
    place: int  # of the case
    row: int  # of the entrant
    stored: Stored

    @property
    def method(self) -> str:
        """The id of its version; empty for the reference line."""
        return self.booking.methods.get(self.booking.entrants[self.row].label, "")

    @property
    def context(self) -> list[str]:
        """The ids of the process and the task."""
        context = self.booking.view.cases[self.place].context
        return [context.process, context.task]

    @property
    def metrics(self) -> list[str]:
        return list(self.booking.metrics.values())

    def successes(self) -> np.ndarray:
        is_whole = self.stored.status[self.row] == OK
        for recorded in self.stored.recorded.values():
            is_whole &= recorded[self.row]
        return np.flatnonzero(is_whole)[:MOST_REPLICATIONS]


def sweep_for_a_change(
    lines: Sequence[Line], seconds: float, submit: Submit
) -> tuple[Line, int] | None:
    """The first evaluation that comes out differently within that time, if any does."""
    deadline = time.monotonic() + seconds
    start = 0
    size = FIRST_BATCH
    while start < MOST_REPLICATIONS:
        for line in lines:
            replications = line.successes()[start : start + size]
            if not len(replications):
                continue
            expected = np.nansum(line.stored.seconds[line.row, replications])
            if time.monotonic() + expected > deadline:
                return None
            rows = submit(line.booking.payload(line.place), line.row, replications)
            if rows is None:
                return None
            if len(changed := _changed(line, rows)):
                return line, int(changed[0])
        start += size
        size *= 2
    return None


def _changed(line: Line, rows: Rows) -> np.ndarray:
    is_same = rows.status == OK
    for column, values in enumerate(line.stored.values.values()):
        stored = values[line.row, rows.replication]
        is_same &= np.isclose(stored, rows.values[:, column], TOLERANCE, 0, equal_nan=True)
    return rows.replication[~is_same]
