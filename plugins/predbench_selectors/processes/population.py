"""The coefficients with the least expected loss, where they have no closed form.

The expectation over the covariates is a mean over evenly spread points, and that over y is by
quadrature. So the result is exact for a correct model, and otherwise good to about 1e-3.
"""

import numpy as np
from numpy import ndarray

import predbench

from ..data.layout import check_size
from ..laws import Mixture, Nodes, TestSet
from ..models.convex.design import Design
from ..models.convex.newton import minimise_sum
from ..models.working import WorkingModel

LEAST_POINTS = 1 << 13
POINTS_FOR_EACH = 16  # dimension
# In the response's sds: the step of a secant in the loss, and of one in its expected slope.
SLOPE_STEP = 1e-6
CURVATURE_STEP = 1e-3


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
    if isinstance(law, Mixture):
        law = Mixture([each.with_one_draw(uniforms) for each in law.components])
    unit = float(np.sqrt(np.mean(rows.variance))) if model.response == "real" else 1.0

    def expected_slopes(eta: ndarray) -> ndarray:
        nodes: Nodes = law.nodes(eta, np.full(len(eta), unit))
        step = SLOPE_STEP * unit
        above = model.loss(eta[nodes.rows] + step, nodes.values)
        below = model.loss(eta[nodes.rows] - step, nodes.values)
        return nodes.expected(above - below) / (2 * step)

    def derivatives(eta: ndarray, width: float) -> tuple[ndarray, ndarray]:
        slopes = expected_slopes(eta)
        step = CURVATURE_STEP * unit
        return slopes, np.maximum(expected_slopes(eta + step) - slopes, 0) / step

    start = np.linalg.lstsq(rows.X, rows.mean)[0] if model.response == "real" else None
    beta, _ = minimise_sum(Design(rows.X, reused=False), derivatives, lambda eta: 0.0, start)
    return beta
