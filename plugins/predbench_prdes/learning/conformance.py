"""The vectors and the properties that `predbench check` tries on an adaptive method."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st

from predbench import Property, Trial

from ..prediction.laws import LOSS_GAP
from ..prediction.outputs import as_laws
from .vector import Vector

ORDER_TOLERANCE = 1e-3  # of a log density: an iterative fit may stop elsewhere after other rounding


@dataclass(frozen=True)
class Example:
    """Signals of both signs, and perhaps variances and ratios that differ between coordinates."""

    n: int
    share: float
    size: float
    r: float
    unequal: bool

    def __call__(self, rng: np.random.Generator) -> Vector:
        theta = self.size * rng.standard_normal(self.n) * (rng.random(self.n) < self.share)
        s = np.exp(self.unequal * rng.uniform(-1, 1, self.n))
        t = self.r * np.exp(self.unequal * rng.uniform(-1, 1, self.n))
        x = theta + np.sqrt(s) * rng.standard_normal(self.n)
        return Vector(x, s, t, theta)


def sources() -> st.SearchStrategy[Example]:
    return st.builds(
        Example,
        n=st.sampled_from([2, 3, 10, 40, 400]),
        share=st.sampled_from([0, 0.05, 0.3, 1]),
        size=st.sampled_from([1, 4, 30]),
        r=st.sampled_from([1, 0.25, 4]),
        unequal=st.booleans(),
    )


def _integrates(trial: Trial) -> None:
    """Tabulating a law raises `Invalid` unless its mass is 1."""
    trial.fit.inverted(np.full((1, len(trial.data.observed.x)), 0.5))


def _loss_is_not_negative(trial: Trial) -> None:
    losses = trial.fit.kl_losses(trial.data.theta)
    assert losses.min() >= -LOSS_GAP, f"a coordinate's KL loss is {losses.min():g}"


def _ignores_the_order(trial: Trial) -> None:
    if trial.method.random:
        return
    observed = trial.data.observed
    order = trial.rng().permutation(len(observed.x))
    if np.all(np.diff(order) > 0):
        order = order[::-1]
    shuffled = observed.at(order)
    laws = as_laws(trial.method.apply_one(shuffled.inputs(), None), shuffled)
    y = observed.x[None, :]
    expected = trial.fit.log_density(y)[:, order]
    found = laws.log_density(y[:, order])
    assert np.allclose(found, expected, ORDER_TOLERANCE, ORDER_TOLERANCE), (
        f"in another order, a log density moved by {np.abs(found - expected).max():.3g}"
    )


PROPERTIES = (
    Property("has densities that integrate to 1", _integrates, 0.5),
    Property("has KL losses that are not negative", _loss_is_not_negative, 0.5),
    Property("permutes its answer with the coordinates", _ignores_the_order),
)
