"""Keep a pool busy until the schedule is empty."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import lru_cache

from ..caching.uses import Report
from ..contracts.errors import InputError, one_line
from ..store.shards import FLUSH_SECONDS, Writer
from .progress import progress
from .schedule import Job, Schedule
from .units import Answer, Pool, Unit

PAYLOADS_KEPT = 4  # work goes through the cases in order, so few are in use at once


def dispatch(
    jobs: list[Job], total: int, pool: Pool, writer: Writer, learn: Callable[[list[Report]], None]
) -> None:
    payload = lru_cache(PAYLOADS_KEPT)(lambda job: job.payload())
    running: dict[Future[Answer], tuple[Job, Unit]] = {}
    with progress(total) as advance:
        schedule = Schedule(jobs, advance)
        while True:
            while len(running) < pool.size and (taken := schedule.take(pool.size)):
                job, unit = taken
                running[pool.submit(payload(job), unit)] = taken
            if not running:
                return
            writer.flush_if_due()
            for future in pool.finished(set(running), FLUSH_SECONDS):
                answer = answer_of(future)
                learn(answer.reports)
                schedule.finish(*running.pop(future), answer.outcome)


def answer_of(future: Future[Answer]) -> Answer:
    try:
        return future.result()
    except InputError, OSError, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # Dask's cancellation is not an Exception
        raise ConnectionError(f"the workers were lost: {one_line(error)}") from error
