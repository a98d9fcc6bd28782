"""The design matrix and the response that a formula makes of a sheet."""

from __future__ import annotations

import math
import re
from pathlib import Path
from typing import Any

import formulaic
import numpy as np
import pandas as pd

from predbench import InputError, Sheet, read_table

from .formula import Formula, Variable
from .layout import MAX_COLUMNS, Layout, check_size


def load_design(
    source: Path | str,
    formula: str,
    sheet: str | None,
    decimal: str | None,
    encoding: str | None = None,
    all_rows: bool = False,
) -> Design:
    """From a file, or from the name of an R dataset. The caller shows the design's `notes`."""
    parsed = Formula(formula)
    table = read_table(
        source, parsed.columns, sheet=sheet, decimal=decimal, encoding=encoding, all_rows=all_rows
    )
    return Design(table, parsed)


def _without_dot(sheet: Sheet, formula: Formula) -> tuple[list[Variable], str]:
    """The formula's variables and terms, with `.` written out."""
    variables, pieces = list(formula.variables), formula.terms.split()
    if "." not in pieces:
        return variables, formula.terms
    named = {sheet.find(x.text): i for i, x in enumerate(variables) if x.text in x.columns}
    dot = []
    for name in sheet.others(formula.response.columns):
        if sheet.find(name) not in named:
            variables.append(Variable.of_column(name))
        dot.append(f"v{named.get(sheet.find(name), len(variables) - 1)}")
    if math.comb(len(dot), min(formula.crossings + 1, len(dot) // 2)) > 100 * MAX_COLUMNS:
        raise InputError(f"formula: it would make more than {MAX_COLUMNS:,} columns")
    written = f"({' + '.join(dot or ['1'])})"
    return variables, " ".join(written if each == "." else each for each in pieces)


def _how_read(name: str, value: np.ndarray | pd.Categorical) -> str:
    if isinstance(value, pd.Categorical):
        return f"{name}: factor ({len(value.categories)} levels, reference {value.categories[0]})"
    return f"{name}: number"


class Design:
    """Rows with a missing value in a column that is used are left out, and counted in `dropped`."""

    def __init__(self, sheet: Sheet, formula: Formula) -> None:
        variables, terms = _without_dot(sheet, formula)
        try:
            parsed: Any = formulaic.Formula(terms)
        except formulaic.errors.FormulaicError:
            raise InputError(f"formula: cannot read the terms of {formula.text}") from None
        self.variables = {
            name: variables[int(name[1:])] for name in sorted(parsed.required_variables)
        }
        self.levels: dict[str, list[str]] = {}

        values, kept = self._evaluate(sheet, self.variables | {"response": formula.response})
        self.y, self.dropped = values.pop("response"), int((~kept).sum())
        if isinstance(self.y, pd.Categorical):
            raise InputError(
                f"{sheet.source}: the response {formula.response.text} must be numeric"
            )
        self.notes = sheet.notes
        self.columns_read = [
            _how_read(self.variables[name].text, value) for name, value in values.items()
        ]
        sizes = {k: len(v.categories) for k, v in values.items() if isinstance(v, pd.Categorical)}
        width = sum(math.prod(sizes.get(str(each), 1) for each in term.factors) for term in parsed)
        if width > MAX_COLUMNS:
            raise InputError(
                f"formula: it would make about {width:,} columns; the limit is {MAX_COLUMNS:,}"
            )
        check_size("formula", len(self.y), width)
        matrix = parsed.get_model_matrix(
            self._coded(values, len(self.y)), output="numpy", context={}
        )
        self.spec, self.X = matrix.model_spec, np.array(matrix, float).reshape(len(self.y), -1)
        if not self.X.size:
            raise InputError("formula: it leaves no covariate and no intercept")
        self.names = [
            re.sub(r"(v\d+)(?:\[(?:T\.)?L(\d+)\])?", self._spelt, x) for x in self.spec.column_names
        ]
        used = [
            [self.variables[x] for x in re.findall(r"v\d+", name)]
            for name in self.spec.column_names
        ]
        self.layout = Layout(
            [frozenset(sheet.find(c) for each in parts for c in each.columns) for parts in used],
            [sum(each.degree for each in parts) for parts in used],
        )

    def describe(self) -> str:
        left = f"; {self.dropped:,} left out for a missing value" if self.dropped else ""
        return f"{len(self.y):,} rows are used{left}."

    def _spelt(self, match: re.Match[str]) -> str:
        level = f"[{self.levels[match[1]][int(match[2])]}]" if match[2] else ""
        return self.variables[match[1]].text + level

    def _evaluate(
        self, sheet: Sheet, variables: dict[str, Variable]
    ) -> tuple[dict[str, Any], np.ndarray]:
        """Each variable on the complete rows, and which rows those are."""
        columns = {}
        for variable in variables.values():
            for name in variable.columns:
                if (key := (name, variable.categorical)) not in columns:
                    columns[key] = sheet.column(sheet.find(name), variable.categorical)
        kept = sheet.complete_rows({name: each for (name, _), each in columns.items()})
        values = {}
        for placeholder, variable in variables.items():

            def column(name: str, numeric: bool, variable: Variable = variable) -> Any:
                found = columns[name, variable.categorical][kept]
                if numeric and isinstance(found, pd.Categorical):
                    cause = f"{name} is '{found[0]}', and {variable.text} needs a number"
                    raise sheet.error(int(kept.argmax()), cause)
                return found

            value = variable.evaluate(column)
            if not isinstance(value, pd.Categorical) and (bad := ~(np.abs(value) < 1e50)).any():
                row = int(np.flatnonzero(kept)[bad.argmax()])
                cells = ", ".join(
                    f"{c} = {columns[c, variable.categorical][row]}" for c in variable.columns
                )
                raise sheet.error(row, f"{variable.text} is {value[bad.argmax()]:g} ({cells})")
            if variable.categorical or isinstance(value, pd.Categorical):
                value = pd.Categorical(value).remove_unused_categories()
            values[placeholder] = value
        return values, kept

    def _coded(self, values: dict[str, Any], rows: int) -> pd.DataFrame:
        """Levels become L0, L1, …, so that formulaic handles none of the user's text."""
        for name, value in values.items():
            if isinstance(value, pd.Categorical):
                met = [f"{x:.15g}" if isinstance(x, float) else str(x) for x in value.categories]
                levels = self.levels.setdefault(name, met)
                places = {level: place for place, level in enumerate(levels)}
                if unknown := [each for each in met if each not in places]:
                    raise InputError(
                        f"{self.variables[name].text} has the new level '{unknown[0]}'"
                    )
                codes = np.array([places[each] for each in met])[value.codes]
                values[name] = pd.Categorical.from_codes(
                    codes, pd.Index([f"L{i}" for i in range(len(levels))])
                )
        return pd.DataFrame(values, index=range(rows))

    def matrix(self, frame: pd.DataFrame) -> np.ndarray:
        """The same columns for new rows."""
        sheet = read_table(frame, [], all_rows=True)
        values, kept = self._evaluate(sheet, self.variables)
        if not kept.all():
            raise sheet.error(int(kept.argmin()), "a value is missing")
        coded = self._coded(values, len(kept))
        return np.array(self.spec.get_model_matrix(coded, context={}), float).reshape(len(kept), -1)
