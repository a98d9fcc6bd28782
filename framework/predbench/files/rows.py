"""From all the rows of a text file or a workbook to the data: no title, empty row or note."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from ..contracts.errors import InputError
from .grid import Grid
from .names import name_key
from .numerals import among, is_number, matching
from .written import WrittenColumn


@dataclass
class Rows:
    """Rows of one cell or more, with all their cells end to end in `flat`."""

    flat: WrittenColumn
    widths: np.ndarray

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.cumsum(self.widths) - self.widths

    @cached_property
    def filled(self) -> np.ndarray:
        """For each row, how many of its cells are not empty."""
        return self.totals(pc.binary_length(self.flat.cells).to_numpy() > 0)

    def totals(self, counts: np.ndarray) -> np.ndarray:
        """For each row, the sum of a count that is given for each cell."""
        return np.add.reduceat(counts, self._starts, dtype=int)

    def cells(self, row: int) -> list[str]:
        """Up to the last that is not empty."""
        cells: list[str] = self.flat.cells.slice(self._starts[row], self.widths[row]).to_pylist()
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def text(self, row: int) -> str:
        return " ".join(self.cells(row))

    def column(self, place: int, rows: np.ndarray) -> WrittenColumn:
        """A row that is too short for `place` has an empty cell there."""
        reaches = self.widths[rows] > place
        column = self.flat.take(self._starts[rows] + place * reaches)
        if reaches.all():
            return column
        stored = np.where(reaches, column.stored, np.nan)
        return WrittenColumn(pc.if_else(reaches, column.cells, ""), stored)


def data_rows(grid: Grid, rows: Rows, header: int, wanted: Sequence[str]) -> np.ndarray:
    """The places of the rows of data under the `header`. The others go into the grid's notes."""
    places = np.flatnonzero(rows.filled)
    body = places[places > header]
    if not len(body):
        raise InputError(f"{grid.source}: there are no rows of data under a header")
    grid.note("Left out above the header", places[places < header], rows.text)
    names = rows.cells(header)
    ragged = rows.widths != np.bincount(rows.widths[body]).argmax()

    repeats = _repeats(rows, body, names)
    grid.note("Left out as a repeat of the header", body[repeats], rows.text)
    body = body[~repeats]

    is_note = matching(rows.column(0, body).cells, r"^#\D")
    is_note &= ragged[body] | (rows.filled[body] == 1)
    for place in reversed(range(len(body))):
        row = body[place]
        if not is_note[place] and not _closing_note(rows.cells(row), names, wanted, ragged[row]):
            break
        is_note[place] = True
    grid.note("Left out as a note", body[is_note], rows.text)
    body = body[~is_note]
    if not len(body):
        raise InputError(f"{grid.source}: there are no rows of data under a header")

    empty = body[0] + np.flatnonzero(rows.filled[body[0] : body[-1]] == 0)
    grid.note("Left out as empty", empty, rows.text)
    return body


def fill(grid: Grid, rows: Rows, body: np.ndarray, names: list[str]) -> Grid:
    """Give the grid its columns, from the rows in `body`."""
    width = max(len(names), int(rows.widths[body].max()))
    grid.names = names + [""] * (width - len(names))
    grid.columns = [rows.column(place, body) for place in range(width)]
    grid.lines = grid.lines[body]
    return grid


def _repeats(rows: Rows, body: np.ndarray, names: list[str]) -> np.ndarray:
    if not names:
        return np.zeros(len(body), bool)
    repeats = among(rows.column(len(names) - 1, body).cells, (names[-1],))
    repeats[repeats] = [rows.cells(row) == names for row in body[repeats]]
    return repeats


def _closing_note(cells: list[str], names: list[str], wanted: Sequence[str], ragged: bool) -> bool:
    """Whether a row at the end has no number, and could not be a row of data."""
    words = [cell for cell in cells if cell]
    columns = sum(map(bool, names))
    if any(map(is_number, words)):
        return False
    if columns == 1:
        return bool(re.search(r": |^`", words[0]))
    if ragged or len(words) == 1:
        return True
    given = {name_key(name) for name, cell in zip(names, cells, strict=False) if cell}
    return 2 * len(words) <= columns and not given.issuperset(map(name_key, wanted))
