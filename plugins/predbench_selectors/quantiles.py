"""The quantiles behind credible intervals and ellipsoids."""

import math
from functools import cache, lru_cache
from types import ModuleType

import numpy as np
from numpy import ndarray

import predbench

NORMAL = 1e12  # degrees of freedom from which Student's law is the normal, to 12 digits


@cache
def special() -> ModuleType:
    """`scipy.special`, whose import is no method's own time."""
    with predbench.untimed():
        import scipy.special

    return scipy.special


def half_width(level: float, degrees: float = math.inf) -> float:
    """Of the central interval of Student's law with unit scale."""
    return math.sqrt(squared_radius(level, 1, degrees))


@lru_cache(maxsize=256)
def squared_radius(level: float, dimensions: int, degrees: float = math.inf) -> float:
    """Of the central ball of that law in several dimensions: a quantile of χ²ₚ, or of p·F."""
    if degrees >= NORMAL:
        return float(special().chdtri(dimensions, 1 - level))
    return float(student_squared_radius(level, dimensions, np.array(degrees)))


def student_squared_radius(level: float, dimensions: int, degrees: ndarray) -> ndarray:
    """The same, for an array of degrees of freedom."""
    degrees = np.minimum(degrees, NORMAL)
    share = special().betaincinv(dimensions / 2, degrees / 2, level)
    return degrees * share / (1 - share)
