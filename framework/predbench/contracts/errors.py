"""The errors that users and plugins meet."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
lazy import difflib


class InputError(ValueError):
    """Bad input. The message names the place and the cause; the command line exits with 2."""


class Invalid(ValueError):
    """A method returned something that its task cannot score."""


class MethodError(Exception):
    """A function that a method returned has raised, when a metric called it.

    A task raises this in its place, so that the method is blamed and not the metric.
    """


class Skip(Exception):
    """Raised by a method that declines a case, or by a process that lacks an optional package."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of any input error raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or all of them."""
    names = {each.casefold(): each for each in sorted(known)}
    if near := difflib.get_close_matches(name.casefold(), names, n=1):
        return f"did you mean '{names[near[0]]}'?"
    shown = list(names.values())
    return "known: " + (", ".join(shown[:30]) or "none") + (", ..." if len(shown) > 30 else "")


def one_line(error: BaseException) -> str:
    """An exception as short text, which always survives the trip from a worker."""
    try:
        text = " ".join(str(error).split())
    except Exception:
        text = ""
    if not isinstance(error, Invalid | Skip | InputError | MethodError):
        text = f"{type(error).__name__}: {text}".removesuffix(": ")
    return text[:500].encode(errors="replace").decode()
