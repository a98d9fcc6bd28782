"""Risks, densities and predictions of any registered estimator, on arrays."""

import math
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

import predbench
from predbench import InputError, Method

from .integration.outputs import as_rule
from .integration.risk_curve import Rule
from .learning.estimated import with_estimated_eta
from .minimax import prior as minimax
from .prediction.observed import Observed, numbers, require_near, standardised
from .prediction.outputs import as_laws
from .prediction.prde_laws import told
from .prediction.predictive import Predictive
from .setting import ETA_RANGE, R_RANGE, Setting

DEFAULT_TOLD = "clustered"
DEFAULT_ADAPTIVE = "npmle"
FEWEST_VALUES = 2  # to learn a prior from
SEED = 0  # for methods that draw random numbers, so that a call can be repeated


def risk(
    method: str | Method,
    theta: ArrayLike,
    eta: float,
    r: float,
    *,
    return_error: bool = False,
    **options: object,
) -> ndarray | tuple[ndarray, ndarray]:
    """A prde's KL risk, for X ~ N(θ, 1) and Y ~ N(θ, r).

    Args:
        method: A prde's name, or a function under `@prde`.
        theta: The true means, in any shape.
        eta: The share of non-zero means that the method is told.
        r: The future's variance.
        return_error: Whether to return an estimate of the numerical error too.
        **options: The method's options.
    """
    thetas = _near(theta, "theta")
    found = _rule(method, eta, r, options).risk(thetas.ravel())
    values, errors = found.reshape(2, *thetas.shape)
    if return_error:
        return values, errors
    return values


def log_density(
    method: str | Method, y: ArrayLike, x: ArrayLike, eta: float, r: float, **options: object
) -> ndarray:
    """A prde's log p(y | x), for X ~ N(θ, 1) and Y ~ N(θ, r).

    Args:
        method: A prde's name, or a function under `@prde`.
        y: Future values.
        x: Past values, which broadcast with them.
        eta: The share of non-zero means that the method is told.
        r: The future's variance.
        **options: The method's options.
    """
    rule = _rule(method, eta, r, options)
    return np.array(rule.log_density(_near(y, "y"), _near(x, "x")))[()]


def lower_bound(eta: float, r: float, theta_max: float = math.inf) -> float:
    """A value that no rule's `l0_risk` is below.

    Args:
        eta: The share of the means that is not zero.
        r: The future's variance over the past's.
        theta_max: The worst case is over |θ| up to this.
    """
    if not theta_max > 0:
        raise InputError(f"theta_max: should be positive, got {theta_max!r}")
    return minimax.lower_bound(_setting(eta, r), theta_max).value


def predictive(
    x: ArrayLike,
    method: str | Method | None = None,
    *,
    eta: float | None = None,
    past_variance: ArrayLike = 1.0,
    future_variance: ArrayLike = 1.0,
    **options: object,
) -> Predictive:
    """The law of a future vector Y ~ N(θ, future_variance), given x ~ N(θ, past_variance).

    Args:
        x: The observations, in any shape and any units.
        method: A name, or a function under `@adaptive` or `@prde`. The default is `npmle`, or
            `clustered` if `eta` is given.
        eta: The share of the means that is not zero, for a prde. Left out, the method learns its
            prior from x, and a prde is told an estimate.
        past_variance: One number, or one for each observation.
        future_variance: Likewise.
        **options: The method's options.
    """
    values = numbers(x, "x")
    observed, unit = standardised(values, past_variance, future_variance)
    try:
        if eta is None:
            output = _learnt(method or DEFAULT_ADAPTIVE, observed, options)
        else:
            output = _told(method or DEFAULT_TOLD, eta, observed, options)
    except predbench.Skip as reason:
        raise InputError(str(reason)) from None
    return Predictive(as_laws(output, observed), values.shape, unit)


def _learnt(method: str | Method, observed: Observed, options: Mapping[str, object]) -> object:
    if len(observed.x) < FEWEST_VALUES:
        raise InputError(
            f"x: learning a prior takes {FEWEST_VALUES} values or more, got {len(observed.x)};"
            " with fewer, give eta"
        )
    found = _find(method, "adaptive", "prde")
    if found.task == "prde":
        found = with_estimated_eta(found)
    if options:
        found = found.using(**options)
    return found.apply_one(observed.inputs(), _generator(found))


def _told(
    method: str | Method, eta: float, observed: Observed, options: Mapping[str, object]
) -> object:
    found = _find(method, "prde", "adaptive")
    if found.task != "prde":
        raise InputError(f"eta: {found.label} learns its prior, so leave eta out")
    if options:
        found = found.using(**options)
    _require_in_range("eta", eta, ETA_RANGE)
    return told(found, float(eta), observed.r, len(observed.x), _generator(found))


def _find(method: str | Method, task: str, other_task: str) -> Method:
    """The method of `task` or, failing that, of the other task."""
    if isinstance(method, Method) and method.task in (task, other_task):
        return method
    try:
        return predbench.find_method(task, method)
    except InputError as unknown:
        try:
            return predbench.find_method(other_task, method)
        except InputError:
            raise unknown from None


def _generator(method: Method) -> np.random.Generator | None:
    return np.random.default_rng(SEED) if method.random else None


def _require_in_range(name: str, value: float, limits: tuple[float, float]) -> None:
    low, high = limits
    if np.ndim(value) or not low <= value <= high:
        raise InputError(f"{name}: should be a number from {low:g} to {high:g}, got {value!r}")


def _setting(eta: float, r: float) -> Setting:
    _require_in_range("eta", eta, ETA_RANGE)
    _require_in_range("r", r, R_RANGE)
    return Setting(float(eta), float(r))


def _rule(method: str | Method, eta: float, r: float, options: Mapping[str, object]) -> Rule:
    setting = _setting(eta, r)
    if isinstance(method, str) and not options:
        return _installed_rule(method, setting)
    return _built(predbench.find_method("prde", method, **options), setting)


@lru_cache(maxsize=32)
def _installed_rule(name: str, setting: Setting) -> Rule:
    """Kept, for callers that ask for one point at a time."""
    return _built(predbench.find_method("prde", name), setting)


def _built(method: Method, setting: Setting) -> Rule:
    return as_rule(method.apply_one(setting, _generator(method)), setting)


def _near(values: ArrayLike, name: str) -> ndarray:
    array = numbers(values, name)
    require_near(array, name)
    return array
