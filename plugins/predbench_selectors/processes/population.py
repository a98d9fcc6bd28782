"""The coefficients with the least expected loss, where they have no closed form.

The expectation over the covariates is a mean over evenly spread points, and that over y is by
quadrature. So the result is exact for a correct model, and otherwise good to about 1e-3.
"""

import numpy as np
from numpy import ndarray

import predbench

from ..data.layout import check_size
from ..laws import Mixture, TestSet
from ..models.convex.design import Design
from ..models.convex.losses import ConvexLoss, secants
from ..models.convex.newton import FINEST_WIDTH, minimise_sum
from ..models.working import WorkingModel

LEAST_POINTS = 1 << 13
POINTS_FOR_EACH = 16  # dimension


def even_uniforms(dimensions: int) -> ndarray:
    """Scrambled Sobol points, with a row for each dimension. They are the same every time."""
    with predbench.untimed():
        from scipy.stats import qmc

    power = (max(LEAST_POINTS, POINTS_FOR_EACH * dimensions) - 1).bit_length()
    check_size("the pseudo-true coefficients", 1 << power, dimensions)
    points = qmc.Sobol(dimensions, seed=0).random_base2(power)
    return np.array(points.T + 2.0**-31, order="C")  # they are multiples of 2^−30, and may be 0


def least_expected_loss(model: WorkingModel, rows: TestSet, uniforms: ndarray) -> ndarray:
    """`uniforms`, one for each row, stand in for a quadrature that would have too many nodes."""
    law = rows.law
    assert law is not None
    mean, variance = rows.mean, rows.variance
    if isinstance(law, Mixture):
        clean = law.components[0]  # since outliers may be of any size
        mean, variance = clean.mean, clean.variance
        law = Mixture([each.with_one_draw(uniforms) for each in law.components])

    def unit(eta: ndarray) -> float:
        """For secants that are narrowed down: a kink survives averaging where y has an atom."""
        if "exponential-family" in model.groups:
            return 0.0
        if model.response != "real":
            return 1.0
        return float(np.sqrt(np.mean(variance + (mean - eta) ** 2)))

    def derivatives(eta: ndarray, width: float) -> tuple[ndarray, ndarray]:
        step = width or FINEST_WIDTH
        widths = np.full(len(eta), step)
        if isinstance(law, Mixture):
            nodes = law.nodes_around(_responses_on_kinks(model, eta), widths)
        else:
            nodes = law.nodes(eta, widths)
        centres = eta[nodes.rows]
        slopes, curvatures = secants(lambda at: model.loss(at, nodes.values), centres, step)
        return nodes.expected(slopes), nodes.expected(curvatures)

    start = np.linalg.lstsq(rows.X, rows.mean)[0] if model.response == "real" else None
    beta, _ = minimise_sum(Design(rows.X, reused=False), derivatives, unit, start)
    return beta


def _responses_on_kinks(model: WorkingModel, eta: ndarray) -> list[ndarray]:
    """For a loss of y − η: if y = η has a kink some way above η, the y so far below has it at η."""
    kinks = model.bends(eta) if isinstance(model, ConvexLoss) else []
    return [eta - (each - eta) for each in kinks] or [eta]
