"""Workbooks. A number stays the number that is stored, and an error stays an error."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
)

from ..contracts.errors import InputError, suggestion
from .grid import Grid
from .labels import label_of
from .names import HEADER_ROWS, Header, best_header
from .rows import Rows, data_rows, fill
from .written import WrittenColumn


def read_workbook(path: Path, wanted: Sequence[str], name: str | None) -> Grid:
    """The sheet called `name`, or else the one that has the most `wanted` names in a row."""
    is_ods = path.suffix.lower() == ".ods"  # calamine does not report its merged cells
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = _candidates(path, book, name)
            sheets = [book.get_sheet_by_name(each, load_merged_cells=not is_ods) for each in names]
    except CalamineError as error:
        raise InputError(f"{path}: not a readable workbook: {error}") from None
    sheet, header = _best_sheet(path, sheets, wanted)

    table = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    grid = Grid(f"{path}, sheet {sheet.name}", "row", lines=np.arange(1, len(table) + 1))
    if others := [each for each in names if each != sheet.name]:
        grid.say(f"The sheet {sheet.name} is read, and not {', '.join(others)}.")
    values: list[list[object]] = [
        [cell.value if isinstance(cell, CellError) else cell for cell in row] for row in table
    ]
    if not is_ods:
        _unmerge(grid, sheet, values, header.place)
    flat = WrittenColumn.of_values([cell for row in values for cell in row])
    rows = Rows(flat, np.array([len(row) for row in values], int))
    body = data_rows(grid, rows, header.place, wanted)
    fill(grid, rows, body, rows.cells(header.place))
    if is_ods:
        _refuse_hidden_merges(path, grid)
    return grid


def _candidates(path: Path, book: CalamineWorkbook, name: str | None) -> list[str]:
    names = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if not names:
        raise InputError(f"{path}: there is no sheet of cells")
    if name is None:
        return names
    if name not in names:
        raise InputError(f"{path}: there is no sheet '{name}'; {suggestion(name, names)}")
    return [name]


def _best_sheet(
    path: Path, sheets: list[CalamineSheet], wanted: Sequence[str]
) -> tuple[CalamineSheet, Header]:
    headers = {}
    for sheet in sheets:
        top = sheet.to_python(skip_empty_area=False, nrows=HEADER_ROWS)
        headers[sheet.name] = best_header([list(map(label_of, row)) for row in top], wanted)
    best = max(sheets, key=lambda each: (headers[each.name].wanted, headers[each.name].names))
    most = headers[best.name].wanted
    rivals = [name for name, header in headers.items() if header.wanted == most and header.names]
    if len(rivals) > 1 and (most or not wanted):
        raise InputError(
            f"{path}: the sheets {' and '.join(rivals)} all fit; choose one with --sheet"
        )
    return best, headers[best.name]


def _unmerge(grid: Grid, sheet: CalamineSheet, values: list[list[object]], header: int) -> None:
    """A cell of data that is merged over several rows is the value of each."""
    filled = set()
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        if top <= header or left >= len(values[0]):
            continue
        for row in range(top + 1, min(bottom + 1, len(values))):
            if any(cell != "" for cell in values[row]):
                values[row][left] = values[top][left]
                filled.add(row)
    grid.note("Given the value of a merged cell", np.array(sorted(filled)), lambda row: "")


def _refuse_hidden_merges(path: Path, grid: Grid) -> None:
    """In an .ods file with cells merged over rows, any gap in a column could be one of them."""
    with zipfile.ZipFile(path) as archive:
        if not re.search(rb'number-rows-spanned="(?!1")', archive.read("content.xml")):
            return
    for name, column in zip(grid.names, grid.columns, strict=True):
        if name and column.filled.any() and not column.filled.all():
            raise grid.error(
                int(column.filled.argmin()),
                f"{name} is empty, and may be one of the merged cells; save the file as .xlsx",
            )
