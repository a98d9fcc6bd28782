"""A table of cells, and how its columns become numbers or factors."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ..contracts.errors import InputError, suggestion

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "<na>")
MISSING_NUMBER = (".", "-", "--", "–", "?", "none")
_SPACES = " \t\r\n\u00a0\u202f\u2009\u200b\ufeff"
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}


def _number_pattern(point: str, group: str) -> str:
    whole = rf"(?:[1-9]\d{{0,2}}(?:\{group}\d{{3}})+|\d+)"
    return rf"[-+]?(?:{whole}(?:\{point}\d*)?|\{point}\d+)(?:[eE][-+]?\d+)?"


NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def name_key(name: str) -> str:
    """Equal for names that differ only in case, spaces and punctuation, as after R's read.csv."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name)).casefold()


def _level_key(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold().removesuffix(".")


def cleaned(text: str) -> str:
    return text.strip(_SPACES)


@dataclass
class Sheet:
    """A user's table, as `read_table` returns it.

    Attributes:
        source: The file or dataset, as messages name it.
        names: The columns' names.
        lines: For each row, its line in the file, or its row in a workbook or data frame.
        notes: Sentences on all that was left out or read in a special way. Taking columns adds
            to them, so show them last.
    """

    source: str
    frame: pd.DataFrame
    unit: str = "line"
    decimal: str | None = None  # as the user gave it
    separator: str = ""
    levels_as_met: bool = False
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def lines(self) -> np.ndarray:
        return self.frame.index.to_numpy()

    def numbers(self, name: str) -> np.ndarray:
        """The column `name` as floats, with NaN where a value is missing. Text is an error."""
        if (logical := self._logical(self.find(name))) is not None:
            return logical.to_numpy(float, na_value=np.nan)
        found = self._column(self.find(name))
        if isinstance(found, pd.Categorical) and found.categories.dtype.kind in "if":
            return np.asarray(found, float)
        if isinstance(found, pd.Categorical):
            row = int(np.argmax(found.codes >= 0))
            raise self.error(row, f"{name} is '{found[row]}', which is not a number")
        return found

    def labels(self, name: str, exact: bool = True) -> pd.Categorical:
        """The column `name` as categories, whatever it holds. Their labels are text."""
        stored = self.frame.iloc[:, self.find(name)]
        if pd.api.types.is_bool_dtype(stored):
            return pd.Categorical(stored).rename_categories(lambda x: str(x).upper())
        found = pd.Categorical(self._column(self.find(name), as_factor=exact))
        return found.rename_categories(lambda x: f"{x:.17g}" if isinstance(x, float) else str(x))

    def column(self, name: str) -> np.ndarray | pd.arrays.BooleanArray | pd.Categorical:
        """The column `name` as numbers, logical values or labels: whichever it holds."""
        stored = self.frame.iloc[:, self.find(name)]
        if pd.api.types.is_bool_dtype(stored):
            return pd.array(stored, "boolean")
        if (logical := self._logical(self.find(name))) is not None:
            return logical
        found = self._column(self.find(name))
        return found if isinstance(found, np.ndarray) else self.labels(name, exact=False)

    def _logical(self, place: int) -> pd.arrays.BooleanArray | None:
        text = self._text(place)
        missing = self.missing(place)
        if text is None or not text[~missing].str.lower().isin(["true", "false"]).all():
            return None
        return pd.arrays.BooleanArray(_equal(text.str.lower(), "true"), missing)

    def name_of(self, name: str) -> str:
        """The table's own spelling of `name`."""
        return self.names[self.find(name)]

    def complete_rows(self, columns: Mapping[str, np.ndarray | pd.Categorical]) -> np.ndarray:
        """A mask of the rows with a value in each of `columns`. The others go into `notes`.

        Args:
            columns: By name, what `numbers` or `labels` returned.
        """
        kept = np.ones(len(self), bool)
        for name, values in columns.items():
            missing = pd.isna(values)
            kept &= ~missing
            if missing.any():
                self.notes.append(f"Rows left out for a missing {name}: {missing.sum():,}.")
        if not kept.any():
            raise InputError(f"{self.source}: every row lacks one of {', '.join(columns)}")
        return kept

    def error(self, row: int, cause: str) -> InputError:
        """An error to raise, which names the file and the line of `row`, counted from 0."""
        return InputError(f"{self.source}, {self.unit} {self.frame.index[row]}: {cause}")

    @cached_property
    def names(self) -> list[str]:
        return [str(name) for name in self.frame.columns]

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            places.setdefault(name_key(name), []).append(place)
        return places

    def find(self, name: str) -> int:
        places = self._places.get(name_key(name), [])
        places = [each for each in places if self.names[each] == name] or places
        if not places:
            known = filter(None, self.names)
            raise InputError(
                f"{self.source}: there is no column '{name}'; {suggestion(name, known)}"
            )
        if len(places) > 1:
            both = " and ".join(str(place + 1) for place in places)
            raise InputError(f"{self.source}: columns {both} could each be '{name}'; rename one")
        return places[0]

    def others(self, used: Iterable[str]) -> list[str]:
        """The columns that `.` stands for: not the response's, nor empty ones or row numbers."""
        taken, names = {self.find(name) for name in used}, []
        for place, name in enumerate(self.names):
            if place in taken or self.missing(place).all() or (not place and self._numbers_rows()):
                continue
            if not name:
                raise InputError(f"{self.source}: column {place + 1} has values but no name")
            names.append(name)
        return names

    def _numbers_rows(self) -> bool:
        """Whether the first column is R's or pandas' row numbers, perhaps renamed since."""
        if self.names[0] in ("", "rownames", "Unnamed: 0"):
            return True
        first = pd.to_numeric(self.frame.iloc[:, 0], errors="coerce").to_numpy(float)
        counts = first[0] in (0, 1) and bool(np.all(np.diff(first) == 1))
        return counts and self.unit == "line" and self.names[0] in ("X", "...1", "index", "#")

    def _text(self, place: int) -> pd.Series | None:
        """A column of text with its cells trimmed; None for a typed column."""
        column = self.frame.iloc[:, place]
        if not (pd.api.types.is_object_dtype(column) or isinstance(column.dtype, pd.StringDtype)):
            return None
        return column.astype("string[pyarrow]").fillna("").str.strip(_SPACES)

    def missing(self, place: int) -> np.ndarray:
        text = self._text(place)
        absent = (
            self.frame.iloc[:, place].isna() if text is None else text.str.lower().isin(MISSING)
        )
        return absent.to_numpy(bool)

    def _column(self, place: int, as_factor: bool = False) -> np.ndarray | pd.Categorical:
        """Floats with NaN for what is missing, or a factor."""
        text, column = self._text(place), self.frame.iloc[:, place]
        if text is None:
            if isinstance(column.dtype, pd.CategoricalDtype):
                return pd.Categorical(column)
            if not pd.api.types.is_numeric_dtype(column) or pd.api.types.is_complex_dtype(column):
                if as_factor:
                    return pd.Categorical(column)
                raise InputError(
                    f"{self.source}: {self.names[place]} holds {column.dtype}, not numbers"
                )
            return column.to_numpy(float, na_value=np.nan)
        text = text.mask(self.missing(place))
        numbers = self._numbers(place, text, as_factor)
        return self._factor(place, text, as_factor) if numbers is None else numbers

    def _numbers(self, place: int, text: pd.Series, as_factor: bool) -> np.ndarray | None:
        name, cells = self.names[place], _bare(text.mask(text.str.lower().isin(MISSING_NUMBER)))
        present = cells.notna().to_numpy(bool)
        fits = {point: _matches(cells, pattern) for point, pattern in NUMBER.items()}
        point = self.decimal or max(fits, key=lambda each: fits[each].sum())
        if not fits[point][present].all():
            numeric = _matches(cells, r"[-+]?[.,]?\d.*")
            if as_factor or (2 * numeric.sum() <= present.sum() and cells[numeric].nunique() <= 2):
                return None
            row = int(np.argmax(present & ~fits[point]))
            advice = (
                ""
                if 2 * fits[point].sum() > present.sum()
                else f"; for categories, write factor({name})"
            )
            raise self.error(row, f"{name} is '{text.iloc[row]}', which is not a number{advice}")
        marked = _matches(cells, r".*[.,].*")
        if not self.decimal and marked.any() and all(each[present].all() for each in fits.values()):
            row = int(marked.argmax())
            plain = "." in cells.iloc[row] and self.separator != ";"
            if not (point := self._decimal_elsewhere or "." * plain):
                cause = f"{name} is '{text.iloc[row]}', which may hold decimals or thousands"
                raise self.error(row, f"{cause}; set the decimal mark with --decimal . or ,")
        digits = cells.str.replace("," if point == "." else ".", "", regex=False)
        digits = digits.str.replace(",", ".", regex=False).astype("float64[pyarrow]")
        return digits.to_numpy(float, na_value=np.nan) / np.where(_matches(text, ".*%"), 100, 1)

    @cached_property
    def _decimal_elsewhere(self) -> str:
        """The decimal mark, if some column can be read in one way only and none in the other."""
        marks = set()
        for place in range(len(self.names)):
            if (text := self._text(place)) is not None:
                cells = _bare(text[~self.missing(place)])
                fitting = [point for point in NUMBER if _matches(cells, NUMBER[point]).all()]
                marks.update(fitting if len(fitting) == 1 else [])
        return marks.pop() if len(marks) == 1 else ""

    def _factor(self, place: int, text: pd.Series, as_factor: bool) -> pd.Categorical:
        """Words that differ only in case or spacing are one level. Short codes may not be."""
        name = self.names[place]
        spellings: dict[str, str] = {}
        merged = {}
        for spelling in text.value_counts().index:  # the most common spelling first
            key = spelling if as_factor and len(spelling) <= 2 else _level_key(spelling)
            first = merged[spelling] = spellings.setdefault(key, spelling)
            if first != spelling and len(key) <= 2:
                cause = f"{name} has both '{first}' and '{spelling}'"
                cause += f"; if they differ, write factor({name})"
                raise self.error(int(_equal(text, spelling).argmax()), cause)
            if first != spelling:
                self.notes.append(f"In {name}, '{spelling}' is read as '{first}'.")
        met = list(dict.fromkeys(merged[each] for each in text.dropna().unique()))
        return pd.Categorical(
            text.map(merged), met if self.levels_as_met else sorted(met, key=str.casefold)
        )


def _matches(cells: pd.Series, pattern: str) -> np.ndarray:
    return cells.str.fullmatch(pattern).fillna(False).to_numpy(bool)


def _equal(cells: pd.Series, text: str) -> np.ndarray:
    return (cells == text).fillna(False).to_numpy(bool)


def _bare(cells: pd.Series) -> pd.Series:
    """Numbers without what spreadsheets dress them in: currency, grouping spaces, brackets."""
    if not cells.str.contains(r"[^-0-9.,]").any():
        return cells
    cells = cells.str.translate(_FULL_WIDTH)
    for pattern, replacement in (
        ("^'|[$€£¥][ \u00a0]?|[ \u00a0]?[$€£¥%]$", ""),
        ("[−–]", "-"),
        (r"^\((.*)\)$", r"-\1"),
        *[("(\\d)[ \u00a0\u202f\u2009'’](\\d{3})", r"\1\2")] * 2,
    ):
        cells = cells.str.replace(pattern, replacement, regex=True)
    return cells
