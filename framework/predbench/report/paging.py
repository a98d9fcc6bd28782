"""Fit a wide table on a printed page."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, zip_longest

from ..contracts.tables import Table

PAGE_CHARACTERS = 84  # digits of small type, across the text of LaTeX's article class
COLUMN_GAP = 1.5


def for_pages(table: Table) -> list[Table]:
    """Parts that fit across a page. Cases under one outer heading stay together where they can."""
    table = _stacked(table)
    left = list(range(table.left))
    outer = table.above[0] if table.above else table.header
    pages: list[list[int]] = []
    for _, columns in groupby(range(table.left, len(table.header)), key=lambda x: outer[x]):
        group = list(columns)
        if pages and _fits(table, left + pages[-1] + group):
            pages[-1] += group
            continue
        pages.append([])
        for column in group:
            if pages[-1] and not _fits(table, [*left, *pages[-1], column]):
                pages.append([])
            pages[-1].append(column)
    parts = [_with_columns(table, left + page) for page in pages]
    for part in parts[1:]:
        part.title += ", continued"
    parts[-1].notes = table.notes
    return parts


def _stacked(table: Table) -> Table:
    """With each standard error, or other remark, in brackets below its value."""
    rows: list[list[str]] = []
    first_lines = []
    for row in table.rows:
        first_lines.append(len(rows))
        cells = [[name] for name in row[: table.left]] + [_lines(x) for x in row[table.left :]]
        rows += map(list, zip_longest(*cells, fillvalue=""))
    return replace(table, rows=rows, strong={(first_lines[row], x) for row, x in table.strong})


def _lines(cell: str) -> list[str]:
    return re.split(r"; | (?=[(\[])", re.sub(r"± (\S+)", r"(\1)", cell))


def _fits(table: Table, columns: list[int]) -> bool:
    part = _with_columns(table, columns)
    cells = zip(part.header, *part.rows, strict=True)
    widths = [COLUMN_GAP + max(map(len, column)) for column in cells]
    for level in range(len(part.above)):
        first = 0
        for text, count in part.spans(level):  # a long heading widens the last of its columns
            shortfall = COLUMN_GAP + len(text) - sum(widths[first : first + count])
            widths[first + count - 1] += max(shortfall, 0)
            first += count
    return sum(widths) <= PAGE_CHARACTERS


def _with_columns(table: Table, columns: list[int]) -> Table:
    def kept(row: Sequence[str]) -> list[str]:
        return [row[column] for column in columns]

    return replace(
        table,
        header=kept(table.header),
        rows=[kept(row) for row in table.rows if any(kept(row))],
        notes=[],
        strong=_strong(table, columns),
        above=[kept(row) for row in table.above],
    )


def _strong(table: Table, columns: list[int]) -> set[tuple[int, int]]:
    """The strong cells' places, once the other columns and the rows that they fill are gone."""
    rows = [place for place, row in enumerate(table.rows) if any(row[x] for x in columns)]
    return {(rows.index(row), columns.index(x)) for row, x in table.strong if x in columns}
