"""A table's columns under their names, with where each row came from and what was left out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..contracts.errors import InputError
from .column import Column

_ROWS_NAMED = 5  # in a note; the others are counted
_EXCERPT = 40  # characters


@dataclass
class Grid:
    """What each kind of source is read into.

    Attributes:
        source: The file or dataset, as messages name it.
        unit: "line" or "row".
        lines: Each row's number in the source.
        separator: Of a text file.
        index_names: The columns that were a data frame's index.
        hint: What may help if a column is not found.
    """

    source: str
    unit: str
    lines: np.ndarray
    names: list[str] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    separator: str = ""
    index_names: list[str] = field(default_factory=list)
    hint: str = ""

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.source}, {self.unit} {self.lines[row]}: {cause}")

    def note(self, what: str, rows: np.ndarray, excerpt: Callable[[int], str]) -> None:
        """Count and name `rows`, if there are any: "Left out as a note: line 9 (Source: ...)."."""
        if not len(rows):
            return
        named = []
        for row in rows[:_ROWS_NAMED]:
            text = " ".join(excerpt(row).split())[:_EXCERPT]
            named.append(f"{self.lines[row]} ({text})".removesuffix(" ()"))
        places = f"{self.unit} {named[0]}"
        if len(rows) > 1:
            places = f"{len(rows):,} rows, at {self.unit}s {', '.join(named)}"
        if len(rows) > _ROWS_NAMED:
            places += ", ..."
        self.notes.append(f"{what}: {places}".removesuffix(".") + ".")

    def keep(self, rows: np.ndarray) -> None:
        """Drop all other rows."""
        self.lines = self.lines[rows]
        self.columns = [column.take(rows) for column in self.columns]
