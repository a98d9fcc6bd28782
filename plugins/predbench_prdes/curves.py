"""What is stored of a rule's risk curve and prior, for the figures."""

import math

import numpy as np
from numpy import ndarray

from .metrics import Fit
from .priors.atoms import Atoms
from .processes import Problem

BOUND = "lower bound"  # the label of the reference line
MAX_POINTS = 400  # of a curve
NARROW = 1e-4  # the variance of the kernel through which a continuous slab is seen


def stored_curve(fit: Fit, problem: Problem) -> dict[str, object]:
    """For θ ≥ 0: the risk, the prior's atoms, and its log density if it has a continuous slab."""
    setting = problem.setting
    limit = min(problem.theta_max, 2.5 * setting.lambda_e + 2)  # shows a grid's first two peaks
    thetas = fit.peak.thetas
    shown = np.flatnonzero((thetas >= 0) & ((thetas <= limit) | np.isclose(thetas, limit, 1e-9, 0)))
    shown = shown[:: math.ceil(len(shown) / MAX_POINTS)]
    atoms: list[float] = []
    log_masses: list[float] = []
    stored: dict[str, object] = {
        "theta": _rounded(thetas[shown]),
        "risk": _rounded(fit.peak.risks[shown]),
        "atoms": atoms,
        "log_masses": log_masses,
        "asymptotic_risk": setting.asymptotic_risk,
    }
    if prior := fit.rule.prior:
        for slab in prior.slabs:
            if isinstance(slab, Atoms):
                positions, logs = slab.listed(limit)
                atoms += _rounded(positions)
                log_masses += _rounded(logs)
            else:
                stored["log_slab"] = _rounded(prior.log_slabs(thetas[shown], NARROW))
    return stored


def _rounded(values: ndarray) -> list[float]:
    return [float(f"{each:.6g}") for each in values.tolist()]
