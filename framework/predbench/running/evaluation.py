"""Evaluate methods on one case. This is all that a worker computes, and what `replay` repeats."""

import errno
import json
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..contracts.clock import DRAWING, clock
from ..contracts.errors import Invalid, MethodError, Skip, one_line
from ..contracts.method import Method
from ..contracts.signatures import signature
from ..contracts.statuses import CRASH, ERROR, INVALID, OK, PROBES, SKIPPED
from ..contracts.streams import DATA, Stream
from ..contracts.task import Bounded, Metric, Task
from ..store.rows import Row
from .programs import last_complaint
from .replicate import Replicate

BATCH = 32  # batches never cross a multiple of this, so they do not depend on the schedule
BATCH_BYTES = 1 << 26  # of the inputs that one batch holds
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def status_of(error: BaseException) -> int:
    for kind, status in ((Skip, SKIPPED), (Invalid, INVALID), (SystemExit, CRASH)):
        if isinstance(error, kind):
            return status
    return ERROR


class Evaluator:
    """A case and its entrants: the methods and then, as None, the task's reference line."""

    def __init__(
        self,
        task: Task,
        source: Any,
        metrics: Sequence[Metric],
        entrants: Sequence[Method | None],
        seed: str,
    ) -> None:
        self.task = task
        self.source = source
        self.metrics = metrics
        self.entrants = entrants
        self.forgiving = False  # whether a metric that raises costs only its own value
        self.fixed = task.fixed_datasets(source)
        self.data_stream = Stream(seed, DATA)
        self.streams = [
            Stream(seed, each.label) if each and each.random else None for each in entrants
        ]

    def draw(self, replication: int) -> Replicate:
        clock.begin(DRAWING, replication)
        return Replicate(self.task, partial(self._dataset, replication))

    def _dataset(self, replication: int) -> Any:
        if self.fixed is not None:
            return self.fixed[replication]
        return self.task.draw(self.source, self.data_stream(replication))

    def rng(self, entrant: int, replication: int) -> np.random.Generator | None:
        stream = self.streams[entrant]
        return stream(replication) if stream else None

    def evaluate(self, entrant: int, replication: int, replicate: Replicate) -> Row:
        """One evaluation. Whatever goes wrong is raised."""
        method = self.entrants[entrant]
        clock.begin(entrant, replication)
        if method is None:
            return self._reference(entrant, replication, replicate)
        rng = self.rng(entrant, replication)
        inputs = replicate.lent()
        start = clock.now()
        arguments = self.task.arguments(method, replicate.data, inputs)
        output = method.apply_one(arguments, rng)
        return self._score(entrant, replication, replicate, output, start)

    def _score(
        self, entrant: int, replication: int, replicate: Replicate, output: Any, start: float
    ) -> Row:
        task = self.task
        data = replicate.data
        method = self.entrants[entrant]
        assert method is not None
        output = task.finish(output, data)
        seconds = clock.now() - start
        if not replicate.intact():
            raise RuntimeError("the method changed its inputs")
        fit = task.accept(output, data, method)
        try:
            scores = _numbers([metric.score(fit, data) for metric in self.metrics])
            remark = ""
        except (Exception, SystemExit) as error:
            scores, remark = self._singly(lambda metric: metric.score(fit, data), error)
        replicate.renew_if_changed()
        if replication >= PROBES:
            return Row(entrant, replication, OK, remark, seconds, scores)
        detail = task.detail(fit, data) if replication == 0 else None
        text = json.dumps(detail) if detail else ""
        return Row(entrant, replication, OK, remark, seconds, scores, text, fit=self._sign(fit))

    def _reference(self, entrant: int, replication: int, replicate: Replicate) -> Row:
        reference = partial(self.task.reference, replicate.data)
        try:
            scores = _numbers(reference(self.metrics))
            remark = ""
        except (Exception, SystemExit) as error:
            scores, remark = self._singly(lambda metric: reference([metric])[0], error)
        replicate.renew_if_changed()
        return Row(entrant, replication, OK, remark, scores=scores)

    def _singly(
        self, score: Callable[[Metric], Any], first_error: BaseException
    ) -> tuple[list[float | Bounded], str]:
        """After an error: each metric by itself, and as JSON the errors of those that raise."""
        if not self.forgiving or not _is_metrics_fault(first_error):
            raise first_error
        scores = []
        errors = {}
        for metric in self.metrics:
            try:
                scores += _numbers([score(metric)])
            except (Exception, SystemExit) as error:
                if not _is_metrics_fault(error):
                    raise
                scores.append(math.nan)
                errors[metric.name] = one_line(error)
        if not errors:  # it does not recur, so nothing is known of these values
            raise first_error
        return scores, json.dumps(errors)

    def _sign(self, fit: Any) -> float:
        try:
            return signature([self.task.signature(fit)])
        except Exception:  # a signature only helps to explain a change
            return math.nan

    def run(
        self, replications: Sequence[int], wanted: np.ndarray, batches: bool = True
    ) -> list[Row]:
        """A row for each entrant and replication that `wanted` marks. Failures become rows."""
        self.forgiving = True
        signatures = {}
        batched = [bool(batches and each and each.batched) for each in self.entrants]
        rows: list[Row] = []
        held: dict[int, Replicate] = {}  # data that waits for the batched entrants
        queues: dict[int, list[int]] = {}
        for replication, column in zip(replications, wanted.T.tolist(), strict=True):
            if held and _ends_batch(held, replication):
                rows += self._batches(queues, held)
            entrants = [entrant for entrant, needed in enumerate(column) if needed]
            try:
                replicate = self.draw(replication)
            except (Exception, SystemExit) as error:
                message = f"drawing the data: {one_line(error)}"
                rows += [Row(each, replication, status_of(error), message) for each in entrants]
                continue
            if replication < PROBES:
                signatures[replication] = signature(replicate.inputs)
            for entrant in entrants:
                if batched[entrant] and replication >= PROBES:
                    queues.setdefault(entrant, []).append(replication)
                    held[replication] = replicate
                    continue
                rows.append(_caught(self.evaluate, entrant, replication, replicate))
                if rows[-1].status != OK and not replicate.intact():
                    replicate = self.draw(replication)
                    if replication in held:
                        held[replication] = replicate
        rows += self._batches(queues, held)
        if signatures:
            rows = [x._replace(dataset=signatures.get(x.replication, math.nan)) for x in rows]
        return rows

    def _batches(self, queues: dict[int, list[int]], held: dict[int, Replicate]) -> list[Row]:
        rows = []
        for entrant, replications in queues.items():
            method = self.entrants[entrant]
            assert method is not None
            rngs = [self.rng(entrant, each) for each in replications]
            clock.begin(entrant, replications[0], len(replications))
            start = clock.now()
            try:
                outputs = method.apply_many([held[each].lent() for each in replications], rngs)
            except Exception, SystemExit:  # find the evaluations that are to blame
                rows += [_caught(self.evaluate, entrant, i, held[i]) for i in replications]
                continue
            share = (clock.now() - start) / len(replications)
            for i, output in zip(replications, outputs, strict=True):
                clock.begin(entrant, i, len(replications))
                rows.append(_caught(self._score, entrant, i, held[i], output, clock.now() - share))
        queues.clear()
        held.clear()
        return rows


def _ends_batch(held: dict[int, Replicate], replication: int) -> bool:
    first, replicate = next(iter(held.items()))
    size = sum(each.nbytes for each in replicate.arrays)
    width = BATCH
    while width > 1 and width * size > BATCH_BYTES:
        width //= 2
    return first // width != replication // width


def _caught(evaluate: Callable[..., Row], entrant: int, replication: int, *rest: Any) -> Row:
    try:
        return evaluate(entrant, replication, *rest)
    except BaseException as error:  # workers ignore Ctrl-C, so even that comes from the method
        if isinstance(error, OSError) and error.errno in DISK_FULL:  # so not a result
            raise OSError(error.errno, error.strerror) from None
        return Row(entrant, replication, status_of(error), one_line(error) + last_complaint())


def _is_metrics_fault(error: BaseException) -> bool:
    """Code that a method returned may run inside a metric, and has errors of its own."""
    if isinstance(error, OSError):
        return error.errno not in DISK_FULL
    return not isinstance(error, Invalid | MethodError)


def _numbers(scores: Sequence[Any]) -> list[float | Bounded]:
    return [each if isinstance(each, Bounded) else float(each) for each in scores]
