"""The datasets and the properties that `predbench check` tries on selectors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st

import predbench

from .calling import as_loss
from .laws import TestSet
from .metrics import kl_risk
from .models.working import WorkingModel
from .processes.discrete import Binary, Counts
from .processes.linear import Linear
from .processes.source import Source
from .sample import KNOWN_VARIANCE, Sample

FLAWS = ("none", "duplicated column", "column of zeros", "level seen once", "one large column")
TEST_SIZE = 20
LARGE = 1e4  # the factor on one large column
LARGE_IF_APPROXIMATE = 10  # since a normal approximation needs a prior that is of some use
LOG_SIGNAL = 0.5  # the most, where the response is the exponential of the linear predictor
# The grid that a choice must beat: how far it reaches beyond the span, and its size.
FINE_GRID = (1e7, 1500)
COSTLY_GRID = (10, 20)
ROUNDING = 1e-8  # the relative size of a difference between exact losses that means nothing...
FLOOR = 1e-14  # ...and the absolute size
APPROXIMATION = 0.5  # likewise for the total of a loss that is only approximate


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

    def _clean(self, rng: np.random.Generator) -> Sample:
        response = self.model.response
        signal = self.signal if response in ("real", "binary") else min(self.signal, LOG_SIGNAL)
        beta = tuple(signal * rng.standard_normal(self.p))
        if response == "positive":
            logs = Linear(self.n, beta, test_size=TEST_SIZE).under(KNOWN_VARIANCE)(rng)
            test = TestSet(logs.test.X, np.exp(logs.test.mean))
            return Sample(logs.X, np.exp(logs.y), test=lambda: test).under(self.model)
        process = {"real": Linear, "binary": Binary, "count": Counts}[response]
        return process(self.n, beta, test_size=TEST_SIZE).under(self.model)(rng)

    def __call__(self, rng: np.random.Generator) -> Sample:
        clean = self._clean(rng)
        X = clean.X.copy()
        large = LARGE if "gaussian" in self.model.groups else LARGE_IF_APPROXIMATE
        flawed = {
            "duplicated column": X[:, 0],
            "column of zeros": 0,
            "level seen once": np.arange(self.n) == rng.integers(self.n),
            "one large column": large * X[:, -1],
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
    if trial.data.scaling.model.is_likelihood and trial.data.test.entropy is not None:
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
    reach, size = COSTLY_GRID if loss.costly else FINE_GRID
    grid = np.minimum(np.geomspace(low / reach, high * reach, size), loss.max_alpha)
    with np.errstate(all="ignore"):
        values = loss.varying(grid)
        (chosen,) = loss.varying(np.array([max(alpha, 1e-100)]))
    best = np.nanargmin(values)
    allowed = APPROXIMATION / trial.data.fits.n if loss.costly else FLOOR
    assert not chosen > values[best] + ROUNDING * abs(values[best]) + allowed, (
        f"the search chose alpha = {alpha:g} with the loss {chosen:.12g}, "
        f"but alpha = {grid[best]:g} has {values[best]:.12g}"
    )


PROPERTIES = (
    predbench.Property("has a finite KL risk that is not negative", _sound_risk, 0.5),
    predbench.Property("chooses an alpha that none on a fine grid beats", _global_minimum),
)
