"""The design matrix and the response that a formula makes of a user's table."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from predbench import InputError, Sheet, read_table

from .coding import LOGICAL_LEVELS, columns_of, matrix_of
from .formula import Formula
from .functions import FACTORS
from .layout import Layout, check_size
from .syntax import Call, Constant, Node
from .variables import Evaluator, Learnt, Values

_LARGEST = 1e50  # so that sums of squares of products stay finite
_LEVELS_SHOWN = 6


def load_design(
    source: Path | str,
    formula: str,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    all_rows: bool = False,
) -> Design:
    """The design for a file or an R dataset. The caller shows the user its `notes`.

    Args:
        source: As for `predbench.read_table`, like `sheet`, `decimal`, `encoding` and `all_rows`.
        formula: Such as "log(y) ~ x + z". It is checked before the file is opened.
    """
    checked = Formula(formula)
    table = read_table(
        source, checked.columns, sheet=sheet, decimal=decimal, encoding=encoding, all_rows=all_rows
    )
    return Design(table, checked)


class Design:
    """A regression, on the rows that have a value in each column that it uses.

    Attributes:
        X: The design matrix.
        y: The response. One with two levels is coded 0 and 1.
        response_levels: The labels of 0 and 1, or None for a response of numbers.
        offset: The sum of the `offset()` terms, or None if there are none.
        names: Of the columns of X.
        layout: What stands behind each column of X.
        dropped: How many rows were left out for a missing value.
        columns_read: For each column of the data that is used, a phrase on how it was read.
        notes: Sentences on all that was left out, or read in a special way.
    """

    def __init__(self, sheet: Sheet, formula: Formula) -> None:
        response, terms = formula.applied_to(sheet)
        self._variables = list(dict.fromkeys(each for term in terms.terms for each in term))
        self._offsets = terms.offsets
        self._learnt = Learnt()

        sheet.expect_numbers(_quantities([response, *self._variables, *self._offsets]))
        evaluator = Evaluator(sheet, self._learnt)
        values = {each: evaluator.values(each) for each in (response, *self._variables)}
        values |= {each: evaluator.numbers(each) for each in self._offsets}
        kept = sheet.complete_rows(evaluator.columns)
        values = {each: _on_rows(kept, each, values[each], evaluator) for each in values}
        self.dropped = int(np.sum(~kept))

        if sheet.levels_as_met:
            values[response] = _alphabetical(values[response])
        self.y, self.response_levels = _coded_response(sheet, response, values[response])
        self.offset = _total(values[each] for each in self._offsets)
        self._levels = {
            variable: found.categories
            for variable, found in values.items()
            if isinstance(found, pd.Categorical)
        }

        self._columns = columns_of(terms, values)
        if not self._columns:
            raise InputError("formula: it leaves no covariate and no intercept")
        check_size("formula", len(self.y), len(self._columns))
        self.X = matrix_of(self._columns, values, len(self.y))
        self.names = [":".join(part.name for part in x) or "Intercept" for x in self._columns]
        self.layout = self._layout(sheet)

        self.columns_read = _how_read(values, evaluator)
        self.notes = sheet.notes
        for name in dict.fromkeys(name for each in terms.variables for name in each.columns):
            if name not in evaluator.columns and not sheet.filled(name)[kept].all():
                self.notes.append(f"Unlike in R, rows are kept that lack the removed {name}.")
        for variable, levels in self._levels.items():
            if len(levels) == 1:
                self.notes.append(f"{variable.text} is '{levels[0]}' in every row that is used.")

    def describe(self) -> str:
        """How many rows are used, and how many lack a value."""
        if self.dropped:
            return f"{len(self.y):,} rows are used; {self.dropped:,} left out for a missing value."
        return f"{len(self.y):,} rows are used."

    def matrix(self, frame: pd.DataFrame) -> np.ndarray:
        """The columns of X for new rows, with the levels and transforms that were fitted.

        Args:
            frame: The new rows. None may lack a value.
        """
        return matrix_of(self._columns, self._new_values(frame, self._variables), len(frame))

    def offset_of(self, frame: pd.DataFrame) -> np.ndarray | None:
        """The offset for new rows, or None if the formula has none.

        Args:
            frame: The new rows. None may lack a value.
        """
        return _total(self._new_values(frame, self._offsets).values())

    def _layout(self, sheet: Sheet) -> Layout:
        places = {name: place for place, name in enumerate(sheet.names)}
        layout = Layout([], [])
        for parts in self._columns:
            behind = (name for part in parts for name in part.variable.columns)
            layout.variables.append(frozenset(places[name] for name in behind))
            layout.degrees.append(sum(part.degree for part in parts))
        return layout

    def _new_values(self, frame: pd.DataFrame, variables: list[Node]) -> dict[Node, Values]:
        sheet = read_table(frame, [], all_rows=True)
        evaluator = Evaluator(sheet, self._learnt)
        values = {each: evaluator.values(each) for each in variables}
        for name, column in evaluator.columns.items():
            if (missing := pd.isna(column)).any():
                raise sheet.error(int(missing.argmax()), f"a value is missing, for {name}")
        every_row = np.ones(len(sheet), bool)
        for variable in variables:
            found = _on_rows(every_row, variable, values[variable], evaluator)
            if isinstance(found, pd.Categorical):
                levels = self._levels[variable]
                if (new := ~found.isin(levels)).any():
                    row = int(new.argmax())
                    raise sheet.error(row, f"{variable.text} has the new level '{found[row]}'")
                found = found.set_categories(levels)
            values[variable] = found
        return values


def _quantities(variables: list[Node]) -> list[str]:
    """The columns that may be used as numbers: not those in factor(), nor beside quoted text."""
    names = []
    for variable in variables:
        if not any(map(_takes_labels, variable.walk())):
            names += variable.columns
    return names


def _takes_labels(node: Node) -> bool:
    if isinstance(node, Call):
        return node.function in FACTORS
    return isinstance(node, Constant) and isinstance(node.value, str)


def _on_rows(kept: np.ndarray, variable: Node, values: Values, evaluator: Evaluator) -> Values:
    """The values in the rows that are `kept`, where each must be finite."""
    if isinstance(values, np.ndarray):
        usable = np.abs(values).reshape(len(kept), -1).max(axis=1) < _LARGEST
    else:
        usable = ~values.isna()
    if (unusable := kept & ~usable).any():
        row = int(unusable.argmax())
        cells = ", ".join(f"{name} = {evaluator.columns[name][row]}" for name in variable.columns)
        raise evaluator.sheet.error(row, f"{variable.text} is {values[row]} ({cells})")
    if isinstance(values, pd.Categorical):
        return values[kept].remove_unused_categories()
    return values[kept]


def _alphabetical(values: Values) -> Values:
    """For a response, whose first row must not decide which outcome counts as 1."""
    if isinstance(values, pd.Categorical):
        return values.reorder_categories(sorted(values.categories, key=str.casefold))
    return values


def _coded_response(
    sheet: Sheet, response: Node, values: Values
) -> tuple[np.ndarray, tuple[str, str] | None]:
    """As in R's glm(), the first of two levels is 0 and the second is 1."""
    if isinstance(values, np.ndarray):
        return values, None
    if isinstance(values, pd.arrays.BooleanArray):
        return values.to_numpy(float), LOGICAL_LEVELS
    if len(values.categories) != 2:
        raise InputError(
            f"{sheet.source}: the response {response.text} must be numeric or have two levels,"
            f" and it has {len(values.categories):,}: {_some(values.categories)}"
        )
    failure, success = values.categories
    return values.codes.astype(float), (failure, success)


def _total(offsets: Iterable[Values]) -> np.ndarray | None:
    arrays = [np.asarray(each) for each in offsets]
    if not arrays:
        return None
    return np.sum(arrays, axis=0)


def _how_read(values: dict[Node, Values], evaluator: Evaluator) -> list[str]:
    """A phrase for each factor, and for each other column of the data."""
    phrases = []
    for variable, found in values.items():
        if isinstance(found, pd.Categorical):
            levels = [f"{found.categories[0]} (reference)", *found.categories[1:]]
            phrases.append(f"{variable.text}: factor with levels {_some(levels)}")
            continue
        for name in variable.columns:
            column = evaluator.columns[name]
            if isinstance(column, np.ndarray):
                phrases.append(f"{name}: number")
            elif isinstance(column, pd.Categorical):
                phrases.append(f"{name}: text")
            else:
                phrases.append(f"{name}: logical")
    return list(dict.fromkeys(phrases))


def _some(levels: list[str] | pd.Index) -> str:
    shown = ", ".join(levels[:_LEVELS_SHOWN])
    if len(levels) > _LEVELS_SHOWN:
        return f"{shown} and {len(levels) - _LEVELS_SHOWN:,} more"
    return shown
