"""Seeded subsamples of real data, scored on the rows that they leave out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
from numpy import ndarray

from predbench import InputError

from ..algebra.spectrum import Spectrum
from ..sample import Sample, TestSet, Units
from . import parts
from .linear import Count


@dataclass(frozen=True)
class Subsamples:
    X: ndarray
    y: ndarray
    beta: ndarray  # the least-squares fit to all the rows
    units: Units
    n: int
    test_size: int
    note: str

    @cached_property
    def error_root(self) -> ndarray:
        """A root of the full-data fit's sandwich covariance."""
        fit = Spectrum(self.X, self.y)
        scores = fit.U * fit.residuals()
        return fit.V / fit.root @ np.linalg.qr(scores.T).R.T

    def validate(self, metrics: Sequence[str]) -> None:
        if "kl_risk" in metrics:
            raise InputError(
                "metrics: kl_risk needs a known truth; on real data use log_loss or regret"
            )

    def __call__(self, rng: np.random.Generator) -> Sample:
        size = min(self.n + self.test_size, len(self.y))
        train, test = np.split(rng.choice(len(self.y), size, replace=False), [self.n])
        X, y = self.X, self.y
        # A subsample is closer to the full-data fit than a fresh sample is to the truth.
        beta = self.beta + self.error_root @ rng.standard_normal(self.error_root.shape[1])
        return Sample(
            X.take(train, axis=0),
            y[train],
            beta,
            lambda: TestSet(X[test], y[test]),
            self.units,
        )


def subsample(
    n: Count,
    formula: str,
    file: Path | None = None,
    dataset: str | None = None,
    sheet: str | None = None,
    decimal: Literal[".", ","] | None = None,
    noise_variance: parts.Scale | None = None,
    prior_variance: parts.Scale | None = None,
    test_size: Count = 1000,
    encoding: str | None = None,
    all_rows: bool = False,
) -> Subsamples:
    """The design is built and scaled on all the rows, so a subsample may lack a factor's level."""
    if (file is None) == (dataset is None):
        raise InputError("file: give either a file or the name of an R dataset in `dataset`")
    stamp = file and (file.stat().st_mtime_ns, file.stat().st_ctime_ns, file.stat().st_size)
    variances = noise_variance, prior_variance
    X, y, beta, units, note = _scaled(
        file or dataset, stamp, formula, sheet, decimal, encoding, all_rows, *variances
    )
    if n >= len(y):
        raise InputError(
            f"n: the data has {len(y):,} usable rows, and some must be held out; got {n:,}"
        )
    return Subsamples(X, y, beta, units, n, test_size, note)


@lru_cache(maxsize=8)
def _scaled(
    source: Path | str,
    stamp: object,
    formula: str,
    sheet: str | None,
    decimal: str | None,
    encoding: str | None,
    all_rows: bool,
    noise_variance: float | None,
    prior_variance: float | None,
) -> tuple[ndarray, ndarray, ndarray, Units, str]:
    from ..data.design import load_design
    from ..scaling import Scaling

    design = load_design(source, formula, sheet, decimal, encoding, all_rows)
    scaling = Scaling(design.X, design.y, noise_variance, prior_variance, design.layout)
    X, y = scaling.design(design.X), scaling.response(design.y)
    names = {name: place for place, name in enumerate(design.names)}
    units = Units(scaling.coefficients(len(names))[0], scaling.noise_sd, names)
    return (
        X,
        y,
        Spectrum(X, y).fit,
        units,
        " ".join([design.describe(), *design.notes, scaling.describe()]),
    )
