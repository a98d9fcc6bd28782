"""Every leave-one-out fit from one decomposition.

With e the least-squares residuals and qᵢ = 1 − Σⱼ Uᵢⱼ² one minus the leverage at α = ∞,

    1 − hᵢ = qᵢ + Σⱼ Uᵢⱼ² cⱼ,        rᵢ = (eᵢ + Σⱼ Uᵢⱼ cⱼ zⱼ) / (1 − hᵢ).

In this form nothing cancels as α grows, even for a row of leverage 1, where qᵢ = eᵢ = 0.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import ndarray

from ..compiling import compiled
from .blocks import shrunk

if TYPE_CHECKING:
    from .spectrum import Spectrum


class LeaveOneOut(NamedTuple):
    terms: tuple[ndarray, ...]  # U, U², z, d, e, q and ones, for `residuals`
    span: tuple[float, float]  # as a spectrum's, but for all the fits without one row
    least_q: float  # of those above zero

    @classmethod
    def of(cls, spectrum: Spectrum) -> LeaveOneOut:
        U, e, ones = spectrum.U, spectrum.residuals(), np.ones(spectrum.rank)
        squares = U * U
        q = 1 - ones @ squares
        least = float(q.min())
        if spectrum.rank == len(q):
            q[:], least = 0, 1.0
        elif least < 0.01:
            # Both cancel here. H = UU' has H² = H and He = 0, which give them from the other rows.
            rows = np.flatnonzero(q < 0.01)
            H = U[:, rows].T @ U
            H[np.arange(len(rows)), rows] = 0
            leverage = 1 - q[rows]
            q[rows], e[rows] = np.einsum("ij,ij->i", H, H) / leverage, -(H @ e) / leverage
            exact = rows[q[rows] < len(q) * (30 * spectrum.precision) ** 2]
            q[exact] = e[exact] = 0
            least = float(q[q > 0].min(initial=1))
        low, high = spectrum.span
        return cls((U, squares, spectrum.z, spectrum.d, e, q, ones), (low, high / least), least)


@compiled
def residuals(terms: Any, alpha: float, start: int, work: ndarray) -> tuple[ndarray, ...]:
    """r and its slope, then 1/(1 − h) and the slope of 1 − h, on the block from `start`."""
    U, squares, z, d, e, q, ones = terms
    r, dr = shrunk(e, U, z, d, alpha, start, work, np.False_)
    gap, dgap = shrunk(q, squares, ones, d, alpha, start, work[2:], np.False_)
    for i in range(len(r)):
        gap[i] = 1 / gap[i]
        r[i] *= gap[i]
        dr[i] = (dr[i] - r[i] * dgap[i]) * gap[i]
    return r, dr, gap, dgap
