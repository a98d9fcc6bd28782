"""Decide what to evaluate next: units of about equal length, and no more of a hopeless method."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from ..contracts.clock import DRAWING
from ..contracts.statuses import CRASH, GIVEN_UP, MISSING, SKIPPED, TIMEOUT
from ..store.rows import Rows
from .evaluation import BATCH, PROBES, Row
from .slot import Fault
from .worker import Done, Payload, Unit

UNIT_SECONDS = 0.3
UNIT_EVALUATIONS = 20_000
RUN_FAULTS = 8  # hangs or crashes, without one finished evaluation, that end a method's run


@dataclass(eq=False)
class Job:
    """What is left of one case."""

    names: list[str]  # of the entrants, across scenarios
    status: np.ndarray  # entrants × replications, MISSING where there is work
    payload: Callable[[], Payload]
    store: Callable[[Rows], None]
    metrics: int
    batched: bool
    cursor: int = 0
    size: int = 1
    active: int = 0
    retries: deque[Unit] = field(default_factory=deque)

    def __post_init__(self) -> None:
        self.waiting = self.status == MISSING
        self.faults = np.isin(self.status, (TIMEOUT, CRASH)).sum(axis=1)
        self.proven = (
            (self.status > MISSING) & (self.status < TIMEOUT) & (self.status != SKIPPED)
        ).any(axis=1)


class Schedule:
    """A method must finish one of a case's first evaluations before it gets the rest.

    It has `PROBES` tries in each case. If it has finished nothing anywhere, it gets one try in each
    further case, and none after `RUN_FAULTS` hangs or crashes.
    """

    def __init__(self, jobs: Iterable[Job], advance: Callable[[int], None]) -> None:
        self.advance = advance
        self.faults: Counter[str] = Counter()
        self.proven: set[str] = set()
        self.jobs: dict[Job, None] = {}
        for job in jobs:
            self.faults.update(dict(zip(job.names, job.faults.tolist(), strict=True)))
            self.proven.update(np.compress(job.proven, job.names).tolist())
            if job.waiting.any():
                self.jobs[job] = None

    def take(self, workers: int) -> tuple[Job, Unit] | None:
        """The next unit, or None until a running one comes back."""
        spent, found = [], None
        for job in self.jobs:
            if unit := job.retries.popleft() if job.retries else self._next(job, workers):
                job.active += 1
                found = job, unit
                break
            if not job.active:
                spent.append(job)
        for job in spent:
            del self.jobs[job]
        return found

    def _next(self, job: Job, workers: int) -> Unit | None:
        probing = False
        for entrant in np.flatnonzero(~job.proven).tolist():
            if not job.waiting[entrant].any():
                continue
            tries = self._tries(job.names[entrant])
            running = np.sum((job.status[entrant] == MISSING) & ~job.waiting[entrant])
            if job.faults[entrant] + running < tries:
                probing = True
            elif running:
                return None
            else:
                self._give_up(job, entrant)
        total = job.waiting.shape[1]
        while job.cursor < total:
            size = (
                1
                if probing
                else min(job.size, max((total - job.cursor) // workers, job.size // 8, 1))
            )
            start, stop = job.cursor, job.cursor + size
            if job.batched and stop > PROBES and not probing:
                stop = -(-stop // BATCH) * BATCH
            wanted = job.waiting[:, start:stop].copy()
            if (needed := wanted.any(axis=0)).any():
                job.waiting[:, start:stop], job.cursor = False, stop
                return Unit(start + np.flatnonzero(needed), wanted[:, needed])
            ahead = job.waiting[:, start:].any(axis=0)
            job.cursor = start + int(ahead.argmax()) if ahead.any() else total
        return None

    def _tries(self, name: str) -> int:
        if name in self.proven or self.faults[name] < PROBES:
            return PROBES
        return 1 if self.faults[name] < RUN_FAULTS else 0

    def _give_up(self, job: Job, entrant: int) -> None:
        where = "this case" if job.faults[entrant] else "other cases"
        message = f"{GIVEN_UP}: it hung or crashed on every try in {where}"
        left = np.flatnonzero(job.waiting[entrant])
        job.waiting[entrant] = False
        for start in range(0, len(left), UNIT_EVALUATIONS):
            rows = [
                Row(entrant, i, SKIPPED, message) for i in left[start : start + UNIT_EVALUATIONS]
            ]
            self._store(job, Rows.of(rows, job.metrics))

    def finish(self, job: Job, unit: Unit, outcome: Done | Fault) -> None:
        job.active -= 1
        if isinstance(outcome, Done):
            count = len(unit.replications)
            fitting = UNIT_SECONDS * count / max(outcome.seconds, 1e-6)
            job.size = max(1, int(min(fitting, 32 * count, UNIT_EVALUATIONS / len(job.names))))
            self._record(job, outcome.rows)
        elif outcome.batch > 1:  # which evaluation of the batch was it?
            job.retries.append(unit._replace(batches=False))
        else:
            blamed = np.zeros_like(unit.wanted)
            entrants = slice(None) if outcome.entrant == DRAWING else outcome.entrant
            blamed[entrants, unit.replications == outcome.replication] = True
            rows = [
                Row(entrant, outcome.replication, outcome.status, outcome.message)
                for entrant in np.flatnonzero((blamed & unit.wanted).any(axis=1)).tolist()
            ]
            self._record(job, Rows.of(rows, job.metrics))
            job.retries.extend(_around(unit, blamed))

    def _record(self, job: Job, rows: Rows) -> None:
        lost = rows.status >= TIMEOUT
        for entrant in rows.entrant[lost]:
            job.faults[entrant] += 1
            self.faults[job.names[entrant]] += 1
        for entrant in set(rows.entrant[~lost].tolist()):
            job.proven[entrant] = True
            self.proven.add(job.names[entrant])
        self._store(job, rows)

    def _store(self, job: Job, rows: Rows) -> None:
        job.status[rows.entrant, rows.replication] = rows.status
        job.store(rows)
        self.advance(len(rows.status))


def _around(unit: Unit, blamed: np.ndarray) -> Iterator[Unit]:
    """The rest of a unit, cut so that the next fault loses as little as possible."""
    rest = unit.wanted & ~blamed
    suspect = blamed.any(axis=1, keepdims=True)
    later = np.cumsum(blamed.any(axis=0)) > 0
    for part in (rest & ~suspect, rest & suspect & ~later, rest & suspect & later):
        if (needed := part.any(axis=0)).any():
            yield Unit(unit.replications[needed], part[:, needed], unit.batches)
