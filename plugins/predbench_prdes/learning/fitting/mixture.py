"""The weights of given components, by Newton steps that keep them from going negative.

With L the components' marginals and m the mixture's, let gₖ = meanᵢ(Lₖᵢ/mᵢ). Since ℓ is concave,
it is within n(max g − 1) of its maximum.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ...priors.laplace import Laplace
from ...priors.normals import Normals
from ...priors.prior import Prior
from .binning import Marginals

SHORTFALL = 1e-5  # that is allowed in ℓ
MAX_STEPS = 200  # ten times the usual number
DAMPING = 1e-11  # keeps a step defined where neighbouring components are all but the same
LARGEST_FALL = 0.9  # of any point's marginal in one step: Newton's method regains it only slowly
POINTS = 2048  # at a time, which spares a copy of the whole table
GUARD_RATE = 0.5


class MixtureFit(NamedTuple):
    weights: ndarray
    log_likelihood: float


def best_mixture(table: Marginals, wanted: float = -math.inf) -> MixtureFit:
    """The weights that maximise ℓ.

    Args:
        table: The components at the data.
        wanted: The search ends as soon as it is certain that ℓ cannot reach this.
    """
    components, log_scale, counts = table
    n = counts.sum()
    shares = counts / n
    # Start with each point's weight on the component that suits it best.
    weights = np.zeros(len(components))
    for part in _parts(len(counts)):
        weights += np.bincount(components[:, part].argmax(axis=0), shares[part], len(weights))
    for _ in range(MAX_STEPS):
        marginals = weights @ components
        log_likelihood = float(counts @ (np.log(marginals) + log_scale))
        gradient = components @ (shares / marginals)
        shortfall = n * (gradient.max() - 1)
        if shortfall < SHORTFALL or log_likelihood + shortfall < wanted:
            break

        useful = (weights > 0) | (gradient > 1)
        hessian = _hessian(components, useful, np.sqrt(shares) / marginals)
        direction = -weights
        direction[useful] += _newton_target(hessian, gradient[useful], weights[useful])
        step = _step_length(direction @ components / marginals, shares)
        if not step:
            break
        weights = weights + step * direction
    return MixtureFit(weights, log_likelihood)


def _parts(points: int) -> list[slice]:
    return [slice(start, start + POINTS) for start in range(0, points, POINTS)]


def _hessian(components: ndarray, useful: ndarray, factors: ndarray) -> ndarray:
    """meanᵢ(LⱼᵢLₖᵢ/mᵢ²) for the useful components, with each point's √share/m as its factor."""
    total = np.zeros((useful.sum(), useful.sum()))
    for part in _parts(len(factors)):
        roots = components[useful, part] * factors[part]
        total += roots @ roots.T
    return total


def _newton_target(hessian: ndarray, gradient: ndarray, weights: ndarray) -> ndarray:
    """The weights ≥ 0 that maximise the quadratic model of ℓ/n − Σ weights, normalised.

    At the maximum of that function the weights add up to 1, so no constraint is needed for it.
    """
    from scipy.linalg.lapack import dpotrf, dtrtrs
    from scipy.optimize import nnls

    scales = np.sqrt(hessian.diagonal())
    damped = hessian / scales / scales[:, None] + DAMPING * np.eye(len(scales))
    root, _ = dpotrf(damped)
    # The model is −½‖root·(scales·w) − target‖², up to a constant.
    to_the_peak, _ = dtrtrs(root, (gradient - 1) / scales, trans=1)
    target = root @ (scales * weights) + to_the_peak
    found = nnls(root, target, maxiter=MAX_STEPS * len(scales))[0] / scales
    return found / found.sum()


def _step_length(changes: ndarray, shares: ndarray) -> float:
    """A share of the full step that raises ℓ, given each marginal's relative change; or 0."""
    if not shares @ changes > 0:  # only rounding is left
        return 0.0
    step = LARGEST_FALL / max(-changes.min(), LARGEST_FALL)
    while shares @ np.log1p(step * changes) < 0:
        step /= 2
    return step


def effective_components(table: Marginals, weights: ndarray) -> float:
    """How many clusters the data tell apart: components that overlap count as one, or little more.

    It is Σₖ Σᵢ γᵢₖ² / Σᵢ γᵢₖ, where γᵢₖ is the chance that point i is from component k.
    """
    used = weights > 0
    sizes = np.zeros(used.sum())
    squares = np.zeros(used.sum())
    for part in _parts(len(table.counts)):
        chances = table.scaled[used, part] * weights[used, None]
        chances /= chances.sum(axis=0)
        sizes += chances @ table.counts[part]
        squares += chances**2 @ table.counts[part]
    return float(np.sum(squares[sizes > 0] / sizes[sizes > 0]))


def mixture_prior(weights: ndarray, means: ndarray, variances: ndarray, guard: float) -> Prior:
    """The prior with these components, of which the first is the spike.

    A share `guard` of its mass goes to a Laplace slab. Without one, a mean that lies between or
    beyond the fitted components would cost about its distance²/2r.
    """
    kept = (1 - guard) * weights / weights.sum()
    normals = Normals(kept[1:], means[1:], variances[1:])
    if guard:
        return Prior(float(kept[0]), normals, Laplace(guard, GUARD_RATE))
    return Prior(float(kept[0]), normals)
