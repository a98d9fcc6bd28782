"""Decide what to evaluate next: units of about equal length, and no more of a hopeless method."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from ..contracts.clock import DRAWING
from ..contracts.logs import log
from ..contracts.statuses import CRASH, GIVEN_UP, MISSING, PROBES, SKIPPED, TIMEOUT
from ..store.rows import Row, Rows
from .evaluation import BATCH
from .units import OUT_OF_MEMORY, OWN_DOING, Done, Fault, Payload, Unit

UNIT_SECONDS = 0.3  # long enough to hide the trip to a worker, short enough to share work evenly
UNIT_EVALUATIONS = 20_000
GROWTH = 32  # the most that a unit may outgrow the one whose time is known
SHRINKAGE = 8  # the most that a case's last units are cut, to share them among the workers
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
        self.crashers: set[str] = set()  # seen to crash a worker that ran nothing else
        self.told_of_leak = False
        self.jobs: dict[Job, None] = {}
        for job in jobs:
            self.faults.update(dict(zip(job.names, job.faults.tolist(), strict=True)))
            self.proven.update(np.compress(job.proven, job.names).tolist())
            if job.waiting.any():
                self.jobs[job] = None

    def take(self, workers: int) -> tuple[Job, Unit] | None:
        """The next unit, or None until a running one comes back."""
        spent = []
        found = None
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
            share = max((total - job.cursor) // workers, job.size // SHRINKAGE, 1)
            start = job.cursor
            stop = start + (1 if probing else min(job.size, share))
            if job.batched and stop > PROBES and not probing:
                stop = -(-stop // BATCH) * BATCH
            wanted = job.waiting[:, start:stop].copy()
            if (needed := wanted.any(axis=0)).any():
                job.waiting[:, start:stop] = False
                job.cursor = stop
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
            job.size = max(1, int(min(fitting, GROWTH * count, UNIT_EVALUATIONS / len(job.names))))
            self._record(job, outcome.rows)
            if unit.doubt == OUT_OF_MEMORY and not self.told_of_leak:
                self.told_of_leak = True
                log.warning("warning: some method leaks memory; workers are replaced as they fill")
        elif outcome.batch > 1:  # which evaluation of the batch was it?
            job.retries.append(unit._replace(batches=False))
        else:
            self._blame(job, unit, outcome)

    def _blame(self, job: Job, unit: Unit, fault: Fault) -> None:
        """A crash may be due to what ran before it, so its evaluation is first tried alone."""
        blamed = np.zeros_like(unit.wanted)
        entrants = slice(None) if fault.entrant == DRAWING else fault.entrant
        blamed[entrants, unit.replications == fault.replication] = True
        blamed &= unit.wanted
        suspects = np.flatnonzero(blamed.any(axis=1)).tolist()
        names = {job.names[entrant] for entrant in suspects}
        was_alone = bool(unit.doubt) and np.array_equal(blamed, unit.wanted)
        is_habit = fault.cause == OWN_DOING and names <= self.crashers
        if fault.status == TIMEOUT or was_alone or is_habit:
            rows = [
                Row(entrant, fault.replication, fault.status, fault.message, fault.seconds)
                for entrant in suspects
            ]
            self._record(job, Rows.of(rows, job.metrics))
            if fault.status == CRASH:
                self.crashers |= names
        else:
            job.retries.extend(each._replace(doubt=fault.cause) for each in _parts(unit, [blamed]))
        cut = _halves if fault.cause == OUT_OF_MEMORY else _around
        job.retries.extend(_parts(unit, cut(unit.wanted & ~blamed, blamed)))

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


def _around(rest: np.ndarray, blamed: np.ndarray) -> list[np.ndarray]:
    """The rest of a unit, cut so that the suspect's next fault loses as little as possible."""
    suspect = blamed.any(axis=1, keepdims=True)
    later = np.cumsum(blamed.any(axis=0)) > 0
    return [rest & ~suspect, rest & suspect & ~later, rest & suspect & later]


def _halves(rest: np.ndarray, blamed: np.ndarray) -> list[np.ndarray]:
    """The rest of a unit in which any method may have leaked, cut until a worker can hold it."""
    early = np.arange(rest.shape[1]) < rest.shape[1] / 2
    return [rest & early, rest & ~early]


def _parts(unit: Unit, masks: list[np.ndarray]) -> Iterator[Unit]:
    for mask in masks:
        if (needed := mask.any(axis=0)).any():
            yield Unit(unit.replications[needed], mask[:, needed], unit.batches)
