"""The datasets and the properties that `predbench check` tries on selectors and on models."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st
from numpy import ndarray

import predbench

from .calling import as_loss
from .metrics import kl_risk
from .models.working import WorkingModel
from .processes.linear import Linear
from .processes.source import Source
from .sample import KNOWN_VARIANCE, Sample

FLAWS = ("none", "duplicated column", "column of zeros", "level seen once", "one large column")
# The grid that a choice must beat: how far it reaches beyond the spectrum, and its size.
FINE_GRID = (1e7, 1500)
ROUNDING = 1e-8  # the relative size of a difference between losses that means nothing


@dataclass(frozen=True)
class Design(Source):
    """A small regression, with a flaw that real designs have."""

    n: int
    p: int
    signal: float
    flaw: str
    model: WorkingModel = KNOWN_VARIANCE

    def names(self) -> Sequence[str]:
        return [f"x{j + 1}" for j in range(self.p)]

    def __call__(self, rng: np.random.Generator) -> Sample:
        beta = tuple(self.signal * rng.standard_normal(self.p))
        clean = Linear(self.n, beta, test_size=20).under(self.model)(rng)
        X = clean.X.copy()
        flawed = {
            "duplicated column": X[:, 0],
            "column of zeros": 0,
            "level seen once": np.arange(self.n) == rng.integers(self.n),
            "one large column": 1e4 * X[:, -1],
        }
        if self.p > 1 and self.flaw in flawed:
            X[:, -1] = flawed[self.flaw]
        return Sample(X, clean.y, lambda: clean.beta, lambda: clean.test, scaling=clean.scaling)


def designs(model: WorkingModel = KNOWN_VARIANCE) -> st.SearchStrategy[Design]:
    return st.builds(
        Design,
        n=st.integers(3, 40) | st.integers(3, 300),
        p=st.integers(1, 6),
        signal=st.sampled_from([1.0, 0.0, 0.2, 30.0]),
        flaw=st.just("none") | st.sampled_from(FLAWS),
        model=st.just(model),
    )


def _sound_risk(trial: predbench.Trial) -> None:
    posterior = trial.fit
    if trial.data.scaling.model.is_likelihood:
        risk = kl_risk(posterior, trial.data)
        has_no_noise = posterior.noise_variance == 0  # as at α = ∞ without residuals
        assert risk >= 0 and (risk < math.inf or has_no_noise), (
            f"the KL risk is {risk} at alpha = {posterior.alpha}"
        )


def _global_minimum(trial: predbench.Trial) -> None:
    loss = as_loss(trial.output())
    if loss is None or loss.grid is not None:
        return
    alpha = trial.fit.alpha
    low, high = trial.data.fits.span
    reach, size = FINE_GRID
    grid = np.minimum(np.geomspace(low / reach, high * reach, size), loss.max_alpha)
    with np.errstate(all="ignore"):
        values = loss.varying(grid)
        (chosen,) = loss.varying(np.array([max(alpha, 1e-100)]))
    best = np.nanargmin(values)
    assert not chosen > values[best] + ROUNDING * abs(values[best]) + ROUNDING**2 * 100, (
        f"the search chose alpha = {alpha:g} with the loss {chosen!r}, "
        f"but alpha = {grid[best]:g} has {values[best]!r}"
    )


PROPERTIES = (
    predbench.Property("has a finite KL risk that is not negative", _sound_risk, 0.5),
    predbench.Property("chooses an alpha that none on a fine grid beats", _global_minimum),
)


def _has_posteriors(trial: predbench.Example) -> None:
    alpha = trial.draw("alpha", st.sampled_from([1.0, 0.0, 0.01, 10.0]))
    fit = trial.data.fit(alpha)
    summary: ndarray = np.append(fit.mean, fit.covariance)
    assert np.isfinite(summary).all(), (
        f"the mean is {fit.mean}, and the covariance {fit.covariance}"
    )


MODEL_PROPERTIES = (predbench.Property("has a posterior at any alpha", _has_posteriors),)
