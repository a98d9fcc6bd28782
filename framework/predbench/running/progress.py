"""A progress bar on a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import MofNCompleteColumn, Progress

from ..contracts.logs import log

FIRST_LINE_SECONDS = 15
LONGEST_SILENCE = 600  # seconds; until then each wait is twice the last, so that a log stays short


@contextmanager
def progress(total: int) -> Iterator[Callable[[int], None]]:
    if sys.stderr and sys.stderr.isatty():
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
            task = bar.add_task("evaluating", total=total)
            yield lambda count: bar.advance(task, count)
        return
    done = 0
    wait = FIRST_LINE_SECONDS
    due = time.monotonic() + wait

    def advance(count: int) -> None:
        nonlocal done, wait, due
        done += count
        if time.monotonic() > due:
            wait = min(2 * wait, LONGEST_SILENCE)
            due = time.monotonic() + wait
            log.info("%s of %s evaluations done", f"{done:,}", f"{total:,}")

    yield advance
