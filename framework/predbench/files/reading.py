"""`read_table`, the one way in for users' tables."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ..contracts.errors import InputError
from .frames import read_frame, read_parquet, read_r_dataset
from .grid import Grid
from .numerals import MARKS
from .sheet import Sheet
from .summaries.search import leave_out_summaries
from .text import read_text
from .workbooks import read_workbook

MAX_BYTES = 2 * 1024**3
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_FILE_ENDINGS = (".csv", ".tsv", ".txt", ".dat", *_PARQUET, *_WORKBOOKS)
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip", ".7z")
_OTHER_FORMATS = (
    ".dta",
    ".sav",
    ".sas7bdat",
    ".rds",
    ".rda",
    ".rdata",
    ".json",
    ".feather",
    ".mat",
)


def read_table(
    source: str | os.PathLike[str] | pd.DataFrame,
    columns: Sequence[str],
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    all_rows: bool = False,
) -> Sheet:
    """Read a user's table. Take columns from the result, and then show the user its `notes`.

    Args:
        source: A file (delimited text, a workbook or Parquet), a pandas data frame, or the name
            of an R dataset, such as "MASS::Boston". A `Path` is always a file.
        columns: The names that will be asked for. They tell the header from a title, and the
            right sheet from the others.
        sheet: The sheet of a workbook, if several have these columns.
        decimal: "." or ",", if the numbers leave the decimal mark open.
        encoding: Of a text file that is neither Unicode nor Western, such as "cp1251".
        all_rows: Keep the rows that look like totals or other summaries.

    Raises:
        InputError: The table cannot be read, or can be read in more than one way.
        Skip: An R dataset is named, and the `data` extra is not installed.
    """
    if decimal not in (None, *MARKS):
        raise InputError(f"decimal: should be '.' or ',', got {decimal!r}")
    is_dataset = isinstance(source, str) and not _is_file(source)
    if isinstance(source, pd.DataFrame):
        grid = read_frame(source, "the data")
    elif is_dataset:
        grid = read_r_dataset(str(source))
    else:
        grid = _read_file(Path(source), columns, sheet, encoding)
    if not all_rows:
        # Whoever passes a data frame can see its rows, so a doubt is only noted.
        stop_if_unsure = not isinstance(source, pd.DataFrame)
        leave_out_summaries(grid, columns, decimal, stop_if_unsure)
    return Sheet(grid, columns, decimal, levels_as_met=is_dataset)


def _is_file(name: str) -> bool:
    exists = os.path.exists(name) and not os.path.isdir(name)
    return exists or name.lower().endswith(_FILE_ENDINGS)


def _read_file(path: Path, wanted: Sequence[str], sheet: str | None, encoding: str | None) -> Grid:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 30} GiB")
        if path.suffix.lower() in _WORKBOOKS:
            return read_workbook(path, wanted, sheet)
        if path.suffix.lower() in _PARQUET:
            return read_parquet(path)
        if path.suffix.lower() in _PACKED:
            raise InputError(f"{path}: a compressed file is not read; unpack it first")
        if path.suffix.lower() in _OTHER_FORMATS:
            raise InputError(
                f"{path}: this format is not read; save it as CSV, a workbook or Parquet"
            )
        return read_text(path, wanted, encoding)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
