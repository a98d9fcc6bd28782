"""A design from a pandas data frame."""

from typing import Any

import numpy as np
import pandas as pd

from predbench import InputError, log, read_table

from .design import Design
from .formula import Formula

RESPONSE = "the response"


def frame_design(X: Any, y: Any, formula: str | None, intercept: bool) -> Design:
    """With a formula; or with every column, and a response that is a column's name or values."""
    if formula is None and isinstance(y, str) and "~" in y:
        y, formula = None, y
    if not isinstance(X, pd.DataFrame) or (y is None) == (formula is None):
        raise InputError("give a data frame with either a response or a formula")
    if formula is None:
        if not isinstance(y, str):
            values = np.squeeze(y, axis=1) if np.ndim(y) == 2 and np.shape(y)[1] == 1 else y
            if np.shape(values) != (len(X),):
                raise InputError(f"X has {len(X)} rows, and y has the shape {np.shape(y)}")
            if (
                isinstance(values, pd.Series)
                and not values.index.equals(X.index)
                and values.index.isin(X.index).all()
            ):
                raise InputError(
                    "X and y have the same index in different orders; align them first"
                )
            X, y = X.assign(**{RESPONSE: np.asarray(values)}), RESPONSE
        formula = f"`{y}` ~ ." + ("" if intercept else " - 1")
    parsed = Formula(formula)
    design = Design(read_table(X, parsed.columns), parsed)
    for note in design.notes:
        log.info("%s", note)
    return design
