"""A smoothed nonparametric prior: δ₀ and N(atom, h²), over the atoms of `npmle-raw`.

Of the widths h = 0, ¼, ½, 1 and 2, it takes the largest whose ℓ is within 3 of that for h = 0.
That fit overfits with each cluster that it makes, so each one beyond the third adds 2 to the 3.
Values that are far more precise than the median one may add narrower normals. The fit is then
guarded: a share 1/n goes to a Laplace slab.
"""

from typing import Annotated

from annotated_types import Ge, Le
from numpy import ndarray

from ...arrays import Real
from ...decorator import adaptive
from ...priors.prior import Prior
from ..fitting.binning import binned
from ..fitting.grid import Grid
from ..fitting.mixture import best_mixture, effective_components, mixture_prior
from ..fitting.precise import Mixture, Precise
from ..fitting.table import Table

WIDTHS = (2.0, 1.0, 0.5, 0.25)
FEW_CLUSTERS = 3  # of the raw fit, which the usual drop allows for
FOR_A_CLUSTER = 2 / 3  # of that drop, for each further one


@adaptive("npmle", citation="defined by predbench")
def npmle(
    x: ndarray,
    variance: ndarray,
    r: Real,
    drop: Annotated[float, Ge(0), Le(1e9)] = 3.0,
    guard: bool = True,
) -> Prior:
    """The nonparametric maximum likelihood prior, smoothed as far as the data allow.

    Args:
        x: The observations.
        variance: Their variances.
        r: The future's variances over those.
        drop: How much of ℓ the smoothing may cost. The default was tuned on the bundled designs.
        guard: Whether to add the Laplace slab.
    """
    fit = _smoothest(x, variance, drop)
    if precise := Precise.among(x, variance):
        fit = precise.refined(fit)
    return mixture_prior(*fit, guard / len(x))


def _smoothest(x: ndarray, variance: ndarray, drop: float) -> Mixture:
    points = binned(x, variance)
    grid = Grid.spanning(x)
    atoms = grid.components(width=0)
    table = Table.of_normals(points, *atoms)
    raw = best_mixture(table)
    clusters = effective_components(table, raw.weights)
    further = max(clusters - FEW_CLUSTERS, 0)
    enough = raw.log_likelihood - drop * (1 + FOR_A_CLUSTER * further)
    for width in WIDTHS:
        components = grid.components(width)
        fit = best_mixture(Table.of_normals(points, *components), wanted=enough)
        if fit.log_likelihood >= enough:
            return Mixture(fit.weights, *components)
    return Mixture(raw.weights, *atoms)
