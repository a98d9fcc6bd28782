"""From data in its own units to the problem with unit noise and a N(0, I) prior, and back.

A given prior variance is used exactly: β ~ N(0, τ²I) on the columns as they are. Otherwise the
prior is scaled to the data. The intercept is centred on the mean response, and it and the effect of
one standard deviation of each column have the response's standard deviation. Powers, interactions
and a factor's levels are first made orthogonal to lower terms of the same variables. So α depends
neither on units and origins nor on which level is the reference.
"""

from __future__ import annotations

import math

import numpy as np
from numpy import ndarray

from predbench import InputError

from .algebra.spectrum import EPS, Spectrum
from .data.layout import Layout


class ExactFit(InputError):
    """There are residual degrees of freedom, but no residuals."""


class Scaling:
    """Without a `layout` or a given prior, an intercept is added unless a column is constant."""

    def __init__(
        self,
        X: ndarray,
        y: ndarray,
        noise_variance: float | None = None,
        prior_variance: float | None = None,
        layout: Layout | None = None,
    ) -> None:
        for name, value in (("noise_variance", noise_variance), ("prior_variance", prior_variance)):
            if value is not None and not 1e-100 < value < 1e100:
                raise InputError(f"{name}: should be a positive number, got {value!r}")
        self.estimated, self.given_prior = noise_variance is None, prior_variance
        self.added_intercept, self.centre = False, 0.0
        self.ones: ndarray | None = None  # the coefficients that make a column of ones
        if prior_variance is None:
            self._standardise(X, y, layout)
        self.prior_sd = self.noise_sd = 1.0
        if noise_variance is None:
            noise_variance = _residual_variance(self.design(X), self.response(y), self.centre)
        spread = math.sqrt((y - self.centre) @ (y - self.centre) / len(y))
        self.noise_variance, self.noise_sd = noise_variance, math.sqrt(noise_variance)
        if prior_variance:
            self.prior_sd = math.sqrt(prior_variance)
        else:
            self.prior_sd = spread if spread > 8 * EPS * abs(self.centre) else self.noise_sd

    def _standardise(self, X: ndarray, y: ndarray, layout: Layout | None) -> None:
        n, p = X.shape
        columns = np.array(X.T, order="C")
        means = columns.sum(axis=1) / n
        columns -= means[:, None]
        sds = np.sqrt(np.einsum("ij,ij->i", columns, columns) / n)
        constant = sds <= 16 * EPS * np.abs(means)
        self.ones = np.zeros(p)
        if (anchors := constant & (means != 0)).any():
            self.ones[anchors.argmax()] = 1 / means[anchors.argmax()]
        elif layout is None:
            self.added_intercept = True
        else:  # a formula without an intercept may still span one, as with all of a factor's levels
            self.ones = Spectrum(X, np.ones(n)).fit
            if np.abs(X @ self.ones - 1).max() > 1e-9:
                self.ones, means, columns = None, np.zeros(p), X.T
                sds = np.sqrt(np.mean(columns**2, axis=1))
        self.means, self.kept = means, np.flatnonzero(~constant)
        self.centre = 0.0 if self.ones is None else float(y.sum()) / n
        self.sds, self.mixing = sds[self.kept], None
        # With many more columns than rows, a tight intercept would let centring give away each
        # left-out response.
        self.intercept_scale = math.sqrt(max(1, len(self.kept) / n))
        if layout:
            self.mixing = _orthogonalising(columns[self.kept].T / self.sds, layout, self.kept)

    def design(self, X: ndarray) -> ndarray:
        factor = self.prior_sd / self.noise_sd
        if self.given_prior is not None:
            return X if factor == 1 else X * factor
        columns = np.empty((1 + len(self.kept), len(X)))
        columns[0] = factor * self.intercept_scale
        every = len(self.kept) == X.shape[1]
        np.subtract(X.T if every else X.T[self.kept], self.means[self.kept, None], out=columns[1:])
        columns[1:] *= (factor / self.sds)[:, None]
        if self.mixing is not None:
            columns = np.concatenate([columns[:1], self.mixing.T @ columns[1:]])
        return columns[self.ones is None :].T

    def response(self, y: ndarray) -> ndarray:
        return (y - self.centre) / self.noise_sd

    def _unit_intercept(self) -> ndarray:
        assert self.ones is not None
        return np.concatenate([[1.0], self.ones]) if self.added_intercept else self.ones

    def coefficients(self, p: int) -> tuple[ndarray, ndarray]:
        """The matrix and the offset that turn scaled coefficients into those of the p columns."""
        if self.given_prior is not None:
            return self.prior_sd * np.eye(p), np.zeros(p)
        mixing = np.eye(len(self.kept)) if self.mixing is None else self.mixing
        slopes = np.zeros((p + self.added_intercept, mixing.shape[1]))
        slopes[self.kept + self.added_intercept] = mixing / self.sds[:, None]
        if self.ones is None:
            return self.prior_sd * slopes, np.zeros(p)
        ones = self._unit_intercept()
        slopes -= np.outer(ones, self.means @ slopes[self.added_intercept :])
        return self.prior_sd * np.column_stack(
            [ones * self.intercept_scale, slopes]
        ), self.centre * ones

    def describe(self) -> str:
        noise = "estimated from the least-squares residuals" if self.estimated else "as given"
        if self.given_prior is not None:
            prior = f"each coefficient N(0, {self.given_prior:g}), as given"
        elif self.ones is None:
            prior = f"sd {self.prior_sd:.4g} for the effect of each column's root mean square"
        else:
            sd = self.prior_sd * self.intercept_scale
            prior = (
                f"scaled to the data, with sd {self.prior_sd:.4g} for the effect of one sd of each"
                f" column, and N({self.centre:.4g}, {sd:.4g}²) for the mean response"
            )
        return f"Noise variance {self.noise_variance:.4g}, {noise}. Prior: {prior}."


def _orthogonalising(Z: ndarray, layout: Layout, kept: ndarray) -> ndarray:
    """M such that each column of ZM has variance 1 and is orthogonal to the terms below it."""
    variables = [layout.variables[j] for j in kept]
    identity, pieces = np.eye(len(kept)), [np.empty((len(kept), 0))]
    for group in dict.fromkeys(variables):
        own = sorted(
            (j for j, each in enumerate(variables) if each == group),
            key=lambda j: layout.degrees[kept[j]],
        )
        below = [j for j, each in enumerate(variables) if each < group]
        recipe, rest = identity[:, own], Z[:, own]
        if below:
            explained = np.linalg.lstsq(Z[:, below], rest, rcond=None)[0]
            recipe, rest = recipe - identity[:, below] @ explained, rest - Z[:, below] @ explained
        while rest.shape[1]:
            R = np.asarray(np.linalg.qr(rest, mode="r")) / math.sqrt(len(Z))
            sizes = np.pad(np.abs(np.diag(R)), (0, rest.shape[1] - len(R)))
            if sizes.min() > 1e-9:
                pieces.append(recipe @ np.linalg.inv(R) * np.sign(np.diag(R)))
                break
            aliased = np.argmax(sizes <= 1e-9)
            recipe, rest = np.delete(recipe, aliased, axis=1), np.delete(rest, aliased, axis=1)
    return np.hstack(pieces)


def _residual_variance(X: ndarray, y: ndarray, centre: float) -> float:
    fit = Spectrum(X, y)
    ask = "so the noise variance cannot be estimated; give it (noise_variance, or --noise-variance)"
    if fit.rank >= len(y):
        count = "1 sample" if len(y) == 1 else f"{len(y)} rows"
        raise InputError(f"the model has as many free coefficients as the data's {count}, {ask}")
    e = fit.residuals()
    variance = float(e @ e) / (len(y) - fit.rank)
    if variance <= (8 * EPS * centre) ** 2:
        raise ExactFit(f"the model fits the response exactly, {ask}")
    return variance
