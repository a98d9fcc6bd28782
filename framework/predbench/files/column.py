"""What a sheet asks of a column, whether people wrote it or it came with a type."""

import enum
from typing import Protocol

import numpy as np
import pandas as pd
import pyarrow as pa

from .numerals import Numerals


class Kind(enum.Enum):
    NUMBER = enum.auto()
    LOGICAL = enum.auto()
    LABEL = enum.auto()
    UNCLEAR = enum.auto()  # numbers with a slip among them, or labels that look like numbers


class BadCell(Exception):
    """A cell cannot be read. `cause` continues the sentence "x is '5 kg', ..."."""

    def __init__(self, row: int, cause: str, factor_settles: bool = False) -> None:
        self.row = row
        self.cause = cause
        self.factor_settles = factor_settles


def refuse_first(bad: np.ndarray, cause: str) -> None:
    """Raise for the first cell in the mask `bad`, if there is one."""
    if bad.any():
        raise BadCell(int(bad.argmax()), cause)


class Column(Protocol):
    @property
    def kind(self) -> Kind:
        """What the column holds, judged by itself."""

    @property
    def filled(self) -> np.ndarray:
        """A mask of the cells that are not missing."""

    @property
    def cells(self) -> pa.Array:
        """The text of the cells. It is empty for a column whose type is not text."""

    @property
    def numerals(self) -> Numerals:
        """`cells`, as they would read with each decimal mark."""

    def cell(self, row: int) -> str:
        """One cell, for a message."""

    def take(self, rows: np.ndarray) -> Column:
        """The column with only these rows."""

    def rough_numbers(self, mark: str) -> np.ndarray:
        """Floats, with NaN for all that is not a number."""

    def numbers(self, mark: str) -> np.ndarray:
        """Floats, with NaN for what is missing. Raises `BadCell` for anything else."""

    def labels(self, exact: bool) -> tuple[pd.Categorical, dict[str, str]]:
        """The categories, and the spellings that were read as others, unless `exact`."""


def counts_rows(column: Column) -> bool:
    """Whether the column is 1, 2, 3, … or 0, 1, 2, …."""
    values = column.rough_numbers(".")
    return values[0] in (0, 1) and bool(np.all(np.diff(values) == 1))
