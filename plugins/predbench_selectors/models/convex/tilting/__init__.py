"""The mass, mean and variance of a normal law of η times exp(−power × loss): a *tilted* law.

Most rows tilt a narrow law only slightly. They get Gauss–Hermite nodes on a guess at the result,
which is trusted if the highest Hermite coefficients of the integrand are small. The other rows get
Gauss–Lobatto panels, which move until they just hold the integrand. That is sure to end, since
the integrand is log-concave. The error is mostly about 1e-6, and at worst 3e-4. It can reach
1e-2 if the loss turns sharply, within a hundredth of the law's sd, where no bend is declared.
"""

import numpy as np

from .cavities import Bends, Cavities, LossFunction, Moments
from .hermite import FEW_NODES, by_hermite, expectation
from .panels import OFF_KINK, OFF_PEAK, REACH, by_panels

__all__ = ["Cavities", "Moments", "expectation", "tilted"]

# The two highest coefficients may be this share of the tilt's effect on the variance.
ROUGHNESS = 0.005
ROUGHNESS_IF_SMOOTH = 0.02  # since the coefficients beyond them then fall fast
# If a smooth loss has many rows that are not much rougher, they get a finer rule before any panels.
FINER_NODES = 20
PROMISING = 0.08
ROUGHNESS_IF_FINER = 1e-3
MANY_ROWS = 200


def tilted(loss: LossFunction, bends: Bends, is_smooth: bool | None, cavities: Cavities) -> Moments:
    """Panels have an edge at each of the loss's `bends`.

    If the loss is known not to be smooth, those are kinks, near which only panels are trusted. If
    nothing is known, the panels take more care to have an edge at the peak, where a kink may be.
    """
    moments, roughness = by_hermite(loss, cavities, FEW_NODES)
    is_rough = ~(roughness < (ROUGHNESS_IF_SMOOTH if is_smooth else ROUGHNESS))
    if is_smooth and np.count_nonzero(is_rough) > MANY_ROWS:
        rows = np.flatnonzero(is_rough & (roughness < PROMISING))
        moments[:, rows], roughness = by_hermite(loss, cavities.take(rows), FINER_NODES)
        is_rough[rows] = ~(roughness < ROUGHNESS_IF_FINER)
    for kinks in bends(cavities.y, cavities.power) if is_smooth is False else ():
        is_rough |= np.abs(kinks - cavities.guess_mean) < REACH * cavities.guess_sd
    rows = is_rough.nonzero()[0]
    if len(rows):
        off_peak = OFF_KINK if is_smooth is None else OFF_PEAK
        by_panels(loss, bends, off_peak, cavities, rows, moments)
    return Moments(*moments)
