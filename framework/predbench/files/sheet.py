"""A user's table, from which columns are taken by name."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd

from ..contracts.errors import InputError, suggestion
from .column import BadCell, Column, Kind, counts_rows
from .grid import Grid, some_of
from .marks import DecimalMarks
from .names import name_key
from .written import WrittenColumn

_ROW_NAMES = ("", "rownames", "Unnamed: 0")  # what R and pandas put above them
_RENAMED_ROW_NUMBERS = ("X", "...1", "index", "#")  # after a second trip through either


class Sheet:
    """A user's table, as `read_table` returns it.

    Attributes:
        source: The file or dataset, as messages name it.
        names: The columns' names.
        lines: For each row, its line in the file, or its row in a workbook or data frame.
        notes: Sentences on all that was left out or read in a special way. Taking columns adds
            to them, so show them last.
        levels_as_met: Whether categories are in the order of the rows, as for an R dataset,
            which comes without R's order of levels.
    """

    def __init__(
        self, grid: Grid, quantities: Sequence[str], decimal: str | None, levels_as_met: bool
    ) -> None:
        self.source = grid.source
        self.names = grid.names
        self.lines = grid.lines
        self.notes = grid.notes
        self.levels_as_met = levels_as_met
        self._grid = grid
        self._decimal = decimal
        self._places: dict[str, list[int]] = {}
        for place, name in enumerate(grid.names):
            self._places.setdefault(name_key(name), []).append(place)
        self.expect_numbers(quantities)

    def __len__(self) -> int:
        return len(self.lines)

    def expect_numbers(self, names: Iterable[str]) -> None:
        """Say which columns may be used as numbers, if not all that `read_table` was given.

        Args:
            names: Only these columns are evidence of each other's decimal mark.
        """
        self._marks = DecimalMarks(map(self._column, list(names)), self._grid.separator == ",")

    def numbers(self, name: str) -> np.ndarray:
        """A column as floats, with NaN where a value is missing. TRUE is 1, and text is an error.

        Args:
            name: The column's name. Case, spaces and punctuation may differ.
        """
        column = self._column(name)
        with self._reading(name):
            return column.numbers(self._decimal or self._marks.of(column))

    def labels(self, name: str, exact: bool = True) -> pd.Categorical:
        """A column as categories, whatever it holds. Their labels are text.

        Args:
            name: The column's name.
            exact: If false, "South" and "south" in a text file or a workbook are one category.
        """
        with self._reading(name):
            labels, merged = self._column(name).labels(exact)
        if merged:
            changes = [f"'{spelling}' is read as '{usual}'" for spelling, usual in merged.items()]
            self._grid.say(f"In {name}, {some_of(changes)}.")
        if self.levels_as_met and self._column(name).kind is Kind.LABEL:
            return labels.set_categories(list(labels.dropna().unique()))
        return labels

    def column(self, name: str) -> np.ndarray | pd.arrays.BooleanArray | pd.Categorical:
        """A column as numbers, logical values or categories: whichever it clearly holds.

        Args:
            name: The column's name.
        """
        column = self._column(name)
        if column.kind is Kind.LABEL:
            return self.labels(name, exact=False)
        if column.kind is Kind.NUMBER:
            return self.numbers(name)
        if column.kind is Kind.LOGICAL:
            return pd.arrays.BooleanArray(self.numbers(name) == 1, ~column.filled)
        try:
            self.numbers(name)
        except InputError as error:
            if 2 * np.isfinite(
                column.rough_numbers(column.numerals.likeliest_marks[0])
            ).sum() > len(self):
                raise
            raise InputError(f"{error}; for categories, write factor({name})") from None
        raise InputError(
            f"{self.source}: {name} holds numbers as text; for categories, write factor({name}),"
            f" and for numbers, convert it or write I(1 * {name})"
        )

    def filled(self, name: str) -> np.ndarray:
        """A mask of the rows that have anything in a column, which is not otherwise read.

        Args:
            name: The column's name.
        """
        return self._column(name).filled

    def complete_rows(
        self, columns: Mapping[str, np.ndarray | pd.api.extensions.ExtensionArray]
    ) -> np.ndarray:
        """A mask of the rows with a value in each of `columns`. The others go into `notes`.

        Args:
            columns: By name, what `numbers`, `labels` or `column` returned.
        """
        kept = np.ones(len(self), bool)
        for name, values in columns.items():
            missing = pd.isna(values)
            if missing.all():
                raise InputError(f"{self.source}: every row lacks a value of {name}")
            kept &= ~missing
            cell = self._column(name).cell
            self._grid.note(f"Left out for a missing {name}", np.flatnonzero(missing), cell)
        if not kept.any():
            raise InputError(f"{self.source}: every row lacks one of {', '.join(columns)}")
        return kept

    def error(self, row: int, cause: str) -> InputError:
        """An error to raise, which names the source and a line.

        Args:
            row: The place of a row among those of the sheet, counted from 0.
            cause: What is wrong with it.
        """
        return self._grid.error(row, cause)

    def name_of(self, name: str) -> str:
        """The table's own spelling of a column's name.

        Args:
            name: As the user gave it.
        """
        return self.names[self._place(name)]

    def others(self, used: Iterable[str]) -> list[str]:
        """The names of the other columns of data. Row names and empty columns go into `notes`.

        Args:
            used: The names to leave out.
        """
        taken = set(map(self._place, used))
        columns = self._grid.columns
        first = next((place for place, each in enumerate(columns) if each.filled.any()), None)
        names = []
        for place, name in enumerate(self.names):
            if place in taken:
                continue
            if not columns[place].filled.any():
                if name:
                    self._grid.say(f"The column {name} is left out as empty.")
            elif name in self._grid.index_names or (place == first and self._names_rows(place)):
                self._grid.say(f"The column {name or place + 1} is left out as row names.")
            elif name:
                names.append(name)
            else:
                raise InputError(f"{self.source}: column {place + 1} has values but no name")
        return names

    def _names_rows(self, place: int) -> bool:
        column = self._grid.columns[place]
        if self.names[place] in _RENAMED_ROW_NUMBERS and isinstance(column, WrittenColumn):
            return counts_rows(column)
        return self.names[place] in _ROW_NAMES

    def _place(self, name: str) -> int:
        places = self._places.get(name_key(name), [])
        if exact := [place for place in places if self.names[place] == name]:
            places = exact
        elif not name_key(name):
            places = []
        if not places:
            hints = filter(None, [suggestion(name, filter(None, self.names)), self._grid.hint])
            raise InputError(f"{self.source}: there is no column '{name}'; {'; '.join(hints)}")
        if len(places) > 1:
            both = " and ".join(str(place + 1) for place in places)
            raise InputError(f"{self.source}: columns {both} could each be '{name}'; rename one")
        return places[0]

    def _column(self, name: str) -> Column:
        return self._grid.columns[self._place(name)]

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        """Turn a column's complaint about a cell into an error that says where it is."""
        try:
            yield
        except BadCell as bad:
            cause = f"{name} is '{self._column(name).cell(bad.row)}', {bad.cause}"
            if bad.factor_settles:
                cause += f"; if they differ, write factor({name})"
            raise self.error(bad.row, cause) from None
