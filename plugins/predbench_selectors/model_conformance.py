"""The properties that `predbench check` tries on a model."""

import numpy as np
from hypothesis import strategies as st
from numpy import ndarray

import predbench

from . import calling
from .methods.bcv import bcv
from .methods.sandwich import sandwich
from .models.convex.losses import ConvexLoss

REACH = 20.0  # of the η that are tried, on each side of 0 and of y
POINTS = 2001
ROUNDING = 1e-9  # of a loss, relatively
ZOOMS = 2  # into the sharpest bend, each by a factor of 500
JUMP = 0.01  # a slope that still changes by this share of its size across that bend has a kink
MASS_TOLERANCE = 1e-3


def _one_response(example: predbench.Example) -> tuple[ndarray, ndarray]:
    """One of the data's responses, as an array, and a grid of η for it."""
    y = np.array([example.draw("one y", st.sampled_from(example.data.y.tolist()))])
    centre = y.item() if example.data.scaling.model.response == "real" else 0.0
    return y, centre + np.linspace(-REACH, REACH, POINTS)


def _is_convex(example: predbench.Example) -> None:
    model = example.data.scaling.model
    y, eta = _one_response(example)
    losses = model.loss(eta, y)
    place = int(np.isfinite(losses).argmin())
    assert np.isfinite(losses).all(), f"the loss is {losses[place]} at eta = {eta[place]:g}"
    allowed = ROUNDING * (1 + np.abs(losses))
    alone = model.loss(eta[-1:], y).item()
    assert abs(alone - losses[-1]) <= allowed[-1], "a row's loss depends on the other rows"
    is_concave = np.diff(losses, 2) < -allowed[1:-1]
    assert not is_concave.any(), f"the loss is concave at eta = {eta[1 + is_concave.argmax()]:g}"


def _declares_kinks(example: predbench.Example) -> None:
    model = example.data.scaling.model
    if not isinstance(model, ConvexLoss):
        return
    y, eta = _one_response(example)
    declared = np.array(model.bends(y)).reshape(-1, 1)
    for zoom in range(1 + ZOOMS):
        step = eta[1] - eta[0]
        slopes = np.diff(model.loss(eta, y)) / step
        sizes = 1 + np.abs(slopes[2:]) + np.abs(slopes[:-2])
        middles = (eta[1:-2] + eta[2:-1]) / 2
        is_declared = (np.abs(middles - declared) < 3 * step).any(axis=0)
        jumps = (slopes[2:] - slopes[:-2]) / sizes * ~is_declared
        sharpest = middles[jumps.argmax()]
        if zoom < ZOOMS:
            eta = sharpest + np.linspace(-2 * step, 2 * step, POINTS)
    assert jumps.max() < JUMP, (
        f"the slope jumps at eta = {sharpest:.4g}; say where, as in @model(..., kinks=lambda y: y)"
    )


def _adds_up_to_one(example: predbench.Example) -> None:
    model = example.data.scaling.model
    if not model.is_likelihood:
        return
    eta = example.draw("eta", st.sampled_from([0.0, 1.0, -1.0]))
    steps = np.linspace(-30, 30, 60_001)
    y = {
        "binary": np.arange(2.0),
        "count": np.arange(10_000.0),
        "positive": np.exp(steps),
        "real": eta + np.sinh(steps),
    }[model.response]
    widths = 1.0 if model.response in ("binary", "count") else np.gradient(y)
    mass = np.sum(widths * np.exp(-model.loss(np.full(len(y), eta), y)))
    assert abs(mass - 1) < MASS_TOLERANCE, f"exp(-loss) adds up to {mass:.5g} over y, and not to 1"


def _has_posteriors(example: predbench.Example) -> None:
    fit = example.data.fit(example.draw("alpha", st.sampled_from([1.0, 0.0, 0.01])))
    assert np.isfinite(fit.mean).all(), f"the mean is {fit.mean}"
    assert np.isfinite(fit.covariance).all(), f"the covariance is {fit.covariance}"


def _serves_selectors(example: predbench.Example) -> None:
    fits = example.data.fits
    for method in (sandwich, bcv):
        example.data.fit(calling.valid_alpha(calling.chosen(method(fits), fits)))


PROPERTIES = (
    predbench.Property("has a finite loss that is convex in eta", _is_convex),
    predbench.Property("declares its kinks", _declares_kinks),
    predbench.Property("is a law of y, if it says so", _adds_up_to_one, 0.2),
    predbench.Property("has posteriors", _has_posteriors),
    predbench.Property("serves the general selectors", _serves_selectors, 0.3),
)
