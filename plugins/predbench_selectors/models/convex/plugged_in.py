"""A user's function, as a model."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import update_wrapper

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike
lazy from scipy.stats import bernoulli
lazy from scipy.stats.distributions import rv_frozen

import predbench

from ..scores import Prediction
from ..working import RESPONSES
from .model import ConvexModel
from .posterior import ConvexPrediction

# The η at which a loss must be convex. For a real response, they are from y, in units of its range.
DISTANCES = np.concatenate([-np.geomspace(10, 1e-3, 21), [0], np.geomspace(1e-3, 10, 21)])
ROUNDING = 1e-9  # of a loss, relatively

Function = Callable[..., ArrayLike]
Kinks = Callable[..., ArrayLike | Sequence[ArrayLike]]


def model(
    name: str, *, response: str = "real", likelihood: bool = False, kinks: Kinks | None = None
) -> Callable[[Function], predbench.Model]:
    """Decorate `loss(eta, y, **keys)`, which is convex in the linear predictor `eta`.

    It gets arrays that broadcast, and returns the loss of each pair. The posterior is the prior
    times exp(−α × the total loss). Further arguments are the model's keys in a scenario.

    Args:
        name: What scenarios and `--model` call it.
        response: What y may be: `real`, `positive`, `count` or `binary`.
        likelihood: Whether the loss is minus the log of a law of y, with its constant. Only then
            is there a `kl_risk`.
        kinks: If the loss's slope jumps: `kinks(y, **keys)` gives the η where, as an array or a
            list of arrays.
    """
    if callable(name):
        raise predbench.InputError('give the model a name: @model("my-model")')
    if response not in RESPONSES:
        raise predbench.InputError(f"response: {predbench.suggestion(response, RESPONSES)}")

    def decorate(function: Function) -> predbench.Model:
        try:
            signature = inspect.signature(function, eval_str=True)
        except NameError:  # an annotation that only a type checker can resolve
            signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
        parameters = list(signature.parameters.values())
        if len(parameters) < 2:
            raise predbench.InputError(f"the model '{name}' must take eta and y")

        def build(**keys: object) -> PluggedIn:
            return PluggedIn(name, response, likelihood, function, kinks, keys)

        update_wrapper(build, function, assigned=("__module__", "__doc__"), updated=())
        build.__signature__ = signature.replace(parameters=parameters[2:])  # type: ignore[attr-defined]
        return predbench.Model(name, "selector", build)

    return decorate


@dataclass(frozen=True, eq=False)
class PluggedIn(ConvexModel):
    name: str
    response: str = field()
    is_likelihood: bool = field()
    function: Function
    kinks: Kinks | None
    keys: dict[str, object]

    @property
    def is_smooth(self) -> bool | None:  # type: ignore[override]
        return False if self.kinks else None

    def varying(self, eta: ndarray, y: ndarray) -> ndarray:
        eta, y = np.broadcast_arrays(eta, y)
        with np.errstate(all="ignore"):  # the integrals reach far into the tails
            losses = np.array(self.function(eta.copy(), y.copy(), **self.keys), float, order="C")
        if losses.shape != eta.shape:
            raise predbench.InputError(
                f"the model '{self.name}' must return a loss for each eta: it got the shape"
                f" {eta.shape}, and returned {losses.shape}"
            )
        return losses

    def check(self, y: ndarray) -> None:
        """Nor may the loss be concave near the least or the largest response."""
        super().check(y)
        ends = np.array([[y.min()], [y.max()]])
        eta = DISTANCES
        if self.response == "real":
            eta = ends + DISTANCES * (np.ptp(y) or 1.0)
        losses = self.varying(eta, ends)
        with np.errstate(all="ignore"):
            gaps = np.diff(eta)
            slopes = np.diff(losses) / gaps
            errors = ROUNDING * (np.abs(losses[:, 1:]) + np.abs(eta[..., 1:] * slopes) + 1) / gaps
            is_concave = np.diff(slopes) < -(errors[:, 1:] + errors[:, :-1])
        if is_concave.any():
            row, place = np.argwhere(is_concave)[0]
            at = np.broadcast_to(eta, losses.shape)[row, place + 1]
            raise predbench.InputError(
                f"the model '{self.name}' must be convex in eta, but for y = {ends[row, 0]:g}"
                f" the loss is concave at eta = {at:.4g}"
            )

    def prediction(self, mean: ndarray, spread: ndarray) -> Prediction:
        if self.is_likelihood and self.response != "real":
            return _OfALikelihood(mean, spread, self)
        return super().prediction(mean, spread)

    def bends(self, y: ndarray) -> list[ndarray]:
        if self.kinks is None:
            return []
        found = self.kinks(y, **self.keys)
        several = found if isinstance(found, list | tuple) else [found]
        return [np.broadcast_to(np.asarray(each, float), y.shape) for each in several]

    def title(self, noise_sd: float) -> str:
        return ", ".join([self.name, *(f"{key} = {value}" for key, value in self.keys.items())])


@dataclass(frozen=True)
class _OfALikelihood(ConvexPrediction):
    """Its η is on the scale of a link, and so is no prediction of y."""

    def response_moments(self) -> tuple[ndarray, ndarray]:
        if self.loss.response != "binary":
            raise predbench.InputError(
                "a loss does not say what its response's mean is; compute it from the linear"
                " predictor, whose coefficients are in `mean`"
            )
        chance = np.minimum(np.exp(-self.log_score(np.ones(len(self.mean)))), 1)
        return chance, chance * (1 - chance)

    def response_law(self, origin: ndarray | float, unit: float) -> rv_frozen:
        return bernoulli(self.response_moments()[0])
