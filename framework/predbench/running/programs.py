"""Keep what a failing program, such as an R script, said, for the message of its evaluation."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import wraps
from typing import Any

from ..contracts.clock import clock

KEPT_CHARACTERS = 300  # the last ones, where programs put the error
_complaints: dict[int, str] = {}  # by the clock's turn; only the latest is kept


def listen_to_programs() -> None:
    """`check_output` and `check_call` go through these two."""
    subprocess.run = _listening(subprocess.run)
    subprocess.call = _listening(subprocess.call)


def last_complaint() -> str:
    """The end of a message, if a program failed during this evaluation."""
    text = _complaints.get(clock.turn)
    return f" The program said: {text}" if text else ""


def _listening(launch: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(launch)
    def launch_and_listen(*args: Any, **options: Any) -> Any:
        with tempfile.TemporaryFile() as overheard:
            if options.get("stderr") is None and not options.get("capture_output"):
                options["stderr"] = overheard
            outcome: Any = None
            try:
                outcome = launch(*args, **options)
                return outcome
            except subprocess.SubprocessError as error:
                outcome = error
                raise
            finally:
                overheard.seek(0)
                said = overheard.read()
                os.write(2, said)  # where it would have gone
                _note(outcome, said)

    return launch_and_listen


def _note(outcome: object, overheard: bytes) -> None:
    code = outcome if isinstance(outcome, int) else getattr(outcome, "returncode", 1)
    said = getattr(outcome, "stderr", None) or overheard or getattr(outcome, "stdout", None)
    if code and said:
        text = said.decode(errors="replace") if isinstance(said, bytes) else said
        _complaints.clear()
        _complaints[clock.turn] = " ".join(text[-KEPT_CHARACTERS:].split())
