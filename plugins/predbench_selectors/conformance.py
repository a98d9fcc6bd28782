"""The datasets and the properties that `predbench check` tries on a selector."""

from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st

import predbench

from .metrics import kl_risk
from .processes.linear import Linear
from .sample import Sample
from .task import as_loss

FLAWS = ("none", "duplicated column", "column of zeros", "level seen once", "one large column")


class Design(NamedTuple):
    """A small regression, with a flaw that real designs have."""

    n: int
    p: int
    signal: float
    flaw: str

    def __call__(self, rng: np.random.Generator) -> Sample:
        clean = Linear(self.n, tuple(self.signal * rng.standard_normal(self.p)), test_size=20)(rng)
        X = clean.X.copy()
        last = {
            "duplicated column": X[:, 0],
            "column of zeros": 0,
            "level seen once": np.arange(self.n) == rng.integers(self.n),
            "one large column": 1e4 * X[:, -1],
        }
        X[:, -1] = last.get(self.flaw if self.p > 1 else "none", X[:, -1])
        return Sample(X, clean.y, clean.beta, lambda: clean.test)


def designs() -> st.SearchStrategy[Design]:
    signals = st.sampled_from([1.0, 0.0, 0.2, 30.0])
    flaws = st.just("none") | st.sampled_from(FLAWS)
    return st.builds(
        Design, st.integers(3, 40) | st.integers(3, 300), st.integers(1, 6), signals, flaws
    )


def _finite_risk(trial: Any) -> None:
    risk = kl_risk(trial.fit, trial.data)
    assert 0 <= risk < np.inf, f"the KL risk is {risk} at alpha = {trial.fit.alpha}"


def _global_minimum(trial: Any) -> None:
    loss = as_loss(trial.output())
    if loss is None or loss.grid is not None:
        return
    low, high = trial.data.spectrum.span
    grid = np.minimum(np.geomspace(low / 1e7, high * 1e7, 1500), loss.max_alpha)
    with np.errstate(all="ignore"):
        values, (chosen,) = (
            loss.varying(grid),
            loss.varying(np.array([max(trial.fit.alpha, 1e-100)])),
        )
    best = np.nanargmin(values)
    assert not chosen > values[best] + 1e-8 * abs(values[best]) + 1e-14, (
        f"the search chose alpha = {trial.fit.alpha:g} with the loss {chosen!r}, "
        f"but alpha = {grid[best]:g} has {values[best]!r}"
    )


PROPERTIES = (
    predbench.Property("has a finite KL risk that is not negative", _finite_risk, 0.5),
    predbench.Property("chooses an alpha that none on a fine grid beats", _global_minimum),
)
