"""Keep a pool busy until the schedule is empty."""

from functools import lru_cache
from typing import Any

from ..contracts.errors import InputError, one_line
from ..store.shards import Writer
from .progress import progress
from .schedule import Job, Schedule
from .worker import Unit


def dispatch(jobs: list[Job], total: int, pool: Any, writer: Writer) -> None:
    payload = lru_cache(maxsize=4)(lambda job: job.payload())
    running: dict[Any, tuple[Job, Unit]] = {}
    with progress(total) as advance:
        schedule = Schedule(jobs, advance)
        while True:
            while len(running) < pool.size and (taken := schedule.take(pool.size)):
                job, unit = taken
                running[pool.submit(payload(job), unit)] = taken
            if not running:
                return
            writer.flush_if_due()
            for future in pool.finished(set(running), 0.5):
                try:
                    outcome = future.result()
                except (InputError, OSError):
                    raise
                except BaseException as error:  # Dask's cancellation is not an Exception
                    if isinstance(error, KeyboardInterrupt):
                        raise
                    raise ConnectionError(f"the workers were lost: {one_line(error)}") from error
                schedule.finish(*running.pop(future), outcome)
