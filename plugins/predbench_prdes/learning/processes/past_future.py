"""A user's table of past and future values."""

from pathlib import Path
from typing import Literal

import numpy as np
from numpy import ndarray

import predbench
from predbench import InputError

from ...arrays import equal_groups
from ...prediction.observed import require_near
from ..columns import Columns, column_names
from ..vector import Vector
from .pairs import MAX_GROUPS, Pairs, fitted_whole


def past_future(
    past: str,
    future: str,
    past_se: str | float,
    future_se: str | float,
    file: Path | None = None,
    dataset: str | None = None,
    group: str | None = None,
    fit: Literal["whole", "apart"] = "whole",
    sheet: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    all_rows: bool = False,
) -> Pairs:
    """A table with a past and a future value in each row.

    Args:
        past: The column of past values.
        future: The column of future values.
        past_se: The column of the past's standard errors, or one number.
        future_se: Likewise.
        file: The table, beside the scenario;
        dataset: or the name of an R dataset.
        group: A column whose groups are independent. Left out, the rows are.
        fit: Whether a prior is fitted to the `whole` table, or to each group `apart`.
        sheet: The workbook's sheet, if several have these columns.
        decimal: The decimal mark, if the file leaves it open.
        encoding: That of text that is not Unicode or Western.
        all_rows: Whether to keep rows that look like totals.
    """
    source = file or dataset
    if not source or (file and dataset):
        raise InputError("file: give either a file or the name of an R dataset in `dataset`")
    if fit == "apart" and not group:
        raise InputError("fit: 'apart' needs a column in `group`")
    quantities = [past, future, *column_names([past_se, future_se])]
    wanted = [*quantities, group] if group else quantities
    table = predbench.read_table(
        source, wanted, sheet=sheet, decimal=decimal, encoding=encoding, all_rows=all_rows
    )
    table.expect_numbers(quantities)
    columns = Columns(table)
    x = columns.values(past)
    y = columns.values(future)
    x_se = columns.standard_errors(past_se)
    y_se = columns.standard_errors(future_se)
    groups = columns.groups(group) if group else np.arange(len(table))
    rows = columns.complete_rows()
    names = {"x": past, "y": future, "past_variance": past_se, "future_variance": future_se}

    def vector(rows: ndarray) -> Vector:
        if len(rows) < 2:
            raise table.error(rows[0], "a prior cannot be learnt from this one row alone")
        with columns.by_line(rows, names):
            require_near(y[rows] / y_se[rows], "y")
            return Vector(x[rows], x_se[rows] ** 2, y_se[rows] ** 2, y=y[rows])

    if fit == "apart":
        vectors = [vector(rows[members]) for members in equal_groups(groups[rows])]
        how = f"in {len(vectors):,} groups by {group}, each fitted apart and counted equally"
    else:
        vectors = fitted_whole(vector(rows), groups[rows])
        how = f"fitted whole. Standard errors are over {group or 'rows'}"
        if len(np.unique(groups[rows])) > MAX_GROUPS:
            how += f", joined at random into {MAX_GROUPS} sets"
    return Pairs(vectors, " ".join([f"{len(rows):,} rows, {how}.", *table.notes]))
