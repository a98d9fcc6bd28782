"""What goes to a worker, and what comes back."""

import math
from concurrent.futures import Future
from typing import NamedTuple, Protocol

import numpy as np

from ..caching.uses import Report
from ..store.rows import Rows

LEAVING_SECONDS = 2  # that a worker gets to remove its temporary files

# Why a worker was lost.
OWN_DOING = "it died or hung"
OUT_OF_MEMORY = "it held too much, or was killed from outside"


class Watch(NamedTuple):
    """The code whose uses count for a version."""

    version: str
    modules: frozenset[str]
    functions: frozenset[str]


class Parcel(NamedTuple):
    pickled: bytes
    watches: list[Watch]


class Payload(NamedTuple):
    """A case and its entrants, pickled apart so that one that fails to load costs only itself."""

    token: str
    seed: str
    case: Parcel  # task, source and metrics
    entrants: list[Parcel]
    metrics: int


class Unit(NamedTuple):
    """A piece of work on one case."""

    replications: np.ndarray
    wanted: np.ndarray  # entrants × replications
    batches: bool = True
    doubt: str = ""  # why an earlier try was lost; if set, the unit gets a new worker


class Done(NamedTuple):
    rows: Rows
    seconds: float


class Fault(NamedTuple):
    entrant: int
    replication: int
    batch: int
    status: int
    message: str
    cause: str = OWN_DOING
    seconds: float = math.nan  # the limit, for a timeout


class Answer(NamedTuple):
    outcome: Done | Fault
    reports: list[Report]  # of what the code was seen to use


class Pool(Protocol):
    """Workers, on this machine or on a cluster."""

    @property
    def size(self) -> int: ...

    def submit(self, payload: Payload, unit: Unit) -> Future[Answer]: ...

    def finished(self, futures: set[Future[Answer]], seconds: float) -> set[Future[Answer]]:
        """Those that are done, after waiting at most that long for one."""

    def close(self) -> None: ...
