"""Sparse predictive density estimators under KL loss.

These are the public names. Each is imported on first use.
"""

lazy from .api import log_density as log_density
lazy from .api import lower_bound as lower_bound
lazy from .api import predictive as predictive
lazy from .api import risk as risk
lazy from .decorator import adaptive as adaptive
lazy from .decorator import prde as prde
lazy from .densities import Density as Density
lazy from .learning.vector import Vector as Vector
lazy from .prediction.predictive import Predictive as Predictive
lazy from .priors.atoms import Atoms as Atoms
lazy from .priors.laplace import Laplace as Laplace
lazy from .priors.normals import Normals as Normals
lazy from .priors.prior import Prior as Prior
lazy from .priors.prior import Slab as Slab
lazy from .processes import Problem as Problem
lazy from .setting import Setting as Setting
