"""Numbers as people write them: with either decimal mark, grouped thousands, currency or %."""

import re
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

SPACES = " \t\r\n\u00a0\u202f\u2009\u200b\u3000\ufeff"
MARKS = (".", ",")
_OTHER_MARK = {".": ",", ",": "."}
_CURRENCY = "[$€£¥₹₩₽]"
_GROUPING_SPACE = "[ '’]"
_UNDRESSING = (
    ("^'", ""),  # a spreadsheet's way to keep a number as text
    ("[−–]", "-"),
    (rf"^([-+(]?){_CURRENCY} ?", r"\1"),
    (rf" ?(?:{_CURRENCY}|%)(\)?)$", r"\1"),
    (r"^\((.*)\)$", r"-\1"),  # an accountant's minus
)


def _number_pattern(mark: str) -> str:
    grouped = (
        rf"[1-9]\d{{0,2}}(?:\{_OTHER_MARK[mark]}\d{{3}})+",
        rf"[1-9]\d{{0,2}}(?:{_GROUPING_SPACE}\d{{3}})+",
    )
    whole = rf"(?:\d+|{'|'.join(grouped)})"
    return rf"^[-+]?(?:{whole}(?:\{mark}\d*)?|\{mark}\d+)(?:[eE][-+]?\d+)?$"


_NUMBER = {mark: _number_pattern(mark) for mark in MARKS}
_EITHER_NUMBER = re.compile("|".join(_NUMBER.values()))


def is_number(cell: str) -> bool:
    """Whether one cell is a number, under either decimal mark."""
    return bool(_EITHER_NUMBER.match(re.sub(f"{_CURRENCY}|%", "", cell).strip(SPACES)))


def matching(cells: pa.Array, pattern: str) -> np.ndarray:
    """A mask of the cells in which a regular expression is found."""
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def among(cells: pa.Array, texts: tuple[str, ...]) -> np.ndarray:
    """A mask of the cells that are one of `texts`."""
    return pc.is_in(cells, pa.array(texts, cells.type)).to_numpy(zero_copy_only=False)


class Numerals:
    """Cells of text, as they would read with each decimal mark.

    Attributes:
        bare: The cells without currency signs, % and the like.
        dressed: A mask of the cells that have a digit, and more than a plain number has.
        percent: A mask of the percentages.
    """

    def __init__(self, cells: pa.Array) -> None:
        self.cells = cells
        self.bare = cells
        self.dressed = matching(cells, "[^-0-9.,e]")
        self.percent = np.zeros(len(cells), bool)
        self.dressed[self.dressed] = matching(cells.filter(self.dressed), "[0-9０-９]")
        if self.dressed.any():
            text = pc.utf8_normalize(cells.filter(self.dressed), "NFKC")
            self.percent[self.dressed] = matching(text, r"%\)?$")
            for pattern, replacement in _UNDRESSING:
                text = pc.replace_substring_regex(text, pattern, replacement)
            raised = matching(cells.filter(self.dressed), r"\p{No}")  # NFKC makes 102 of 10²
            text = pc.if_else(raised, cells.filter(self.dressed), text)
            self.bare = pc.replace_with_mask(cells, pa.array(self.dressed), text)
        self._values: dict[str, np.ndarray] = {}

    @cached_property
    def fits(self) -> dict[str, np.ndarray]:
        """For each decimal mark, a mask of the cells that are numbers with it."""
        return {mark: matching(self.bare, _NUMBER[mark]) for mark in MARKS}

    @cached_property
    def likeliest_marks(self) -> list[str]:
        """The marks with which the most cells are numbers: one, or both."""
        most = max(fits.sum() for fits in self.fits.values())
        return [mark for mark in MARKS if self.fits[mark].sum() == most]

    @cached_property
    def two_readings(self) -> np.ndarray:
        """A mask of the cells, such as 1.234, whose value depends on the decimal mark."""
        both = self.fits["."] & self.fits[","]
        both[both] = matching(self.bare.filter(both), "[.,]")
        return both

    def values(self, mark: str) -> np.ndarray:
        """The numbers, with NaN for each cell that is not one with this decimal mark."""
        if mark not in self._values:
            fits = self.fits[mark]
            digits = pc.replace_substring(self.bare.filter(fits), _OTHER_MARK[mark], "")
            if mark == ",":
                digits = pc.replace_substring(digits, ",", ".")
            if self.dressed.any():
                digits = pc.replace_substring_regex(digits, _GROUPING_SPACE, "")
            values = np.full(len(fits), np.nan)
            values[fits] = digits.cast(pa.float64()).to_numpy()
            values[self.percent] /= 100
            self._values[mark] = values
        return self._values[mark]

    def begin_like_numbers(self) -> np.ndarray:
        """A mask of the numbers and of cells such as "5 kg", "<0.1" and "EUR 5.20"."""
        return matching(self.bare, r"^(?:[<>≤≥~≈]=? ?)?[-+]?[.,]?\d|^[A-Z]{3} \d+[.,]\d")
