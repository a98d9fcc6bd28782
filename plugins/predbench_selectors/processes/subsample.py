"""Seeded subsamples of real data, scored on the rows that they leave out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy import ndarray

from predbench import InputError

from ..data.layout import Layout
from ..laws import TestSet
from ..models.fits import Rows
from ..models.working import WorkingModel
from ..regression import Regression
from ..sample import Sample
from ..scaling import Scaling
from .parts import Count, Scale
from .source import Recipe, Source
lazy from ..data.design import load_design


class _Table(NamedTuple):
    rows: Rows
    names: list[str]
    layout: Layout
    note: str


def subsample(
    n: Count,
    formula: str,
    file: Path | None = None,
    dataset: str | None = None,
    sheet: str | None = None,
    decimal: Literal[".", ","] | None = None,
    noise_variance: Scale | None = None,
    prior_variance: Scale | None = None,
    test_size: Count = 1000,
    encoding: str | None = None,
    all_rows: bool = False,
) -> Recipe:
    """The design is built and scaled on all the rows, so a subsample may lack a factor's level."""
    if (file is None) == (dataset is None):
        raise InputError("file: give either a file or the name of an R dataset in `dataset`")
    stamp = file and (file.stat().st_mtime_ns, file.stat().st_ctime_ns, file.stat().st_size)
    table = _read(file or dataset, stamp, formula, sheet, decimal, encoding, all_rows)
    if n >= len(table.rows.y):
        raise InputError(
            f"n: the data has {len(table.rows.y):,} usable rows, and some must be held out;"
            f" got {n:,}"
        )
    return _Subsampling(table, n, test_size, noise_variance, prior_variance)


@lru_cache(maxsize=8)
def _read(
    source: Path | str,
    stamp: object,
    formula: str,
    sheet: str | None,
    decimal: str | None,
    encoding: str | None,
    all_rows: bool,
) -> _Table:
    design = load_design(source, formula, sheet, decimal, encoding, all_rows)
    rows = Rows(np.ascontiguousarray(design.X), design.y, design.offset)
    return _Table(rows, design.names, design.layout, " ".join([design.describe(), *design.notes]))


@dataclass(frozen=True)
class _Subsampling(Recipe):
    table: _Table
    n: int
    test_size: int
    noise_variance: float | None
    prior_variance: float | None

    def under(self, model: WorkingModel) -> Source:
        rows, names, layout, note = self.table
        scaling = Scaling.fitted(model, rows, self.noise_variance, self.prior_variance, layout)
        return Subsamples(model, rows, names, scaling, self.n, self.test_size, note)


@dataclass(frozen=True)
class Subsamples(Source):
    model: WorkingModel
    rows: Rows
    coefficients: list[str]
    scaling: Scaling
    n: int
    test_size: int
    about_rows: str

    @property
    def note(self) -> str:
        return f"{self.about_rows} {self.scaling.describe()}"

    @property
    def lacks_entropy(self) -> str:
        return "real data has no known truth"

    def names(self) -> Sequence[str]:
        return self.coefficients

    def check_coefficients_exist(self) -> None:
        if "convex" in self.model.groups and not self._whole.fits.has_minimiser:
            raise InputError("the data is separated, so it has no best coefficients")

    @cached_property
    def _whole(self) -> Regression:
        return Regression(self.rows, self.scaling)

    @cached_property
    def full_fit(self) -> ndarray:
        """The minimiser of the model's loss on all the rows."""
        return self.scaling.reported(self._whole.fit(np.inf).mean)

    @cached_property
    def _error_root(self) -> ndarray:
        """A root of that fit's sandwich covariance."""
        information = self._whole.fits.information()
        scores_root = np.linalg.qr(information.scores.T).R.T
        return self.scaling.matrix() @ information.root @ scores_root

    def population(self, rng: np.random.Generator) -> ndarray:
        """The coefficients of the population that the rows came from, drawn around the full fit.

        A subsample's fit differs from the full fit with only 1 − n/N of its sampling variance. The
        full fit's own error makes up the rest.
        """
        return self.full_fit + self._error_root @ rng.standard_normal(self._error_root.shape[1])

    def __call__(self, rng: np.random.Generator) -> Sample:
        total = len(self.rows.y)
        chosen = rng.choice(total, min(self.n + self.test_size, total), replace=False)
        return _Subsample(self, self.rows.take(chosen[: self.n]), chosen[self.n :], rng)

    def test_set(self, which: ndarray) -> TestSet:
        X, y, offset = self.rows.take(which)
        return TestSet(X, y, offset=offset)


class _Subsample(Sample):
    def __init__(
        self, source: Subsamples, rows: Rows, held_out: ndarray, rng: np.random.Generator
    ) -> None:
        super().__init__(
            rows.X,
            rows.y,
            beta=lambda: source.population(rng),
            test=lambda: source.test_set(held_out),
            offset=rows.offset,
            names=source.coefficients,
            scaling=source.scaling,
        )
        self._source = source

    @property
    def benchmark(self) -> ndarray:
        return self._source.full_fit.copy()
