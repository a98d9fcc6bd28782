"""Call a selector under a model, and turn what it returns into α."""

import numpy as np
from numpy import ndarray

import predbench

from .decorator import EVERY_MODEL
from .models.fits import Fits
from .models.working import WorkingModel
from .regression import Regression
from .search import Loss, minimise

WIDE = 1e9  # how far around the data's spectrum a loss without a span is scanned closely


def is_mean_field(method: predbench.Method) -> bool:
    return method.traits.get("mean_field", False)


def fitted_on[R: Regression](data: R, method: predbench.Method, alpha: float) -> R:
    """The data, under the prior that goes with a selector's α."""
    return data.unbiased_at(alpha) if method.traits.get("for_intervals") else data


def applies(method: predbench.Method, model: WorkingModel) -> bool:
    if is_mean_field(method) and "gaussian" not in model.groups:
        return False
    asked = method.traits.get("models", ("gaussian",))
    return any(each in (EVERY_MODEL, model.name, *model.groups) for each in asked)


def require_applies(method: predbench.Method, model: WorkingModel) -> None:
    if not applies(method, model):
        asked = " or ".join(method.traits.get("models", ()))
        raise predbench.InputError(
            f"'{method.label}' is for {asked} models, not for '{model.name}'"
        )


def arguments(method: predbench.Method, fits: Fits) -> tuple[Fits] | tuple[ndarray, ndarray]:
    return (fits,) if method.traits.get("takes_fits") else (fits.X, fits.y)


def as_loss(output: object) -> Loss | None:
    if isinstance(output, Loss):
        return output
    return Loss(output) if callable(output) else None


def chosen(output: object, fits: Fits) -> object:
    """The minimum of a loss; any other output as it is."""
    loss = as_loss(output)
    if loss is None:
        return output
    if loss.span:
        return minimise(loss, loss.span)
    low, high = fits.span
    return minimise(loss.within(max_alpha=fits.max_alpha), (low / WIDE, high * WIDE))


def valid_alpha(alpha: object) -> float:
    """Raises `Invalid` unless it is a number in [0, ∞]."""
    if isinstance(alpha, np.ndarray | np.generic) and alpha.size == 1:
        alpha = alpha.item()
    if not isinstance(alpha, float | int) or isinstance(alpha, bool) or not alpha >= 0:
        raise predbench.Invalid(f"alpha must be a number in [0, inf], got {alpha!r:.80}")
    return abs(float(alpha))
