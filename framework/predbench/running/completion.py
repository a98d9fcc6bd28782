"""Bring a folder up to a run's plans: find what is current, and compute the rest."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ..caching.present import Present
from ..caching.snapshot import with_neighbours
from ..caching.versions import Versions
from ..contracts.errors import InputError
from ..contracts.logs import log
from ..contracts.results import ScenarioResult
from ..contracts.statuses import MISSING, OK, SKIPPED, TIMEOUT
from ..registry.discovery import Registry
from ..store import provenance
from ..store.editions import editions
from ..store.folder import RunFolder
from ..store.gathering import Stored
from ..store.reading import as_result, gather_view
from ..store.shards import Writer
from . import showing
from .at_hand import AtHand
from .booking import Booking
from .dispatch import dispatch
from .placement import place
from .plan import Entrant, Plan
from .precision import Precision
from .rechecking import Rechecker
from .schedule import Job
from .units import Pool
lazy from .cluster import ClusterPool
lazy from .local import LocalPool
lazy from .slot import Terms

MAX_PASSES = 12  # each is due to a change to the code's inputs, found before or during the last


class Settings(NamedTuple):
    jobs: int | None
    scheduler: str | None
    timeout: float
    memory: float | None  # bytes
    retry_failed: bool
    precision: Precision | None


class Completion:
    def __init__(
        self,
        folder: RunFolder,
        plans: list[Plan],
        registry: Registry,
        present: Present,
        settings: Settings,
    ) -> None:
        self.folder = folder
        self.plans = plans
        self.registry = registry
        self.settings = settings
        self.versions = Versions(folder, present)
        self.at_hand = AtHand(plans, registry, self.versions)
        self.bookings: list[Booking] = []
        self._pool: Pool | None = None

    def complete(self) -> dict[str, ScenarioResult]:
        """The results that were asked for."""
        manifest = self.folder.manifest
        names = [plan.scenario.name for plan in self.plans]
        names = [place(plan.scenario, self.folder, names) for plan in self.plans]
        before = {name: showing.shown_labels(x.view) for name, x in manifest.scenarios.items()}
        refreshed = [
            showing.due_for_refresh(plan, manifest.scenarios.get(name), self.at_hand)
            for plan, name in zip(self.plans, names, strict=True)
        ]
        manifest.runs.append(provenance.this_run())
        rechecker = Rechecker(self.versions, self.registry, self.pool)
        try:
            for _ in range(MAX_PASSES):
                self._book(list(zip(self.plans, names, refreshed, strict=True)))
                stored = self._read()
                rechecker.recheck(self.bookings, stored)
                if not self.versions.reconsider(wrote_rows=False):
                    stored = self._evaluate(stored)
                    if not self.versions.reconsider(wrote_rows=True):
                        return self._results(stored)
                self._close_pool()  # its workers hold what they read before
            raise InputError("the files that the methods read kept changing during the run")
        finally:
            self._close_pool()
            self._show(with_rows=True)
            provenance.drop_repeat(manifest.runs)
            self.folder.save()
            for name, labels in before.items():
                showing.tell_of_leavers(name, labels, manifest.scenarios[name])

    def _book(self, entries: list[tuple[Plan, str, list[Entrant]]]) -> None:
        self.bookings = [Booking(*each, self.versions, self.registry) for each in entries]
        self._show(with_rows=False)

    def _show(self, with_rows: bool) -> None:
        for booking in self.bookings:
            showing.show_booked(booking, self.at_hand, with_rows)
        booked = {booking.name for booking in self.bookings}
        for name, record in self.folder.manifest.scenarios.items():
            if name not in booked:
                showing.show_other(record, self.at_hand)
        self._note_libraries()

    def _note_libraries(self) -> None:
        self.folder.manifest.runs[-1].libraries |= self.versions.libraries()

    def _read(self) -> list[list[Stored]]:
        return [
            gather_view(self.folder, each.record, each.view, each.labels, whole=False)
            for each in self.bookings
        ]

    def _results(self, stored: list[list[Stored]]) -> dict[str, ScenarioResult]:
        results = {}
        marks = editions(self.folder.manifest)
        for each, rows in zip(self.bookings, stored, strict=True):
            asked = each.plan.labels
            if asked != each.labels:
                rows = gather_view(self.folder, each.record, each.view, asked, whole=False)
            results[each.name] = as_result(
                each.name, each.record, each.view, asked, rows, marks[each.name]
            )
        return results

    def _evaluate(self, stored: list[list[Stored]]) -> list[list[Stored]]:
        precision = self.settings.precision
        stored = self._evaluate_missing(stored, retrying=True)
        while precision and precision.extend(self.bookings, self._results(stored)):
            stored = self._evaluate_missing(self._read(), retrying=False)
        return stored

    def _evaluate_missing(self, stored: list[list[Stored]], retrying: bool) -> list[list[Stored]]:
        hurried = self._hurried(stored) if retrying else set()
        statuses = []
        total = 0
        for booking, cases in zip(self.bookings, stored, strict=True):
            statuses.append([_status(x, booking, hurried, self._retries(retrying)) for x in cases])
            for case, status in zip(booking.view.cases, statuses[-1], strict=True):
                for row, entrant in enumerate(booking.entrants):
                    shown = case.shown.get(entrant.label)
                    count = booking.record.blocks[shown.block].asked if shown else 0
                    status[row, count:] = SKIPPED  # not wanted
                    total += count
        left = sum(int((status == MISSING).sum()) for each in statuses for status in each)
        log.info("%s evaluations to do, %s already stored", f"{left:,}", f"{total - left:,}")
        if not left:
            return stored
        stored.clear()
        self.folder.save()
        with Writer(self._save_if_learnt) as writer:
            pairs = zip(self.bookings, statuses, strict=True)
            jobs = [job for booking, own in pairs for job in _jobs(booking, own, writer)]
            dispatch(jobs, left, self.pool(), writer, self.versions.learn)
        return self._read()

    def _retries(self, retrying: bool) -> bool:
        return retrying and self.settings.retry_failed

    def _hurried(self, stored: list[list[Stored]]) -> set[str]:
        """The labels of the methods that timed out under a shorter limit than this run's."""
        labels: set[str] = set()
        for booking, cases in zip(self.bookings, stored, strict=True):
            for case in cases:
                early = (case.status == TIMEOUT) & (case.seconds < self.settings.timeout)
                labels.update(booking.entrants[row].label for row in np.flatnonzero(early.any(1)))
        return labels

    def _save_if_learnt(self) -> None:
        if self.versions.has_learnt:
            self.versions.has_learnt = False
            self._note_libraries()
            self.folder.save()

    def pool(self) -> Pool:
        """Started on first use: a run with nothing to do needs no workers."""
        if self._pool is None:
            settings = self.settings
            terms = Terms(self.versions.present.snapshot, settings.timeout, settings.memory)
            if settings.scheduler:
                whole = with_neighbours(terms.snapshot, self.registry.files)
                terms = terms._replace(snapshot=whole)
                self._pool = ClusterPool(settings.scheduler, terms, self.versions.libraries())
            else:
                self._pool = LocalPool(settings.jobs, terms)
        return self._pool

    def _close_pool(self) -> None:
        if self._pool is not None:
            self._pool.close()
            self._pool = None


def _status(stored: Stored, booking: Booking, hurried: set[str], retry: bool) -> np.ndarray:
    """The stored statuses, with MISSING also where a metric is new or a failure is due a try."""
    status = stored.status.copy()
    for recorded in stored.recorded.values():
        status[~recorded] = MISSING
    if retry:
        status[(status != OK) | (stored.message != 0)] = MISSING
    for row, entrant in enumerate(booking.entrants):
        if entrant.label in hurried:
            status[row, np.isin(status[row], (TIMEOUT, SKIPPED))] = MISSING
    return status


def _jobs(booking: Booking, statuses: list[np.ndarray], writer: Writer) -> Iterator[Job]:
    labels = [each.label for each in booking.entrants]
    folder = booking.folder.rows_of(booking.record)
    metrics = list(booking.metrics.values())
    count = len(statuses)
    # From both ends of the grid, so that a method is not given up on over one corner of it.
    for position in sorted(range(count), key=lambda i: min(i, count - 1 - i)):
        shown = booking.view.cases[position].shown
        blocks = [shown[label].block if label in shown else f"no {label}" for label in labels]
        yield Job(
            names=[f"{booking.view.task} {label}" for label in labels],
            status=statuses[position],
            payload=partial(booking.payload, position),
            store=partial(writer.add, folder, blocks, metrics),
            metrics=len(metrics),
            batched=any(each.method.batched for each in booking.entrants if each.method),
        )
