"""Values and standard errors from a user's table, with errors that name the line."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
from numpy import ndarray

from predbench import InputError

from ..prediction.observed import BadValue

if TYPE_CHECKING:
    from predbench import Sheet


def standard_errors(sheet: Sheet, given: str | float) -> ndarray:
    """A column of positive numbers, with NaN where one is missing; or one number for all rows."""
    number = _as_number(given)
    if number is not None and given not in sheet.names:
        if not 0 < number < math.inf:
            raise InputError(f"a standard error must be a positive number, got {given}")
        return np.full(len(sheet), number)
    values = sheet.numbers(str(given))
    if len(bad := np.flatnonzero(values <= 0)):
        cause = f"{given} is {values[bad[0]]:g}, but a standard error must be positive"
        raise sheet.error(bad[0], cause)
    return values


def _as_number(given: str | float) -> float | None:
    try:
        return float(given)
    except ValueError:
        return None


@contextmanager
def by_line(sheet: Sheet, rows: ndarray, names: Mapping[str, object]) -> Iterator[None]:
    """Say where in the table a bad value lies.

    Args:
        sheet: The table.
        rows: The table's row for each entry of the vectors.
        names: The column behind each argument.
    """
    try:
        yield
    except BadValue as error:
        cause = f"{names[error.name]}: {error.cause}"
        if error.place is None:
            raise InputError(f"{sheet.source}: {cause}") from None
        raise sheet.error(rows[error.place], cause) from None
