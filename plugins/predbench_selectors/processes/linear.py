"""Simulated regressions: y = x'β + a further mean + noise, and then contamination."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le, MinLen
from numpy import ndarray
from numpy.random import Generator

from predbench import InputError

from ..data.layout import MAX_COLUMNS, check_size
from ..sample import Sample, TestSet, Units
from . import parts

Count = Annotated[int, Ge(1)]
_NORMAL_COVARIATES, _LINEAR_MEAN = parts.NormalCovariates(), parts.LinearMean()
_NORMAL_NOISE, _CLEAN = parts.NormalNoise(), parts.Clean()


@dataclass(frozen=True)
class Linear:
    """`beta` is padded with zeros up to `p`. The working model lacks the covariates in `omit`.

    It has no intercept, and takes `noise_variance` and `prior_variance` as known.
    """

    n: Count
    beta: Annotated[tuple[parts.Real, ...], MinLen(1)]
    p: Annotated[int, Ge(1), Le(MAX_COLUMNS)] | None = None
    omit: tuple[Count, ...] = ()
    covariates: parts.Covariates = _NORMAL_COVARIATES
    mean: parts.Mean = _LINEAR_MEAN
    noise: parts.Noise = _NORMAL_NOISE
    contamination: parts.Contamination = _CLEAN
    noise_variance: parts.Scale = 1.0
    prior_variance: parts.Scale = 1.0
    test_size: Count = 200

    def __post_init__(self) -> None:
        p = self.p or len(self.beta)
        if not len(self.beta) <= min(p, MAX_COLUMNS):
            raise InputError(
                f"beta: {len(self.beta)} coefficients, but p is at most {min(p, MAX_COLUMNS)}"
            )
        if any(each > p for each in self.omit):
            raise InputError(f"omit: there are only {p} covariates, got {max(self.omit)}")
        if len(set(self.omit)) == p:
            raise InputError("omit: no covariate would be left")
        check_size("n", self.n, p)
        check_size("test_size", self.test_size, p)

    def validate(self, metrics: Sequence[str]) -> None:
        if "kl_risk" in metrics and not self._known_law:
            raise InputError(
                "metrics: kl_risk needs the law of y given the model's covariates, which has"
                " no closed form for this data; use log_loss or regret"
            )

    @cached_property
    def _beta(self) -> ndarray:
        return np.pad(np.array(self.beta, float), (0, (self.p or len(self.beta)) - len(self.beta)))

    @cached_property
    def _kept(self) -> ndarray:
        return np.setdiff1d(np.arange(len(self._beta)), np.array(self.omit, int) - 1)

    @cached_property
    def _projection(self) -> tuple[ndarray, float]:
        """The best linear fit to x'β from the kept covariates, and the variance that is left."""
        kept, lost = self._kept, np.unique(np.array(self.omit, int)) - 1
        fit, omitted = self._beta[kept], self._beta[lost]

        def correlation(rows: ndarray, columns: ndarray) -> ndarray:
            return self.covariates.correlation ** np.abs(rows[:, None] - columns)

        left = omitted @ correlation(lost, lost) @ omitted
        if self.covariates.correlation and omitted.any():
            shared = correlation(kept, lost) @ omitted
            borrowed = np.linalg.solve(correlation(kept, kept), shared)
            fit, left = fit + borrowed, left - shared @ borrowed
        return fit, float(left) * self.covariates.variance

    @cached_property
    def _omitted_is_noise(self) -> bool:
        """Whether y given the kept covariates follows the noise law, with a larger variance."""
        if (
            not self.omit
            or self.mean.kind != "linear"
            or (self.noise.heteroskedastic and 1 in self.omit)
        ):
            return False
        return self._projection[1] == 0 or self.covariates.kind == self.noise.kind == "normal"

    @property
    def _known_law(self) -> bool:
        return self.contamination.kind == "none" and (not self.omit or self._omitted_is_noise)

    @cached_property
    def _scaled(self) -> tuple[float, float, ndarray, Units | None]:
        """The factors on X and y, the scaled pseudo-true value, and the way back."""
        sigma, tau = math.sqrt(self.noise_variance), math.sqrt(self.prior_variance)
        units = Units(tau * np.eye(len(self._kept)), sigma, {}) if (sigma, tau) != (1, 1) else None
        return (
            tau / sigma,
            1 / sigma,
            self._projection[0] * self.contamination.attenuation() / tau,
            units,
        )

    def __call__(self, rng: Generator) -> Sample:
        X, y, variance = self._rows(rng, self.n)
        y += np.sqrt(variance) * self.noise.draw(rng, self.n)
        self.contamination.spoil(rng, X, y)
        x_scale, y_scale, beta, units = self._scaled
        X = X[self._kept] if self.omit else X
        if units:
            X, y = X * x_scale, y * y_scale
        return Sample(X.T, y, beta, lambda: self._test(rng), units)

    def _rows(self, rng: Generator, n: int) -> tuple[ndarray, ndarray, ndarray | float]:
        """Covariates, transposed, with the mean and variance of y given all of them."""
        law = self.covariates
        X = law.draw(rng, n, len(self._beta))
        return (
            X,
            self._beta @ X + self.mean.extra(X, law.variance),
            self.noise.variances(X, law.variance),
        )

    def _test(self, rng: Generator) -> TestSet:
        X, mean, variance = self._rows(rng, self.test_size)
        if self._omitted_is_noise:
            mean, variance = self._projection[0] @ X[self._kept], variance + self._projection[1]
        mean, variance = self.contamination.moments(rng, X, mean, variance)
        x_scale, y_scale, _, _ = self._scaled
        variance = variance * y_scale**2
        entropy = (
            self.noise.entropy() + float(np.log(variance).mean()) / 2 if self._known_law else None
        )
        return TestSet(X[self._kept].T * x_scale, mean * y_scale, variance, entropy)
