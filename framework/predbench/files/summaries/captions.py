"""What the text in a row says about its being a summary."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..column import Column
from ..numerals import is_number, matching

_TOTAL = (
    "(?:grand |sub-? ?)?tota(?:ls?|l?e|ux|al)|sum|(?:zwischen|gesamt)?summe|(?:ins)?gesamt|somme"
    "|suma|итого|всего|[合总總小]計|[合总小]计|합계"
)
_MEAN = "mean|average|avg|mittelwert|durchschnitt|moyenne|promedio|среднее|平均值?"
_POOLED = (
    "(?:overall|pooled|combined|summary|(?:random|fixed|common)[- ]effects?|[rf]e model)"
    r"(?: model| effect| estimate)?(?: ?\(.*\))?"
)
_STATISTICS_BY_CAPTION = {
    rf"(?:{_TOTAL}|all|overall)(?:[ :(].*)?|.* (?:{_TOTAL})": ["sum", "mean"],
    rf"(?:{_MEAN})(?:[ :(].*)?|.* (?:{_MEAN})": ["mean"],
    _POOLED: ["mean"],
    r"s\.?d|std?\.? ?(?:dev)?|standard deviation": ["sd", "sd of a population"],
    r"s\.?e\.?m?|standard error": ["standard error"],
    "var|variance": ["variance"],
    "median|50%": ["median"],
    "25%|75%|q[13]": ["lower quartile", "upper quartile"],
    "min|minimum": ["min"],
    "max|maximum": ["max"],
    "n|count": ["count"],
}
_FEW_GAPS = 5  # in a column with more, a cell without a digit is nothing odd
_MOST = 2 / 3  # of a column's cells, for what they share to be the column's habit


def captions_of(columns: Sequence[Column]) -> dict[int, str]:
    """By row, the first cell that could name a statistic."""
    pattern = f"(?i)^(?:{'|'.join(_STATISTICS_BY_CAPTION)})[:.]?$"
    captions: dict[int, str] = {}
    for column in reversed(columns):
        rows = np.flatnonzero(matching(column.cells, pattern))
        captions.update(zip(rows.tolist(), column.cells.take(rows).to_pylist(), strict=True))
    return captions


def statistics_named(caption: str) -> list[str]:
    """The keys of `arithmetic.STATISTICS` that a caption could mean."""
    for pattern, statistics in _STATISTICS_BY_CAPTION.items():
        if re.fullmatch(f"(?:{pattern})[:.]?", caption, re.IGNORECASE):
            return statistics
    return []


def is_plain(caption: str) -> bool:
    """Whether it is a word for a total or a mean and no more, unlike "Total hip" or "SD"."""
    return bool(re.fullmatch(f"(?:{_TOTAL}|{_MEAN})[:.]?", caption, re.IGNORECASE))


def is_pooled(caption: str) -> bool:
    """Whether it is what a meta-analysis calls its estimate, whose weights may be any."""
    return bool(re.fullmatch(f"{_POOLED}[:.]?", caption, re.IGNORECASE))


class Habits:
    """How the columns of text usually look, to tell a row that breaks the habit in any language.

    Args:
        columns: Each has text.
        sample: The rows that show their habits.
    """

    def __init__(self, columns: Sequence[Column], sample: np.ndarray) -> None:
        self._numbered: list[Column] = []  # such as s1, s2, s3, or years
        self._recurring: list[tuple[Column, Counter[str]]] = []  # such as north, south, north
        for column in columns:
            cells = column.cells.take(sample)
            counts = Counter(cells.to_pylist())
            has_gaps = np.sum(~column.filled[sample]) > _FEW_GAPS
            if matching(cells, r"\d").mean() >= _MOST and not has_gaps:
                self._numbered.append(column)
            if sum(count for count in counts.values() if count > 1) >= _MOST * len(sample):
                self._recurring.append((column, counts))

    def broken_by(self, row: int) -> bool:
        """Whether the row has no digit where others have, or a word where others repeat theirs."""
        if any(not re.search(r"\d", column.cell(row)) for column in self._numbered):
            return True
        cells = ((column.cell(row), counts) for column, counts in self._recurring)
        return any(counts[cell] <= 1 and not is_number(cell) for cell, counts in cells)
