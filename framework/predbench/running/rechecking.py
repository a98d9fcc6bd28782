"""Before a third party's stored rows are used, evaluate some of them again.

That catches what no observation sees, such as a file that a library reads in C. One or two are
always repeated, and then as many more as a second allows.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..caching.definitions import define
from ..caching.versions import Versions
from ..cases.case import build_case
from ..contracts.errors import InputError, Skip
from ..contracts.logs import log
from ..contracts.signatures import agree
from ..contracts.statuses import ERROR, GIVEN_UP, OK, PROBES
from ..registry.discovery import Registry
from ..store.gathering import Stored, gather
from ..store.manifest import ScenarioRecord, Shown
from ..store.reading import gather_view, line_of
from ..store.rows import Rows
from .booking import Booking, blocks_by_place, case_parcel, entrant_parcel
from .dispatch import answer_of
from .plan import Entrant
from .sweeping import TOLERANCE, Line, sweep_for_a_change
from .units import Done, Payload, Pool, Unit, Watch

PER_SCENARIO = 2
BUDGET_SECONDS = 1.0  # of a method's stored time; its quickest evaluation is repeated in any case
SWEEP_SECONDS = 1.0  # for further evaluations, of all the methods together


class _Values(NamedTuple):
    """All that is compared of one evaluation."""

    status: int
    dataset: float
    fit: float
    scores: list[float]


class _Sample(NamedTuple):
    seconds: float
    payload: Callable[[], Payload]
    entrant: int
    replication: int
    values: _Values
    method: str  # the ids of the versions behind it
    context: list[str]  # the process and the task; none, if only the method is on trial
    metrics: list[str]
    place: tuple[Booking, int] | None = None  # the booking and its case, if it is of this run


class Rechecker:
    def __init__(self, versions: Versions, registry: Registry, pool: Callable[[], Pool]) -> None:
        self.versions = versions
        self.registry = registry
        self.pool = pool
        self.checked: set[tuple[str, str]] = set()  # labels, with the ids of their versions

    def recheck(self, bookings: Sequence[Booking], stored: Sequence[list[Stored]]) -> None:
        """Mark the versions whose values no longer come out as outdated."""
        samples: dict[tuple[str, str], list[_Sample]] = defaultdict(list)
        lines_of: dict[tuple[str, str], list[Line]] = defaultdict(list)
        for booking, cases in zip(bookings, stored, strict=True):
            for row, entrant in enumerate(booking.entrants):
                key = (entrant.label, booking.methods.get(entrant.label, ""))
                lines = [Line(booking, place, row, rows) for place, rows in enumerate(cases)]
                lines = list(filter(self._is_in_doubt, lines))
                lines_of[key] += lines
                samples[key] += _chosen(
                    [_sample(x, i) for x in lines for i in _probes(x.stored, row)]
                )
        for booking in bookings:
            for entrant in booking.plan.entrants:
                key = (entrant.label, booking.methods[entrant.label])
                if not samples[key] and self._third_parties([key[1]]):
                    samples[key] += self._samples_elsewhere(entrant, key[1], bookings)
        due = [key for key, own in samples.items() if own and key not in self.checked]
        self.checked.update(due)
        for key in due:
            if self._recheck_method(key[0], samples[key]):
                sweep = sweep_for_a_change(lines_of[key], SWEEP_SECONDS / len(due), self._submit)
                if sweep is not None:
                    self._recheck_method(key[0], [_sample(*sweep)])

    def _recheck_method(self, label: str, samples: list[_Sample]) -> bool:
        """Whether all came out as stored."""
        spent = 0.0
        for number, sample in enumerate(sorted(samples, key=lambda each: each.seconds)):
            spent += sample.seconds
            if number and spent > BUDGET_SECONDS:
                break
            again = self._evaluate(sample)
            if again is None or _same(sample.values, again):
                continue
            once_more = self._evaluate(sample)
            if once_more is not None and not _same(again, once_more):
                log.warning(
                    "warning: %s is not reproducible: one evaluation gave different values twice,"
                    " so its stored values cannot be checked. Take all random numbers from rng",
                    label,
                )
            else:
                for found in self._suspects(sample, again):
                    self.versions.records[found].outdated = True
                self._revive(label, sample, again)
            return False
        return True

    def _revive(self, label: str, sample: _Sample, now: _Values) -> None:
        """If the change was an undoing, or R is back, an earlier version's rows are right again."""
        if sample.place is None:
            return
        booking, place = sample.place
        record = booking.record
        case = booking.view.cases[place]
        present = record.blocks[case.shown[label].block]
        versions = self.versions.records
        earlier = [
            found
            for found in blocks_by_place(record)[case.key, label]
            if (block := record.blocks[found]).method not in ("", present.method)
            and (block.context, block.options) == (present.context, present.options)
            and not versions[block.method].mixed
        ]
        lines = [line_of(record, Shown(found, booking.metrics)) for found in earlier]
        (stored,) = gather(booking.folder.rows_of(record), [lines], list(booking.metrics))
        for row, found in enumerate(earlier):
            is_held = sample.replication < stored.status.shape[1]
            if is_held and _same(_values_of(stored, row, sample.replication), now):
                versions[record.blocks[found].method].outdated = False

    def _submit(self, payload: Payload, entrant: int, replications: np.ndarray) -> Rows | None:
        """None after a hang or a crash, which shows nothing."""
        wanted = np.zeros((len(payload.entrants), len(replications)), bool)
        wanted[entrant] = True
        answer = answer_of(self.pool().submit(payload, Unit(replications, wanted)))
        self.versions.learn(answer.reports)
        return answer.outcome.rows if isinstance(answer.outcome, Done) else None

    def _evaluate(self, sample: _Sample) -> _Values | None:
        rows = self._submit(sample.payload(), sample.entrant, np.array([sample.replication]))
        if rows is None:
            return None
        return _Values(int(rows.status[0]), rows.dataset[0], rows.fit[0], rows.values[0].tolist())

    def _suspects(self, sample: _Sample, now: _Values) -> list[str]:
        context = sample.context
        if _agree(sample.values.dataset, now.dataset) is False:
            return self._third_parties(context) or context
        if _agree(sample.values.fit, now.fit) is False:
            return self._third_parties([sample.method]) or self._third_parties(context) or context
        return self._third_parties([sample.method, *context, *sample.metrics])

    def _third_parties(self, ids: Sequence[str]) -> list[str]:
        return [each for each in ids if each and self.versions.records[each].third_party]

    def _is_in_doubt(self, line: Line) -> bool:
        return bool(self._third_parties([line.method, *line.context, *line.metrics]))

    def _samples_elsewhere(
        self, entrant: Entrant, version: str, bookings: Sequence[Booking]
    ) -> list[_Sample]:
        """A method that is new to this run's scenarios must be the one that the others hold."""
        booked = {each.name for each in bookings}
        for name, record in self.versions.folder.manifest.scenarios.items():
            stored = record.methods.get(entrant.label)
            held = stored and (stored.version, stored.options_digest)
            if name not in booked and held == (version, entrant.options):
                try:
                    if found := self._restored_samples(name, record, entrant, version):
                        return found
                except InputError, Skip:  # its plugins or its data are not at hand
                    continue
        return []

    def _restored_samples(
        self, name: str, record: ScenarioRecord, entrant: Entrant, version: str
    ) -> list[_Sample]:
        view = record.view
        case = view.cases[0]
        folder = self.versions.folder
        task = self.registry.tasks[view.task]
        data_folder = folder.absolute(view.folder)
        built = build_case(case.data, {}, task, view.seed, data_folder, self.registry, case.model)
        modules = define((task, built.source), self.versions.present.packages).modules
        parcel = case_parcel(task, built.source, [], [Watch("", modules, frozenset())])
        parcels = [entrant_parcel(entrant, {entrant.label: version})]
        payload = Payload(f"{name} {entrant.label}", case.seed, parcel, parcels, 0)
        rows = gather_view(folder, record, view, [entrant.label], whole=True)[0]
        samples = []
        for replication in _probes(rows, 0):
            seconds = _seconds_of(rows, 0, replication)
            # That scenario's metrics may have changed.
            fit_alone = _values_of(rows, 0, replication)._replace(scores=[])
            samples.append(
                _Sample(seconds, lambda: payload, 0, replication, fit_alone, version, [], [])
            )
        return _chosen(samples)


def _sample(line: Line, replication: int) -> _Sample:
    return _Sample(
        seconds=_seconds_of(line.stored, line.row, replication),
        payload=partial(line.booking.payload, line.place),
        entrant=line.row,
        replication=replication,
        values=_values_of(line.stored, line.row, replication),
        method=line.method,
        context=line.context,
        metrics=line.metrics,
        place=(line.booking, line.place),
    )


def _probes(stored: Stored, row: int) -> Iterator[int]:
    """The first replications, which have signatures, if they ran to their end."""
    for replication, status in enumerate(stored.status[row, :PROBES].tolist()):
        place = (row, replication)
        was_given_up = stored.texts[stored.message[place]].startswith(GIVEN_UP)
        is_whole = all(each[place] for each in stored.recorded.values())
        if OK <= status <= ERROR and is_whole and not was_given_up:
            yield replication


def _seconds_of(stored: Stored, row: int, replication: int) -> float:
    return float(np.nan_to_num(stored.seconds[row, replication]))


def _values_of(stored: Stored, row: int, replication: int) -> _Values:
    place = (row, replication)
    status = int(stored.status[place])
    scores = [each[place] for each in stored.values.values()]
    if replication >= PROBES:
        return _Values(status, np.nan, np.nan, scores)
    return _Values(status, stored.datasets[place], stored.fits[place], scores)


def _chosen(samples: list[_Sample]) -> list[_Sample]:
    """The quickest, and the last, which is of another case if there are several."""
    samples = [each for each in samples if each.values.status == OK] or samples
    if len(samples) <= PER_SCENARIO:
        return samples
    quickest = min(samples, key=lambda each: each.seconds)
    is_late = any(each is quickest for each in samples[len(samples) // 2 :])
    return [quickest, samples[0 if is_late else -1]]


def _agree(first: float, second: float) -> bool | None:
    return agree(np.array([first]), np.array([second]))


def _same(first: _Values, second: _Values) -> bool:
    return (
        first.status == second.status
        and _agree(first.dataset, second.dataset) is not False
        and _agree(first.fit, second.fit) is not False
        and np.allclose(first.scores, second.scores, TOLERANCE, 0, equal_nan=True)
    )
