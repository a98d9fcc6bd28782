"""The clock behind `seconds` and `--timeout`.

A method is charged for shared work whether or not it was the first to ask for it, and never for
one-off costs such as compilation.
"""

import math
import time
from array import array
from collections.abc import Callable, Iterator, MutableSequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from mmap import mmap
from typing import Any, cast

# What a worker is doing, in memory that its supervisor reads even after a crash.
ENTRANT, REPLICATION, BATCH, SINCE = range(4)
DRAWING = -1  # in place of an entrant: the data is being made


def idle_pulse() -> array[float]:
    return array("d", [DRAWING, 0, 0, math.inf])


def pulse_in(memory: mmap) -> MutableSequence[float]:
    return cast("MutableSequence[float]", memoryview(memory).cast("d"))


class _Clock:
    def __init__(self) -> None:
        self.offset = 0.0
        self.turn = 0
        self.under_way: list[_Work] = []  # shared work, each piece for the one before it
        self.pulse: MutableSequence[float] = idle_pulse()

    def now(self) -> float:
        return time.perf_counter() + self.offset

    def begin(self, entrant: int, replication: int, batch: int = 1) -> None:
        self.turn += 1
        pulse = self.pulse
        pulse[SINCE] = time.monotonic()
        pulse[ENTRANT], pulse[REPLICATION], pulse[BATCH] = entrant, replication, batch


clock = _Clock()


@contextmanager
def untimed() -> Iterator[None]:
    """Leave a one-off cost out of the method's time and of its timeout."""
    reading, since, paused = clock.now(), clock.pulse[SINCE], time.monotonic()
    clock.pulse[SINCE] = math.inf
    try:
        yield
    finally:
        clock.offset = reading - time.perf_counter()
        clock.pulse[SINCE] = since + time.monotonic() - paused


@dataclass(slots=True)
class _Work:
    """One value of a shared property."""

    turn: int  # the last that was charged for it
    value: Any = None
    seconds: float = 0.0  # without its needs
    needs: list[_Work] = field(default_factory=list)

    def charge(self) -> None:
        if self.turn != clock.turn:
            self.turn = clock.turn
            clock.offset += self.seconds
            for each in self.needs:
                each.charge()


class shared_property[T]:
    """A cached property whose cost is charged once to every method that reads it."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute = compute
        self.key = f"_shared_{compute.__name__}"
        self.__doc__ = compute.__doc__

    def __get__(self, owner: object, kind: object = None) -> T:
        work = owner.__dict__.get(self.key)
        if work is not None and not clock.under_way:
            work.charge()
            return work.value
        start = clock.now()
        if work is None:
            work = owner.__dict__[self.key] = self._done_for(owner)
        work.charge()
        if clock.under_way:
            clock.under_way[-1].needs.append(work)
            clock.under_way[-1].seconds -= clock.now() - start
        return work.value

    def _done_for(self, owner: object) -> _Work:
        work = _Work(clock.turn)
        clock.under_way.append(work)
        start = clock.now()
        try:
            work.value = self.compute(owner)
        finally:
            clock.under_way.pop()
        work.seconds += clock.now() - start
        return work
