"""General posterior calibration: the largest α at which credible regions cover in the bootstrap.

A resample's ellipsoid holds the full-data least-squares fit t when, in the eigenbasis of the
resample's X'X, and with u its X'e,

    Q(α) = Σⱼ (αuⱼ − tⱼ)² / (1 + αdⱼ)

is at most the χ² quantile. Q is explicit in α, so the bootstrap is drawn once and the coverage
equation is solved directly. If no α reaches the level, the one that comes closest is taken.
"""

import math
from typing import Annotated

import numpy as np
from annotated_types import Ge, Gt, Le, Lt
from numpy import ndarray

from ..algebra.resampling import resampled_products
from ..algebra.spectrum import spectrum
from ..decorator import selector
from ..metrics import chi_square_quantile


@selector("gpc", citation="Syring and Martin, arXiv 1509.00922")
def gpc(
    X: ndarray,
    y: ndarray,
    rng: np.random.Generator,
    level: Annotated[float, Gt(0), Lt(1)] = 0.95,
    resamples: Annotated[int, Ge(20), Le(100_000)] = 200,
) -> float:
    """Bootstrap calibration of the credible ellipsoid."""
    fit = spectrum(X, y)
    e = fit.residuals()
    if not fit.rank or not e.any():
        return math.inf
    d, u, t = [], [], []
    for products in resampled_products(np.vstack([fit.U * fit.root[:, None], e]), resamples, rng):
        values, axes = np.linalg.eigh(products[:, :-1, :-1])
        d.append(np.maximum(values, 0))
        u.append(np.einsum("bj,bjk->bk", products[:, -1, :-1], axes))
        t.append(fit.coordinates @ axes)
    D, U, T = (np.concatenate(each).T[:, None, :] for each in (d, u, t))
    rank = (
        min(math.ceil(level * (resamples + 1)), resamples) - 1
    )  # a new Q is below it at that rate

    def excess(alphas: ndarray) -> ndarray:
        Q = np.sum((alphas[:, None] * U - T) ** 2 / (1 + alphas[:, None] * D), axis=0)
        return np.partition(Q, rank, axis=1)[:, rank] - chi_square_quantile(fit.rank, level)

    natural = len(y) / (e @ e)
    low, high = min(fit.span[0], natural) / 1e3, natural * 1e4
    alphas = np.geomspace(low, high, 2 + math.ceil(2 * math.log(high / low)))
    for narrowing in range(6):
        values = excess(alphas)
        covered = np.flatnonzero(values <= 0)
        best = covered[-1] if len(covered) else values.argmin()
        if not narrowing and best in (0, len(alphas) - 1) and (best or not len(covered)):
            return math.inf if best else 0.0
        chosen, above = alphas[best], alphas[min(best + 1, len(alphas) - 1)]
        alphas = np.linspace(chosen if len(covered) else alphas[max(best - 1, 0)], above, 25)
    return float(chosen)
