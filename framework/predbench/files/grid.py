"""A table's columns under their names, with where each row came from and what was left out."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..contracts.errors import InputError
from .column import Column

_NAMED = 5  # rows or labels in a note; the others are counted
_EXCERPT = 40  # characters


def some_of(phrases: list[str], count: int | None = None) -> str:
    """The first few phrases, and how many more there are, of `count` or of them all."""
    more = (count or len(phrases)) - _NAMED
    listed = ", ".join(phrases[:_NAMED])
    if more > 0:
        return f"{listed} and {more:,} more"
    return listed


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

    def say(self, sentence: str) -> None:
        """Add to the notes. A column that is taken twice is noted once."""
        if sentence not in self.notes:
            self.notes.append(sentence)

    def note(self, what: str, rows: np.ndarray, excerpt: Callable[[int], str]) -> None:
        """Count and name `rows`, if there are any, as in "Left out as a note: line 9 (Source)"."""
        named = []
        for row in rows[:_NAMED]:
            text = " ".join(excerpt(row).split())[:_EXCERPT]
            named.append(f"{self.lines[row]} ({text})".removesuffix(" ()"))
        if len(rows) == 1:
            self.say(f"{what}: {self.unit} {named[0]}.")
        elif len(rows) > 1:
            self.say(f"{what}: {len(rows):,} rows, at {self.unit}s {some_of(named, len(rows))}.")

    def keep(self, rows: np.ndarray) -> None:
        """Drop all other rows."""
        self.lines = self.lines[rows]
        self.columns = [column.take(rows) for column in self.columns]
