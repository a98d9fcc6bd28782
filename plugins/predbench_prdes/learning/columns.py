"""Values and standard errors from a user's table, with errors that name the line."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np
from numpy import ndarray

from predbench import InputError
lazy from predbench import Sheet

from ..prediction.observed import BadValue


def column_names(errors: Iterable[str | float]) -> list[str]:
    """Of standard errors as users give them, those that name a column and are not one number."""
    return [str(each) for each in errors if _as_number(each) is None]


def _as_number(given: str | float) -> float | None:
    try:
        return float(given)
    except ValueError:
        return None


class Columns:
    """Takes columns from a table, and then knows the rows that are complete in all of them."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self._taken: dict[str, ndarray] = {}

    def values(self, name: str) -> ndarray:
        self._taken[name] = self.sheet.numbers(name)
        return self._taken[name]

    def standard_errors(self, given: str | float) -> ndarray:
        """A column of positive numbers, or one number for all rows."""
        number = _as_number(given)
        if number is not None and given in self.sheet.names:
            note = f"The standard errors are the column {given}. For that number, write {number:+}."
            if note not in self.sheet.notes:
                self.sheet.notes.append(note)
        elif number is not None:
            if not 0 < number < math.inf:
                raise InputError(f"a standard error must be a positive number, got {given}")
            return np.full(len(self.sheet), number)
        values = self.values(str(given))
        if len(bad := np.flatnonzero(values <= 0)):
            cause = f"{given} is {values[bad[0]]:g}, but a standard error must be positive"
            raise self.sheet.error(bad[0], cause)
        return values

    def groups(self, name: str) -> ndarray:
        """A number for each row's category."""
        codes = self.sheet.labels(name, exact=False).codes
        self._taken.setdefault(name, np.where(codes < 0, np.nan, codes))
        return codes

    def complete_rows(self) -> ndarray:
        return np.flatnonzero(self.sheet.complete_rows(self._taken))

    @contextmanager
    def by_line(self, rows: ndarray, names: Mapping[str, object]) -> Iterator[None]:
        """Say where in the table a bad value lies.

        Args:
            rows: The table's row for each entry of the vectors.
            names: The column behind each argument.
        """
        try:
            with np.errstate(over="ignore"):
                yield
        except BadValue as error:
            cause = f"{names[error.name]}: {error.cause}"
            if error.place is None:
                raise InputError(f"{self.sheet.source}: {cause}") from None
            raise self.sheet.error(rows[error.place], cause) from None
