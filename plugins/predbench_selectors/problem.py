"""A user's arrays or data frame, as a regression under a model."""

import sys
from collections.abc import Mapping
from typing import TypeGuard

import numpy as np
from numpy import ndarray
lazy import pandas as pd

import predbench
from predbench import InputError

from . import calling
from .models.fits import Rows
from .models.working import WorkingModel
from .regression import Regression
from .sample import KNOWN_VARIANCE
from .scaling import Scaling
lazy from .data.design import Design
lazy from .data.frames import coded_response, frame_design, require_aligned

LARGEST = 1e50  # so that sums of squares of products stay finite
SEPARATED = (
    "The data is separated: the loss never rises as some coefficients grow, so only the prior"
    " bounds those. There is no posterior at alpha = inf, and alpha is capped at {:g}."
)
Seed = int | np.random.Generator | None
ModelChoice = str | predbench.Model | Mapping[str, object] | None


class Problem(Regression):
    """A regression that selectors can be called on.

    Attributes:
        design: What a formula made of the data, if there was one.
        width: The number of columns of the data's own design.
        columns: Their names, if an array of them came from a data frame.
    """

    def __init__(
        self,
        data: Design | Rows,
        model: WorkingModel,
        noise_variance: float | None,
        prior_variance: float | None,
    ) -> None:
        if noise_variance not in (None, 1) and not model.has_noise_variance:
            raise InputError(f"noise_variance: the model '{model.name}' has none")
        self.design = None if isinstance(data, Rows) else data
        rows = Rows(data.X, data.y, data.offset)
        layout = self.design.layout if self.design else None
        super().__init__(rows, Scaling.fitted(model, rows, noise_variance, prior_variance, layout))
        self.width = data.X.shape[1]
        self.columns: list[str] = []

    @property
    def names(self) -> list[str]:
        if self.design:
            return self.design.names
        added = ["Intercept"] if self.scaling.columns.adds_intercept else []
        return [*added, *(self.columns or (f"x{j + 1}" for j in range(self.width)))]

    def output(self, method: predbench.Method, seed: Seed) -> object:
        """What the selector returns."""
        calling.require_applies(method, self.scaling.model)
        rng = np.random.default_rng(seed) if method.random else None
        return method.apply_one(calling.arguments(method, self.fits), rng)

    def keep_fit_from_search(self, alpha: float) -> None:
        if fit := self.fits.fit_after_search(alpha):
            self._fitted[alpha, False] = fit

    def notes(self) -> list[str]:
        """Sentences on what the data cannot tell."""
        notes = []
        is_free = np.count_nonzero(self.scaling.matrix(), axis=1).tolist()
        if fixed := [name for name, free in zip(self.names, is_free, strict=True) if not free]:
            notes.append(f"Fixed at 0, since other terms already hold them: {', '.join(fixed)}.")
        if self.fits.spectrum.rank < self.fits.X.shape[1]:
            notes.append(
                "The data cannot tell all the coefficients apart; there, the prior decides."
            )
        if not self.fits.has_minimiser:
            notes.append(SEPARATED.format(self.fits.max_alpha))
        return notes

    def new_rows(self, X: object) -> tuple[ndarray, ndarray | None]:
        """The scaled design of new covariates, and their offset in the data's units."""
        if self.design and is_frame(X):
            return self.scaling.design(self.design.matrix(X)), self.design.offset_of(X)
        if self.design and self.design.offset is not None:
            raise InputError("the formula has an offset, so give the new rows as a data frame")
        if self.columns and is_frame(X):
            if missing := [name for name in self.columns if name not in X.columns]:
                raise InputError(f"X has no column '{missing[0]}'")
            X = X[self.columns]
        array = _array(X, "X", 2)
        if array.shape[1] != self.width:
            raise InputError(f"X has {array.shape[1]} columns, and the model has {self.width}")
        return self.scaling.design(array), None


def working_model(choice: ModelChoice) -> WorkingModel:
    if choice is None or choice == KNOWN_VARIANCE.name:
        return KNOWN_VARIANCE
    return predbench.find_model("selector", choice)


def model_hint(y: ndarray, spelling: str) -> str:
    """If a response suits another model than a Gaussian one, a sentence that names it.

    Args:
        y: The responses.
        spelling: How to ask for a model, with {} in the place of its name.
    """
    first_few = y[:3].tolist()  # which settle it for most data
    if len(set(first_few)) == 3 and not all(each.is_integer() for each in first_few):
        return ""
    start = "The model is Gaussian, but the response"
    if len(values := np.unique(y)) == 2:
        recode = "" if values.tolist() == [0, 1] else "code them as 0 and 1, and "
        return f"{start} has only two values: {recode}consider {spelling.format('logistic')}."
    if len(values) > 2 and values[0] >= 0 and np.all(values == np.floor(values)):
        return (
            f"{start} is whole numbers. If they are counts, consider {spelling.format('poisson')}."
        )
    return ""


def read_data(X: object, y: object, formula: str | None, intercept: bool) -> Design | Rows:
    """Arrays, or the design of a data frame."""
    if "pandas" in sys.modules:
        require_aligned(X, y)
    if formula is not None or is_frame(X):
        return frame_design(X, y, formula, intercept)  # type: ignore[arg-type]
    if _is_labels(y):
        y = coded_response(y)  # type: ignore[arg-type]
    rows = Rows(_array(X, "X", 2), _array(y, "y", 1))
    if len(rows.X) != len(rows.y):
        raise InputError(f"X has {len(rows.X)} rows and y has {len(rows.y)}")
    return rows


def _is_labels(y: object) -> bool:
    is_flat = isinstance(y, list | tuple) or getattr(y, "ndim", 0) == 1
    return is_flat and isinstance(next(iter(y), None), str)  # type: ignore[call-overload]


def is_frame(value: object) -> TypeGuard[pd.DataFrame]:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def _array(values: object, name: str, dimensions: int) -> ndarray:
    array = _real_numbers(values, name)
    if dimensions == 2 and array.ndim == 1:
        array = array[:, None]
    elif dimensions == 1 and array.shape[1:] == (1,):
        array = array[:, 0]
    if array.ndim != dimensions or not array.size:
        raise InputError(
            f"{name} must be a non-empty array of {dimensions} dimensions, not {array.shape}"
        )
    if array.size > predbench.MAX_CELLS:
        raise InputError(
            f"{name} has {array.size:,} entries, and the limit is {predbench.MAX_CELLS:,}"
        )
    if not -LARGEST < array.min() <= array.max() < LARGEST:
        place = np.argwhere(~(np.abs(array) < LARGEST))[0]
        raise InputError(f"{name}{place.tolist()} is {array[tuple(place)]:g}")
    return array


def _real_numbers(values: object, name: str) -> ndarray:
    try:
        if hasattr(values, "filled"):  # a masked array
            return np.ma.asarray(values, float).filled(np.nan)
        array = np.asarray(values)
        if array.dtype.kind != "c":
            return array.astype(float, copy=False)
    except TypeError, ValueError:
        pass
    raise InputError(f"{name} must hold real numbers")
