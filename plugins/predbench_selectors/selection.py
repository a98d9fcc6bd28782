"""Choose α for a user's own data."""

from __future__ import annotations

import sys
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

import predbench
from predbench import InputError

from .algebra.spectrum import Dataset
from .posterior import Posterior
from .scaling import Scaling
from .search import Loss
from .task import SelectorTask, as_loss

if TYPE_CHECKING:
    import pandas as pd

    from .data.design import Design

_TASK = SelectorTask()
Seed = int | np.random.Generator | None


class Problem:
    """A regression, scaled once for any number of selectors."""

    def __init__(
        self,
        X: ndarray,
        y: ndarray,
        noise_variance: float | None,
        prior_variance: float | None,
        design: Design | None = None,
    ) -> None:
        self.design, self.width = design, X.shape[1]
        self.scaling = Scaling(
            X, y, noise_variance, prior_variance, design.layout if design else None
        )
        self.data = Dataset(self.scaling.design(X), self.scaling.response(y))

    @classmethod
    def of(
        cls, X: Any, y: Any, formula: str | None, noise: float | None, prior: float | None
    ) -> Problem:
        if formula is not None or _is_frame(X):
            from .data.frames import frame_design

            design = frame_design(X, y, formula, intercept=prior is None)
            return cls(design.X, design.y, noise, prior, design)
        X, y = _array(X, "X", 2), _array(y, "y", 1)
        if len(X) != len(y):
            raise InputError(f"X has {len(X)} rows and y has {len(y)}")
        return cls(X, y, noise, prior)

    def output(self, method: predbench.Method, seed: Seed) -> Any:
        rng = np.random.default_rng(seed) if method.random else None
        return method.apply_one((self.data.X, self.data.y), rng)

    def loss(self, method: predbench.Method, seed: Seed) -> Loss | None:
        return as_loss(self.output(method, seed))

    def select(self, method: predbench.Method, seed: Seed) -> Selection:
        output = self.output(method, seed)
        posterior = _TASK.accept(_TASK.finish(output, self.data), self.data, method)
        return Selection(method.label, self, posterior, getattr(output, "max_alpha", np.inf))

    def rows(self, X: Any) -> ndarray:
        """New covariates, scaled."""
        if self.design and _is_frame(X):
            return self.scaling.design(self.design.matrix(X))
        X = _array(X, "X", 2)
        if X.shape[1] != self.width:
            raise InputError(f"X has {X.shape[1]} columns, and the model has {self.width}")
        return self.scaling.design(X)


class Selection:
    """A selector's `alpha`, with the posterior at it in the data's own units."""

    def __init__(
        self, method: str, problem: Problem, posterior: Posterior, max_alpha: float
    ) -> None:
        self.method, self.alpha, self.max_alpha = method, posterior.alpha, max_alpha
        self._problem, self._posterior = problem, posterior
        self.noise_variance = problem.scaling.noise_variance

    def __repr__(self) -> str:
        return f"Selection(method={self.method!r}, alpha={self.alpha:.6g})"

    @property
    def model(self) -> str:
        """The noise variance and the prior that were used, in words."""
        return self._problem.scaling.describe()

    @property
    def names(self) -> list[str]:
        """Of the coefficients. An intercept that was added comes first."""
        problem = self._problem
        if problem.design:
            return problem.design.names
        return ["Intercept"] * problem.scaling.added_intercept + [
            f"x{j + 1}" for j in range(problem.width)
        ]

    @cached_property
    def _units(self) -> tuple[ndarray, ndarray]:
        return self._problem.scaling.coefficients(self._problem.width)

    @property
    def mean(self) -> ndarray:
        return self._units[0] @ self._posterior.mean + self._units[1]

    @property
    def covariance(self) -> ndarray:
        root = self._posterior.times_root(self._units[0])
        return root @ root.T

    @property
    def sd(self) -> ndarray:
        return np.linalg.norm(self._posterior.times_root(self._units[0]), axis=1)

    def interval(self, level: float = 0.95) -> ndarray:
        """Central credible intervals: a row of two ends for each coefficient."""
        from statistics import NormalDist

        if not 0 < level < 1:
            raise InputError(f"level: should be between 0 and 1, got {level!r}")
        half = NormalDist().inv_cdf((1 + level) / 2) * self.sd
        return np.column_stack([self.mean - half, self.mean + half])

    def table(self, level: float = 0.95) -> pd.DataFrame:
        import pandas as pd

        low, high = self.interval(level).T
        return pd.DataFrame(
            {"mean": self.mean, "sd": self.sd, "low": low, "high": high}, self.names
        )

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The predictive mean for new rows and, on request, its sd, noise included."""
        rows, scaling = self._problem.rows(X), self._problem.scaling
        mean = scaling.centre + scaling.noise_sd * (rows @ self._posterior.mean)
        if not return_std:
            return mean
        return mean, scaling.noise_sd * np.sqrt(
            1 + np.sum(self._posterior.times_root(rows) ** 2, axis=1)
        )

    def predictive(self, X: Any) -> Any:
        """The predictive law of each new row, as a frozen `scipy.stats.norm`."""
        from scipy.stats import norm

        return norm(*self.predict(X, return_std=True))


def select(
    X: Any,
    y: Any = None,
    method: str | predbench.Method = "bcv",
    *,
    formula: str | None = None,
    noise_variance: float | None = None,
    prior_variance: float | None = None,
    seed: Seed = 0,
    shuffle: bool | None = None,
    **options: Any,
) -> Selection:
    """Choose α, for arrays, for a data frame and a response, or for a data frame and a `formula`.

    By default the noise variance is estimated, and the prior is scaled to the data and has an
    intercept. A given `prior_variance` applies to the columns exactly as they are. `shuffle` is for
    selectors that depend on row order. Further keywords are the selector's options.
    """
    found = _method(method, shuffle, options)
    return Problem.of(X, y, formula, noise_variance, prior_variance).select(found, seed)


def criterion(
    X: Any,
    y: Any,
    alphas: ArrayLike,
    method: str | predbench.Method = "bcv",
    *,
    formula: str | None = None,
    noise_variance: float | None = None,
    prior_variance: float | None = None,
    seed: Seed = 0,
    shuffle: bool | None = None,
    **options: Any,
) -> ndarray:
    """The loss that a selector minimises, at each α. It is that of the scaled problem."""
    found = _method(method, shuffle, options)
    points = np.asarray(alphas, float)
    if not (points >= 0).all():
        raise InputError("alphas: should all be in [0, inf]")
    loss = Problem.of(X, y, formula, noise_variance, prior_variance).loss(found, seed)
    if loss is None:
        raise InputError(f"'{found.label}' gives alpha directly, and minimises no loss")
    return loss(points.ravel()).reshape(points.shape)[()]


def _method(
    method: str | predbench.Method, shuffle: bool | None, options: dict[str, Any]
) -> predbench.Method:
    found = predbench.find_method("selector", method)
    if shuffle is not None and any(each.name == "shuffle" for each in found.parameters):
        options = {"shuffle": shuffle, **options}
    return predbench.find_method("selector", found, **options)


def _is_frame(value: Any) -> bool:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def _array(values: Any, name: str, dimensions: int) -> ndarray:
    try:
        array = (
            np.ma.filled(values.astype(float), np.nan)
            if hasattr(values, "filled")
            else np.asarray(values)
        )
        array = array.astype(
            float, copy=False, casting="unsafe" if array.dtype.kind != "c" else "safe"
        )
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold real numbers") from None
    if array.ndim == 3 - dimensions and (dimensions == 2 or array.shape[1] == 1):
        array = array[:, None] if dimensions == 2 else array[:, 0]
    if array.ndim != dimensions or not array.size:
        raise InputError(
            f"{name} must be a non-empty array of {dimensions} dimensions, not {array.shape}"
        )
    if array.size > predbench.MAX_CELLS:
        raise InputError(
            f"{name} has {array.size:,} entries, and the limit is {predbench.MAX_CELLS:,}"
        )
    if not -1e50 < array.min() <= array.max() < 1e50:
        place = np.argwhere(~(np.abs(array) < 1e50))[0]
        raise InputError(f"{name}{place.tolist()} is {array[tuple(place)]:g}")
    return array
