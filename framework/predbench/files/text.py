"""Delimited text: CSV and its kin."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from bs4.dammit import UnicodeDammit

from ..contracts.errors import InputError
from .column import counts_rows
from .grid import Grid
from .names import HEADER_ROWS, best_header
from .numerals import SPACES, is_number, matching
from .rows import Rows, data_rows, fill
from .written import WrittenColumn

_SEPARATORS = (",", ";", "\t", "|", " ")
_WESTERN = "cp1252"
_CHUNK = 50_000  # cells held as Python strings at a time, which take much more memory
_LONGEST_HEADER = csv.field_size_limit()
# A first name that could belong to a count of the rows.
_COUNTER = re.compile(r"(.*[\W_])?(id|no|nr|index|row|obs|t|time|day)\W*|#", re.IGNORECASE)


def read_text(path: Path, wanted: Sequence[str], encoding: str | None) -> Grid:
    """The separator is the one that shows the most `wanted` names in a row, which is the header."""
    grid = Grid(str(path), "line", lines=np.arange(0))
    data = _as_utf8(grid, path.read_bytes(), encoding)
    top = list(itertools.islice(_lines(data), HEADER_ROWS + 1))
    if not top:
        raise InputError(f"{path}: there are no rows of data under a header")
    separator, header = _separator_and_header(top[:HEADER_ROWS], wanted)
    rows, grid.lines = _split(path, data, separator, header)
    body = data_rows(grid, rows, header, wanted)
    names = rows.cells(header)
    width = rows.widths[header]
    if _has_row_names(rows, body, names, separator, top[header : header + 2]):
        grid.say("Each row has one cell more than the header: the first is its name.")
        names.insert(0, "")
        width = len(names)
    grid.separator = separator
    _check_widths(grid, rows, body, names, width)
    return fill(grid, rows, body, names)


def _as_utf8(grid: Grid, data: bytes, encoding: str | None) -> bytes:
    advice = "name its encoding with --encoding, or save it as UTF-8"
    if encoding:
        try:
            text = data.decode(encoding)
        except LookupError:
            raise InputError(f"encoding: there is none called '{encoding}'") from None
        except UnicodeError as error:
            raise InputError(f"{grid.source}: not {encoding} text: {error}") from None
    else:
        decoded = UnicodeDammit(data or b"\n", user_encodings=["utf-8", _WESTERN])
        text = decoded.unicode_markup or ""
        found = str(decoded.original_encoding)
        if decoded.contains_replacement_characters or not found.startswith(("utf", _WESTERN)):
            raise InputError(f"{grid.source}: not Unicode or Western text; {advice}")
        if found == _WESTERN:
            grid.hint = f"if letters look wrong, {advice}"
            grid.say(f"The file is read as Western text ({_WESTERN}); {grid.hint}.")
    if "\0" in text:
        raise InputError(
            f"{grid.source}: not text, since it has a NUL byte. A workbook or a Parquet file must"
            f" keep its ending; for text, {advice}"
        )
    # Joined files have byte-order marks in the middle, and DOS ends a file with Ctrl-Z.
    return text.replace("\ufeff", "").rstrip("\x1a").encode()


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8")


def _reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.strip(" \n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _each_alone(lines: Iterable[str], separator: str) -> list[list[str]]:
    """Split each line by itself, so that a stray quote in a title cannot swallow the header."""
    return [next(_reader([line[: _LONGEST_HEADER - 1]], separator)) for line in lines]


def _separator_and_header(top: list[str], wanted: Sequence[str]) -> tuple[str, int]:
    headers = {each: best_header(_each_alone(top, each), wanted) for each in _SEPARATORS}

    def merit(separator: str) -> tuple[int, bool, int]:
        """Spaces also occur beside separators and inside names, so they come last."""
        header = headers[separator]
        return header.wanted, separator != " " and header.names > 1, header.names

    separator = max(_SEPARATORS, key=merit)
    return separator, headers[separator].place


def _split(path: Path, data: bytes, separator: str, header: int) -> tuple[Rows, np.ndarray]:
    """All the rows, and the line on which each starts."""
    lines = _lines(data)
    title = _each_alone(itertools.islice(lines, header), separator)
    rows = itertools.chain(title, _reader(lines, separator))
    chunks = []
    widths: list[int] = []
    cells: list[str] = []
    unclosed = False
    try:
        for row in rows:
            cells += row or [""]
            widths.append(len(row) or 1)
            if len(cells) > _CHUNK:
                chunks.append(pa.array(cells, pa.large_string()))
                cells.clear()
    except csv.Error:  # a cell has outgrown the csv module's limit
        unclosed = True
    flat = pa.concat_arrays([*chunks, pa.array(cells, pa.large_string())])
    raw = Rows(WrittenColumn(flat), np.array(widths, int))
    breaks = raw.totals(pc.count_substring(flat, "\n").to_numpy())
    breaks[:header] = 0
    starts = np.cumsum(np.concatenate([[1], 1 + breaks]))
    broken = np.flatnonzero(breaks).tolist()
    faulty = [row for row in broken if _swallows_rows(raw, row, header, separator)]
    if faulty or unclosed:
        line = starts[min(faulty, default=-1)]
        raise InputError(f"{path}, line {line}: a quote is opened and not closed")
    return Rows(WrittenColumn(pc.utf8_trim(flat, SPACES)), raw.widths), starts[:-1]


def _swallows_rows(raw: Rows, row: int, header: int, separator: str) -> bool:
    """Whether the lines after a row's first are rows themselves, rather than a long comment."""
    first, *others = (line.split(separator) for line in separator.join(raw.cells(row)).split("\n"))
    width = len(raw.cells(header))
    numeric = [place for place, cell in enumerate(first[:width]) if is_number(cell)]
    if row == header:
        numeric = list(range(width))
    for cells in others:
        if len(cells) < width:
            continue
        numbers = [is_number(cells[place]) for place in numeric]
        # With more cells than a row, it may be prose that has commas and one number.
        if any(numbers) and (len(cells) == width or all(numbers)):
            return True
        if len(cells) == len(first) == width and any(cells) and not numeric:
            return True
    return False


def _has_row_names(
    rows: Rows, body: np.ndarray, names: list[str], separator: str, first_lines: list[str]
) -> bool:
    """Whether this is what R's write.table makes, which has no name above the rows' names.

    A last column without a name has the same shape, so the first cells must be distinct, and must
    be either quoted as R quotes them, or a count of the rows that the first name does not claim.
    """
    if not names or (rows.widths[body] != len(names) + 1).any():
        return False
    if not matching(rows.column(len(names), body).cells, ".").all():
        return False
    first = rows.column(0, body)
    if len(first.cells.unique()) < len(body) or _COUNTER.fullmatch(names[0]):
        return False
    all_quoted = first_lines[-1].count('"') >= 2 * (len(names) + 1)
    if all(line.startswith('"') for line in first_lines) and not all_quoted:
        return True
    return separator in " \t" and counts_rows(first)


def _check_widths(grid: Grid, rows: Rows, body: np.ndarray, names: list[str], width: int) -> None:
    """Refuse a row whose cells may have shifted.

    A row may lack the header's empty last cells. It may have more than the header's `width` only
    if they are empty and all rows have them: otherwise a separator inside a cell may be why.
    """
    widths = rows.widths[body]
    usual = np.bincount(widths).argmax()
    misfits = (widths < len(names)) | (widths > max(width, usual))
    for place in range(width, usual):
        misfits |= matching(rows.column(place, body).cells, ".")
    if usual > width and (widths != usual).any():
        misfits |= widths > width
    if misfits.any():
        row = body[misfits.argmax()]
        cause = f"{rows.widths[row]} cells under {len(names)} names"
        if rows.widths[row] > len(names):
            cause += f"; name every column, and quote each cell that holds a {grid.separator!r}"
        raise grid.error(row, cause)
