"""The problems that a prde scenario can pose."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Gt, Le

from predbench import Bounded, InputError, Process

from .minimax.prior import lower_bound
from .setting import ETA_RANGE, Eta, Ratio, Setting

Factor = Annotated[float, Gt(0), Le(1e300)]
Multiple = Annotated[float, Ge(0.01), Le(100)]


@dataclass(frozen=True, eq=False)
class Problem:
    """What a prde process returns.

    Attributes:
        setting: The true η and r.
        told_eta: The η that methods are told.
        theta_max: Worst cases are over |θ| up to this.
        signals: For `vector_risk`, the non-zero means of one vector,
        dimension: and its length.
    """

    setting: Setting
    told_eta: float
    theta_max: float = math.inf
    signals: np.ndarray | None = None
    dimension: int = 0

    @cached_property
    def lower_bound(self) -> Bounded:
        """Of every rule's `l0_risk`."""
        return lower_bound(self.setting, self.theta_max)


def sparse_means(
    eta: Eta, r: Ratio, theta_max_lambda_f: Multiple | None = None, told_eta_factor: Factor = 1.0
) -> Problem:
    """The worst case over |θ| ≤ theta_max_lambda_f × λ_f, or over every θ."""
    setting = Setting(eta, r)
    told = eta * told_eta_factor
    if not ETA_RANGE[0] <= told <= ETA_RANGE[1]:
        raise InputError(
            f"told_eta_factor: methods would be told eta = {told:g}, outside {list(ETA_RANGE)}"
        )
    return Problem(setting, told, (theta_max_lambda_f or math.inf) * setting.lambda_f)


def sparse_vector(
    n: Annotated[int, Ge(2), Le(10**15)],
    signals: Annotated[int, Ge(1), Le(1_000_000)],
    r: Ratio,
    size_lambda_e: Multiple = 1.0,
    pattern: Literal["constant", "linear", "harmonic"] = "constant",
    told_eta_factor: Factor = 1.0,
) -> Problem:
    """One vector of n means. The largest signal is size_lambda_e × λₑ, with η = signals/n.

    The k-th of s signals is that times 1, (s + 1 − k)/s or 1/k, by `pattern`.
    """
    if signals > ETA_RANGE[1] * n:
        raise InputError(f"signals: at most {ETA_RANGE[1]:g} of the n = {n} means, got {signals}")
    problem = sparse_means(signals / n, r, told_eta_factor=told_eta_factor)
    k = np.arange(1.0, signals + 1)
    shapes = {"constant": np.ones(signals), "linear": k[::-1] / signals, "harmonic": 1 / k}
    largest = size_lambda_e * problem.setting.lambda_e
    return replace(problem, signals=largest * shapes[pattern], dimension=n)


PROCESSES = [
    Process("sparse-means", "prde", sparse_means),
    Process("sparse-vector", "prde", sparse_vector),
]
