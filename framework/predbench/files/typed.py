"""A column of a data frame or a Parquet file. It keeps its type, and its text is never altered."""

from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from .column import Column, Kind, refuse_first
from .labels import categorical, label_of
from .numerals import Numerals
from .written import WrittenColumn

# What pandas' infer_dtype calls them.
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")
_MIXTURES = ("mixed", "mixed-integer")


def column_of(series: pd.Series) -> Column:
    """Only a mixture of types, as pandas makes of a workbook's column, has no type to keep."""
    if isinstance(series.dtype, pd.ArrowDtype):
        series = pa.array(series).to_pandas(integer_object_nulls=True)
    column = TypedColumn(series)
    if column.holds in _MIXTURES:
        return _as_written(series)
    return column


def _as_written(series: pd.Series) -> WrittenColumn:
    return WrittenColumn.of_values(series.to_numpy(object, na_value="").tolist())


class TypedColumn:
    """Numbers, logical values, text, categories, or something else, such as dates."""

    def __init__(self, series: pd.Series) -> None:
        self.series = series
        self.holds = pd.api.types.infer_dtype(series, skipna=True)

    def take(self, rows: np.ndarray) -> TypedColumn:
        return TypedColumn(self.series.iloc[rows])

    def cell(self, row: int) -> str:
        if not self.filled[row]:
            return ""
        return label_of(self.series.iloc[row])

    @cached_property
    def filled(self) -> np.ndarray:
        if self.holds in _NUMBERS:
            return ~np.isnan(self.rough_numbers("."))
        if self.holds == "string":
            return self.series.fillna("").to_numpy(object) != ""
        return self.series.notna().to_numpy()

    @cached_property
    def _written(self) -> WrittenColumn:
        """For a caller who wants numbers from text or from categories."""
        if self.holds not in ("string", "categorical"):
            return WrittenColumn.of_values([])
        codes, distinct = pd.factorize(self.series, use_na_sentinel=False)
        return _as_written(pd.Series(np.asarray(distinct, object), dtype=object)).take(codes)

    @property
    def cells(self) -> pa.Array:
        return self._written.cells

    @property
    def numerals(self) -> Numerals:
        return self._written.numerals

    @cached_property
    def kind(self) -> Kind:
        if self.holds in _NUMBERS:
            return Kind.NUMBER
        if self.holds == "boolean":
            return Kind.LOGICAL
        if self.holds == "categorical":
            return Kind.LABEL
        if self.holds != "string":
            return Kind.UNCLEAR
        numeric = self.numerals.fits["."] | self.numerals.fits[","]
        if 2 * numeric.sum() > self._written.filled.sum():
            return Kind.UNCLEAR
        return Kind.LABEL

    def rough_numbers(self, mark: str) -> np.ndarray:
        if self.holds in (*_NUMBERS, "boolean"):
            return self.series.to_numpy(float, na_value=np.nan)
        return np.full(len(self.series), np.nan)

    def numbers(self, mark: str) -> np.ndarray:
        if self.holds in ("string", "categorical"):
            return self._written.numbers(mark)
        if self.kind is Kind.UNCLEAR:
            refuse_first(
                self.filled, f"which has the type {self.series.dtype}, and is not a number"
            )
        return self.rough_numbers(mark)

    def labels(self, exact: bool) -> tuple[pd.Categorical, dict[str, str]]:
        found = pd.Categorical(self.series)
        labels = [label_of(each) or None for each in found.categories.array]
        return categorical(found.codes, labels, sort=self.holds != "categorical"), {}
