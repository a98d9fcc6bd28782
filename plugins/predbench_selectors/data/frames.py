"""A design from a pandas data frame."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from predbench import InputError, log, read_table

from .design import Design
from .formula import Formula

_RESPONSE = "the response"


def frame_design(X: object, y: ArrayLike | None, formula: str | None, intercept: bool) -> Design:
    """The design for a data frame. Its notes are logged.

    Args:
        X: The data frame.
        y: Without a formula, the response: its values, or the name of its column. All other
            columns are the covariates. A formula may be given here too.
        formula: Such as "log(y) ~ x + z".
        intercept: Without a formula, whether to add an intercept.
    """
    if formula is None and isinstance(y, str) and "~" in y:
        formula = y
        y = None
    if not isinstance(X, pd.DataFrame) or (y is None) == (formula is None):
        raise InputError("give a data frame with either a response or a formula")
    frame = X
    if formula is None:
        if not isinstance(y, str):
            frame = frame.assign(**{_RESPONSE: _response_for(frame, y)})
            y = _RESPONSE
        formula = f"`{y}` ~ ."
        if not intercept:
            formula += " - 1"
            frame = _logical_as_numbers(frame, y)
    checked = Formula(formula)
    design = Design(read_table(frame, checked.columns), checked)
    for note in design.notes:
        log.info("%s", note)
    return design


def coded_response(y: ArrayLike) -> ArrayLike:
    """Labels of two levels as 0 and 1, just as a formula codes them. Anything else as it is."""
    labels = pd.Series(y)
    if labels.isna().any() or labels.nunique() != 2:
        return y
    return frame_design(pd.DataFrame({"y": labels.array}), None, "y ~ 1", intercept=True).y


def _response_for(frame: pd.DataFrame, y: ArrayLike | None) -> ArrayLike:
    """The values of `y` in their order, with their type and without their index."""
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    values = np.asarray(y)
    if values.shape not in ((len(frame),), (len(frame), 1)):
        raise InputError(f"X has {len(frame)} rows, and y has the shape {values.shape}")
    if isinstance(y, pd.Categorical):
        return y
    if not isinstance(y, pd.Series):
        return values.ravel()
    return y.array


def require_aligned(X: object, y: object) -> None:
    """Rows are paired by their places, which pandas's labels must not contradict."""
    if not (isinstance(X, pd.Series | pd.DataFrame) and isinstance(y, pd.Series | pd.DataFrame)):
        return
    if len(X) == len(y) and not y.index.equals(X.index) and y.index.isin(X.index).all():
        raise InputError("X and y have the same index in different orders; align them first")


def _logical_as_numbers(frame: pd.DataFrame, response: str) -> pd.DataFrame:
    """Without an intercept, a formula would give the first logical column a twin for FALSE."""
    logical = frame.select_dtypes(["bool", "boolean"]).columns
    return frame.astype({name: "Float64" for name in logical if name != response})
