"""A column of cells that people wrote, in a text file or a workbook. Its type must be inferred."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .column import BadCell, Kind, refuse_first
from .labels import categorical, label_of, same_word, spelling_key
from .numerals import SPACES, Numerals, among, matching

_MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "<NA>")
# These could be labels, so they are missing values only among numbers.
_MISSING_NUMBER = (
    *(".", "-", "--", "–", "—", "?"),
    *("na", "Na", "N/a", "NAN", "Nan", "null", "Null", "none", "None", "NONE"),
)
_TRUE = ("TRUE", "True", "true")
_FALSE = ("FALSE", "False", "false")
_SPREADSHEET_ERROR = r"^#[\p{Lu}¡¿][\p{Lu}/0_]+[!?]$"
_NUMBERS_AMONG_LABELS = 2  # a dose may be "0", "low" or "high"; more numbers than this are a slip


class WrittenColumn:
    """Cells of text, without spaces around them.

    Args:
        cells: The text.
        stored: The values of the cells that a workbook stores as numbers, and NaN for the others.
    """

    def __init__(self, cells: pa.Array, stored: np.ndarray | None = None) -> None:
        self.cells = cells
        if stored is None:
            stored = np.broadcast_to(np.nan, len(cells))
        self.stored = stored

    @classmethod
    def of_values(cls, values: Sequence[object]) -> WrittenColumn:
        """From cells of mixed types, in which each number stays the number that it is."""
        stored = np.full(len(values), np.nan)
        for place, value in enumerate(values):
            if isinstance(value, int | float | np.number) and not isinstance(value, bool):
                stored[place] = value
        cells = pa.array(map(label_of, values), pa.large_string(), size=len(values))
        return cls(pc.utf8_trim(cells, SPACES), stored)

    def take(self, rows: np.ndarray) -> WrittenColumn:
        return WrittenColumn(self.cells.take(rows), self.stored[rows])

    def cell(self, row: int) -> str:
        return str(self.cells[row].as_py())

    @cached_property
    def numerals(self) -> Numerals:
        """Of the cells that are text: a stored number says nothing about the decimal mark."""
        is_stored = ~np.isnan(self.stored)
        if is_stored.any():
            return Numerals(pc.if_else(is_stored, "", self.cells))
        return Numerals(self.cells)

    @cached_property
    def filled(self) -> np.ndarray:
        """A mask of the cells that hold more than a sign for a missing number."""
        return ~among(self.cells, _MISSING + _MISSING_NUMBER)

    @cached_property
    def kind(self) -> Kind:
        if self.filled.any() and among(self.cells, _TRUE + _FALSE)[self.filled].all():
            return Kind.LOGICAL
        if not self._misfits(self.numerals.likeliest_marks[0]).any():
            return Kind.NUMBER
        numeric = self.numerals.begin_like_numbers() | ~np.isnan(self.stored)
        mostly_numeric = 2 * numeric.sum() > self.filled.sum()
        if mostly_numeric or len(self.cells.filter(numeric).unique()) > _NUMBERS_AMONG_LABELS:
            return Kind.UNCLEAR
        return Kind.LABEL

    def rough_numbers(self, mark: str) -> np.ndarray:
        return np.where(np.isnan(self.stored), self.numerals.values(mark), self.stored)

    def numbers(self, mark: str) -> np.ndarray:
        if self.kind is Kind.LOGICAL:
            return np.where(self.filled, among(self.cells, _TRUE), np.nan)
        misfits = self._misfits(mark)
        if misfits.any():
            self._refuse_errors()
        refuse_first(misfits, "which is not a number")
        values = self.rough_numbers(mark)
        if self.numerals.dressed.any():
            self._refuse_mixed_units(values)
        return values

    def labels(self, exact: bool) -> tuple[pd.Categorical, dict[str, str]]:
        self._refuse_errors()
        encoded = self.cells.dictionary_encode()
        codes = encoded.indices.to_numpy()
        missing = set(_MISSING)
        if self.kind in (Kind.NUMBER, Kind.LOGICAL) and self.filled.any():
            missing.update(_MISSING_NUMBER)
        spellings = [unicodedata.normalize("NFC", each) for each in encoded.dictionary.to_pylist()]
        merged: dict[str, str] = {}
        if not exact:
            merged = _merged(spellings, codes, missing)
        labels = [None if each in missing else merged.get(each, each) for each in spellings]
        return categorical(codes, labels, sort=True), merged

    def _misfits(self, mark: str) -> np.ndarray:
        return self.filled & np.isnan(self.stored) & ~self.numerals.fits[mark]

    def _refuse_errors(self) -> None:
        refuse_first(matching(self.cells, _SPREADSHEET_ERROR), "a spreadsheet's error")

    def _refuse_mixed_units(self, values: np.ndarray) -> None:
        nonzero = np.abs(values) > 0
        percent = self.numerals.percent & nonzero
        plain = ~self.numerals.percent & nonzero
        if percent.any() and plain.any():
            odd_ones = min(percent, plain, key=np.sum)
            refuse_first(odd_ones, "and the column mixes percentages with plain numbers")
        signs = pc.extract_regex(self.cells, r"(?P<sign>\p{Sc})").flatten()[0]
        currencies = signs.drop_null().unique()
        if len(currencies) > 1:
            second = pc.index(signs, currencies[1]).as_py()
            raise BadCell(second, "and the column mixes currencies")
        in_brackets = matching(self.cells, r"\(")
        if in_brackets[nonzero].all():
            refuse_first(in_brackets, "and brackets around every number may not mean minus")


def _merged(spellings: list[str], codes: np.ndarray, missing: set[str]) -> dict[str, str]:
    """For each rarer way to type a word, the commonest. Codes that differ in case are an error."""
    commonest: dict[str, str] = {}
    merged = {}
    for code in np.argsort(-np.bincount(codes), kind="stable"):
        spelling = spellings[code]
        if spelling in missing:
            continue
        usual = commonest.setdefault(spelling_key(spelling), spelling)
        if usual == spelling:
            continue
        if not same_word(usual, spelling):
            row = int(np.argmax(codes == code))
            raise BadCell(row, f"and elsewhere '{usual}'", factor_settles=True)
        merged[spelling] = usual
    return merged
