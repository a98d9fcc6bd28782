"""Which decimal mark a column has. Only evidence that leaves one reading settles it."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from .column import BadCell, Column, refuse_first
from .numerals import Numerals, matching

_ASK = "which may hold decimals or thousands; set the decimal mark with --decimal . or ,"
_OUT_OF_SCALE = 10  # times the largest of the other cells


class DecimalMarks:
    """The evidence that a table gives.

    Args:
        quantities: The columns that are used as numbers. No other column is evidence, since
            "1,2" or "1.10" may be a list or a version there.
        commas_separate: Whether commas separate the file's cells.
    """

    def __init__(self, quantities: Iterable[Column], commas_separate: bool) -> None:
        self._quantities = quantities
        self._commas_separate = commas_separate

    def of(self, column: Column) -> str:
        """The column's decimal mark. Raises `BadCell` if it could be either."""
        numerals = column.numerals
        marks = numerals.likeliest_marks
        if not numerals.two_readings.any():
            return marks[0]
        if len(marks) == 1:
            _refuse_stray_mark(numerals, marks[0])
            return marks[0]
        evidence = set(self._shown_by_quantities)
        if self._commas_separate and _plain_points(numerals):
            evidence.add(".")
        if len(evidence) != 1:
            raise BadCell(int(numerals.two_readings.argmax()), _ASK)
        return evidence.pop()

    @cached_property
    def _shown_by_quantities(self) -> set[str]:
        shown = set()
        for column in self._quantities:
            mark, *alternatives = column.numerals.likeliest_marks
            if not alternatives and not np.isnan(column.rough_numbers(mark)[column.filled]).any():
                shown.add(mark)
        return shown


def _plain_points(numerals: Numerals) -> bool:
    """Whether the doubtful cells have points, and are not dwarfed as 1.263 is beside 708."""
    values = np.abs(numerals.values("."))
    doubtful = numerals.two_readings
    if (values[doubtful] > np.abs(numerals.values(",")[doubtful])).any():
        return False
    whole = values[~doubtful & ~np.isnan(values)]
    return not len(whole) or np.median(whole) <= _OUT_OF_SCALE * np.median(values[doubtful])


def _refuse_stray_mark(numerals: Numerals, mark: str) -> None:
    """Among 0.512 and 2.75, the cell 1,234 is more likely a slip than a thousand."""
    values = np.abs(numerals.values(mark))
    doubtful = numerals.two_readings
    largest = np.nanmax(values[~doubtful])
    grouped = doubtful.copy()
    grouped[doubtful] = matching(numerals.bare.filter(doubtful), f"^[^{mark}]*$")
    if grouped.any() and values[grouped].min() > _OUT_OF_SCALE * largest:
        refuse_first(grouped, _ASK)
