"""The weights of given components, by Newton steps that keep them from going negative.

With L the components' marginals and m the mixture's, let gₖ = meanᵢ(Lₖᵢ/mᵢ). Since ℓ is concave,
it is within n(max g − 1) of its maximum.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray
lazy from scipy.linalg.lapack import dpotrf, dtrtrs
lazy from scipy.optimize import nnls

from ...priors.laplace import Laplace
from ...priors.normals import Normals
from ...priors.prior import Prior
from .table import Table

SHORTFALL = 1e-5  # that is allowed in ℓ
MAX_STEPS = 200  # ten times the usual number
DAMPING = 1e-11  # keeps a step defined where neighbouring components are all but the same
LARGEST_FALL = 0.9  # of any point's marginal in one step: Newton's method regains it only slowly
GUARD_RATE = 0.5


class MixtureFit(NamedTuple):
    weights: ndarray
    log_likelihood: float


def best_mixture(table: Table, wanted: float = -math.inf) -> MixtureFit:
    """The weights that maximise ℓ.

    Args:
        table: The components at the data.
        wanted: The search ends as soon as it is certain that ℓ cannot reach this.
    """
    n = table.counts.sum()
    shares = table.counts / n
    # Start with each point's weight on the component that suits it best.
    weights = np.zeros(table.size)
    for points, components, scaled in table.blocks:
        weights += np.bincount(components[scaled.argmax(axis=0)], shares[points], table.size)
    for _ in range(MAX_STEPS):
        marginals = table.mixed(weights)
        log_likelihood = float(table.counts @ (np.log(marginals) + table.log_scale))
        gradient = table.summed(shares / marginals)
        shortfall = n * (gradient.max() - 1)
        if shortfall < SHORTFALL or log_likelihood + shortfall < wanted:
            break

        useful = (weights > 0) | (gradient > 1)
        hessian = table.products(useful, np.sqrt(shares) / marginals)  # meanᵢ(LⱼᵢLₖᵢ/mᵢ²)
        direction = -weights
        direction[useful] += _newton_target(hessian, gradient[useful], weights[useful])
        step = _step_length(table.mixed(direction) / marginals, shares)
        if not step:
            break
        weights = weights + step * direction
    return MixtureFit(weights, log_likelihood)


def _newton_target(hessian: ndarray, gradient: ndarray, weights: ndarray) -> ndarray:
    """The weights ≥ 0 that maximise the quadratic model of ℓ/n − Σ weights, normalised.

    At the maximum of that function the weights add up to 1, so no constraint is needed for it.
    """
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


def effective_components(table: Table, weights: ndarray) -> float:
    """How many clusters the data tell apart: components that overlap count as one, or little more.

    It is Σₖ Σᵢ γᵢₖ² / Σᵢ γᵢₖ, where γᵢₖ is the chance that point i is from component k.
    """
    used = weights > 0
    marginals = table.mixed(weights)
    sums = table.summed(table.counts / marginals)[used]
    squares = table.products(used, np.sqrt(table.counts) / marginals).diagonal()
    return float(np.sum(weights[used] * squares / sums))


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
