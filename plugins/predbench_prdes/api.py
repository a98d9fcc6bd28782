"""Risks and densities of any registered estimator, on arrays."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

import predbench
from predbench import InputError

from . import minimax
from .integration.outputs import as_rule
from .integration.risk_curve import Rule
from .prediction import Predictive
from .setting import ETA_RANGE, R_RANGE, Setting

LARGEST = 1e7  # in past standard deviations: beyond it, rounding would show in the sixth digit
Estimator = str | predbench.Method


def _setting(eta: float, r: float) -> Setting:
    for name, value, (low, high) in (("eta", eta, ETA_RANGE), ("r", r, R_RANGE)):
        if np.ndim(value) or not low <= value <= high:
            raise InputError(f"{name}: should be a number from {low:g} to {high:g}, got {value!r}")
    return Setting(float(eta), float(r))


def _rule(method: Estimator, eta: float, r: float, options: dict[str, Any]) -> Rule:
    setting = _setting(eta, r)
    if isinstance(method, str) and not options:
        return _installed_rule(method, setting)
    return _built(predbench.find_method("prde", method, **options), setting)


@lru_cache(maxsize=32)
def _installed_rule(name: str, setting: Setting) -> Rule:
    """Kept, for callers that ask for one point at a time."""
    return _built(predbench.find_method("prde", name), setting)


def _built(method: predbench.Method, setting: Setting) -> Rule:
    return as_rule(method.apply_one(setting, np.random.default_rng(0)), setting)


def _numbers(values: ArrayLike, name: str) -> ndarray:
    array = np.asarray(values, float)
    if (bad := ~(np.abs(array) <= LARGEST)).any():
        raise InputError(
            f"{name}: should lie within {LARGEST:g} standard deviations of 0, got {array[bad][0]:g}"
        )
    return array


def risk(
    method: Estimator,
    theta: ArrayLike,
    eta: float,
    r: float,
    *,
    return_error: bool = False,
    **options: Any,
) -> Any:
    """The KL risk at each θ and, on request, an estimate of its numerical error.

    Further keywords are the estimator's options.
    """
    thetas = _numbers(theta, "theta")
    values, errors = _rule(method, eta, r, options).risk(thetas.ravel()).reshape(2, *thetas.shape)
    return (values, errors) if return_error else values


def log_density(
    method: Estimator, y: ArrayLike, x: ArrayLike, eta: float, r: float, **options: Any
) -> Any:
    """log p(y | x), broadcasting, for X ~ N(θ, 1) and Y ~ N(θ, r)."""
    return np.array(_rule(method, eta, r, options).log_density(_numbers(y, "y"), _numbers(x, "x")))[
        ()
    ]


def predictive(
    x: ArrayLike,
    method: Estimator = "clustered",
    *,
    eta: float,
    past_variance: float = 1.0,
    future_variance: float = 1.0,
    **options: Any,
) -> Predictive:
    """The law of a future vector, given observations x of means of which a share `eta` is not 0."""
    for name, value in (("past_variance", past_variance), ("future_variance", future_variance)):
        if not 0 < value < math.inf:
            raise InputError(f"{name}: should be a positive number, got {value!r}")
    rule, sd = (
        _rule(method, eta, future_variance / past_variance, options),
        math.sqrt(past_variance),
    )
    return Predictive(rule, _numbers(np.divide(x, sd), "x"), sd)


def lower_bound(eta: float, r: float, theta_max: float = math.inf) -> float:
    """A value that no rule's `l0_risk` over |θ| ≤ theta_max is below."""
    if not theta_max > 0:
        raise InputError(f"theta_max: should be positive, got {theta_max!r}")
    return minimax.lower_bound(_setting(eta, r), theta_max).value
