"""Every leave-one-out fit from one decomposition.

With e the least-squares residuals and qᵢ = 1 − Σⱼ Uᵢⱼ², row i has, when it is left out,

    the gap        1 − hᵢ = qᵢ + Σⱼ Uᵢⱼ² cⱼ
    the residual       rᵢ = (eᵢ + Σⱼ Uᵢⱼ cⱼzⱼ) / (1 − hᵢ)
    the variance       vᵢ = 1 + Σⱼ Uᵢⱼ² dⱼcⱼ / (1 − hᵢ).

In this form nothing cancels as α grows, even for a row of leverage 1, where qᵢ = eᵢ = 0.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ...compiling import compiled
from ...spectrum import Spectrum
from .blocks import BLOCK, Series, Sloped, evaluate, normal_log_loss, space, sum_of_squares
from .student import NoisePrior, student_log_loss

CANCELS = 0.01  # qᵢ below which subtracting from 1 loses digits that matter
ROUNDING = 1e-13  # a share of the sum of squares below which what other rows leave is 0


class LeftOut(NamedTuple):
    """The ingredients of the sums above."""

    U: ndarray
    U_squared: ndarray
    d: ndarray
    z: ndarray
    e: ndarray
    q: ndarray
    least_q: float  # of those above zero

    @classmethod
    def of(cls, spectrum: Spectrum) -> LeftOut:
        U = spectrum.U
        U_squared, q = _squares_and_rests(U)
        e = spectrum.residuals()
        least_q = q.item(q.argmin())
        if spectrum.rank == len(q):
            q[:] = 0
            least_q = 1.0
        elif least_q < CANCELS:
            _mend_high_leverage(spectrum, q, e)
            least_q = float(q[q > 0].min(initial=1))
        return cls(U, U_squared, spectrum.d, spectrum.z, e, q, least_q)

    def at(self, alpha: float) -> tuple[ndarray, ndarray, ndarray]:
        """Each row's 1 − hᵢ, rᵢ and vᵢ − 1."""
        c = 1 / (1 + alpha * self.d)
        gap = self.q + c @ self.U_squared
        return gap, (self.e + (c * self.z) @ self.U) / gap, (self.d * c) @ self.U_squared / gap


@compiled
def _squares_and_rests(U: ndarray) -> tuple[ndarray, ndarray]:
    rank, n = U.shape
    squares = np.empty((rank, n))
    q = np.ones(n)
    for j in range(rank):
        for i in range(n):
            squares[j, i] = U[j, i] ** 2
            q[i] -= squares[j, i]
    return squares, q


class _Sums(NamedTuple):
    """The three sums, before any is divided by the gap."""

    gap: Series
    residual: Series
    spread: Series


@compiled
def _sums(left_out: LeftOut) -> _Sums:
    U, U_squared, d, z, e, q, _ = left_out
    return _Sums(
        gap=Series(q, U_squared, np.ones(len(d)), d, False),
        residual=Series(e, U, z, d, False),
        spread=Series(np.zeros(len(q)), U_squared, d, d, False),
    )


def _mend_high_leverage(spectrum: Spectrum, q: ndarray, e: ndarray) -> None:
    """H = UU' has H² = H and He = 0, which give such a row's q and e from the other rows."""
    rows = np.flatnonzero(q < CANCELS)
    H = spectrum.U[:, rows].T @ spectrum.U
    H[np.arange(len(rows)), rows] = 0
    leverage = 1 - q[rows]
    q[rows] = np.einsum("ij,ij->i", H, H) / leverage
    e[rows] = -(H @ e) / leverage
    exact = rows[q[rows] < len(q) * spectrum.noise**2]
    q[exact] = 0
    e[exact] = 0


class MeanField(NamedTuple):
    """For the mean-field posterior, vᵢ = 1 + Σⱼ ownⱼᵢ / (1 + α othersⱼᵢ)."""

    own: ndarray  # xᵢⱼ²
    others: ndarray  # the sum of those over the other rows
    reach: float  # an α above which every vᵢ has settled

    @classmethod
    def of(cls, X: ndarray) -> MeanField:
        own = np.square(X.T, order="C")
        return cls(own, *_sums_of_others(own))


@compiled
def _sums_of_others(own: ndarray) -> tuple[ndarray, float]:
    p, n = own.shape
    others = np.empty((p, n))
    reach = 0.0
    for j in range(p):
        top = 0
        for i in range(n):
            if own[j, i] > own[j, top]:
                top = i
        rest = 0.0
        for i in range(n):
            rest += own[j, i] * (i != top)
        total = rest + own[j, top]
        for i in range(n):
            others[j, i] = total - own[j, i]
        others[j, top] = rest  # the one row for which subtracting could cancel
        if rest > 0:
            reach += (1 + own[j, top]) / rest
    return others, reach


@compiled
def squared_errors(left_out: LeftOut, alphas: ndarray) -> ndarray:
    """The mean of rᵢ² at each α, and below it the slopes."""
    n = len(left_out.e)
    sums = _sums(left_out)
    totals = np.zeros((2, len(alphas)))
    for start in range(0, n, BLOCK):
        size = min(BLOCK, n - start)
        residual = space(size)
        inverse_gap = space(size)
        for k in range(len(alphas)):
            _residuals(sums, alphas[k], start, residual, inverse_gap)
            value, slope = sum_of_squares(residual)
            totals[0, k] += value / n
            totals[1, k] += slope / n
    return totals


@compiled
def log_losses(
    left_out: LeftOut, mean_field: MeanField | None, prior: NoisePrior | None, alphas: ndarray
) -> ndarray:
    """Likewise for the log loss: normal with unit noise, or Student if the noise has a prior."""
    n = len(left_out.e)
    sums = _sums(left_out)
    totals = np.zeros((2, len(alphas)))
    if prior is not None:
        rss = sum_of_squares(Sloped(left_out.e, left_out.e))[0]
    for start in range(0, n, BLOCK):
        size = min(BLOCK, n - start)
        residual = space(size)
        inverse_gap = space(size)
        variance = space(size)
        for k in range(len(alphas)):
            alpha = alphas[k]
            _residuals(sums, alpha, start, residual, inverse_gap)
            if mean_field is None:
                _variances(sums, alpha, start, inverse_gap, variance)
            else:
                _mean_field_variances(mean_field, alpha, start, variance)
            if prior is None:
                value, slope = normal_log_loss(residual, variance, None)
            else:
                _times_noise(left_out, prior, rss, alpha, residual, inverse_gap, variance)
                from_data = alpha * (n - 1)
                degrees = 2 * prior.a0 + from_data
                value, slope = student_log_loss(residual, variance, degrees, from_data)
            totals[0, k] += value / n
            totals[1, k] += slope / n
    return totals


@compiled
def _residuals(
    sums: _Sums, alpha: float, start: int, residual: Sloped, inverse_gap: Sloped
) -> None:
    """Fill in rᵢ, and 1/(1 − hᵢ) with the slope of log(1 − hᵢ)."""
    evaluate(sums.residual, alpha, start, residual)
    evaluate(sums.gap, alpha, start, inverse_gap)
    r, dr = residual
    inverse, growth = inverse_gap
    for i in range(len(r)):
        inverse[i] = 1 / inverse[i]
        growth[i] *= inverse[i]
        r[i] *= inverse[i]
        dr[i] = dr[i] * inverse[i] - r[i] * growth[i]


@compiled
def _variances(
    sums: _Sums, alpha: float, start: int, inverse_gap: Sloped, variance: Sloped
) -> None:
    evaluate(sums.spread, alpha, start, variance)
    v, dv = variance
    inverse, growth = inverse_gap
    for i in range(len(v)):
        spread = v[i] * inverse[i]
        v[i] = 1 + spread
        dv[i] = dv[i] * inverse[i] - spread * growth[i]


@compiled
def _mean_field_variances(
    mean_field: MeanField, alpha: float, start: int, variance: Sloped
) -> None:
    v, dv = variance
    for i in range(len(v)):
        v[i] = 1.0
        dv[i] = 0.0
    for j in range(len(mean_field.own)):
        own = mean_field.own[j, start:]
        others = mean_field.others[j, start:]
        for i in range(len(v)):
            c = 1 / (1 + alpha * others[i])
            v[i] += own[i] * c
            dv[i] -= (own[i] * c) * (alpha * others[i] * c)


@compiled
def _times_noise(
    left_out: LeftOut,
    prior: NoisePrior,
    rss: float,
    alpha: float,
    residual: Sloped,
    inverse_gap: Sloped,
    variance: Sloped,
) -> None:
    """Multiply vᵢ by bᵢ/aᵢ, where bᵢ = b₀ + α[RSS + Σ cⱼzⱼ² − (1 − hᵢ)rᵢ²]/2."""
    z = left_out.z
    squares = rss
    squares_slope = 0.0
    for j in range(len(z)):
        c = 1 / (1 + alpha * left_out.d[j])
        squares += c * z[j] ** 2
        squares_slope -= c * (alpha * left_out.d[j] * c) * z[j] ** 2
    degrees = 2 * prior.a0 + alpha * (len(left_out.e) - 1)
    from_prior = 2 * prior.b0 / degrees
    per_square = alpha / degrees
    prior_share = 2 * prior.a0 / degrees
    data_share = per_square * (len(left_out.e) - 1)
    r, dr = residual
    v, dv = variance
    inverse, growth = inverse_gap
    for i in range(len(r)):
        in_sample = r[i] / inverse[i]
        others = squares - in_sample * r[i]
        others_slope = squares_slope - in_sample * (2 * dr[i] + r[i] * growth[i])
        per_other = per_square * (others > ROUNDING * squares)
        noise = from_prior + per_other * others
        noise_slope = per_other * (others * prior_share + others_slope) - from_prior * data_share
        dv[i] = dv[i] * noise + v[i] * noise_slope
        v[i] *= noise
