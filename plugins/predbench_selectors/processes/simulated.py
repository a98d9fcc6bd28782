"""What the simulated regressions share: covariates, a linear predictor, and the working design."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Ge, Le, MinLen
from numpy import ndarray
from numpy.random import Generator

from predbench import InputError

from ..data.layout import MAX_COLUMNS, check_size
from ..laws import TestSet
from ..models.working import RESPONSES, WorkingModel
from ..sample import Sample
from ..scaling import Scaling
from . import parts
from .parts import Count
from .source import Recipe, Source
lazy from .population import even_uniforms, least_expected_loss

_NORMAL_COVARIATES = parts.NormalCovariates()
_LINEAR_MEAN = parts.LinearMean()
# For each kind of response that a model may need, the kinds that are of it.
DRAWN_FOR = {
    "real": ("real", "count", "binary"),
    "positive": (),
    "count": ("count", "binary"),
    "binary": ("binary",),
}
FEW_COLUMNS = 8  # up to which NumPy transposes faster one column at a time


@dataclass(frozen=True)
class Simulated(Recipe):
    """`beta` is padded with zeros up to `p`. The working model lacks the covariates in `omit`.

    It has an intercept only if a true `intercept` is given, which may be 0.

    Arrays of covariates have a column for each row of data.
    """

    response: ClassVar[str]
    n: Count
    beta: Annotated[tuple[parts.Real, ...], MinLen(1)]
    _: KW_ONLY
    p: Annotated[int, Ge(1), Le(MAX_COLUMNS)] | None = None
    omit: tuple[Count, ...] = ()
    intercept: parts.Real | None = None
    covariates: parts.Covariates = _NORMAL_COVARIATES
    mean: parts.Mean = _LINEAR_MEAN
    prior_variance: parts.Scale = 1.0
    test_size: Count = 200

    def __post_init__(self) -> None:
        p = self.p or len(self.beta)
        if len(self.beta) > (most := min(p, MAX_COLUMNS)):
            raise InputError(f"beta: {len(self.beta)} coefficients, but p is at most {most}")
        if any(each > p for each in self.omit):
            raise InputError(f"omit: there are only {p} covariates, got {max(self.omit)}")
        if len(set(self.omit)) == p and self.intercept is None:
            raise InputError("omit: no covariate would be left")
        check_size("n", self.n, p)
        check_size("test_size", self.test_size, p)

    def under(self, model: WorkingModel) -> Source:
        if self.response not in DRAWN_FOR[model.response]:
            raise InputError(
                f"the model '{model.name}' needs a response of {RESPONSES[model.response][1]},"
                " which this process does not draw"
            )
        return Simulation(self, model)

    @abstractmethod
    def responses(self, rng: Generator, covariates: ndarray) -> ndarray:
        """One for each row. Contamination may change the covariates too."""

    @abstractmethod
    def rows_with_law(self, covariates: ndarray, uniforms: ndarray) -> TestSet:
        """Test rows with these covariates. Whatever else is random in a row uses its uniform."""

    def test_set(self, rng: Generator) -> TestSet:
        covariates = self.draw_covariates(rng, self.test_size)
        return self.rows_with_law(covariates, rng.random(self.test_size))

    def pseudo_true(self, model: WorkingModel) -> ndarray:
        """The coefficients with the least expected loss."""
        uniforms = even_uniforms(1 + len(self.all_beta))
        rows = self.rows_with_law(self.covariates.from_uniforms(uniforms[1:]), uniforms[0])
        return least_expected_loss(model, rows, uniforms[0])

    @property
    @abstractmethod
    def has_known_law(self) -> bool:
        """Whether test sets have the law of y given the working model's covariates alone."""

    def scaling(self, model: WorkingModel) -> Scaling:
        return Scaling.given(model, len(self.names), 1.0, self.prior_variance)

    @cached_property
    def all_beta(self) -> ndarray:
        padding = (self.p or len(self.beta)) - len(self.beta)
        return np.pad(np.array(self.beta, float), (0, padding))

    @cached_property
    def kept(self) -> ndarray:
        return np.array([j for j in range(len(self.all_beta)) if j + 1 not in self.omit], int)

    @cached_property
    def names(self) -> list[str]:
        first = [] if self.intercept is None else ["Intercept"]
        return [*first, *(f"x{j + 1}" for j in self.kept)]

    @cached_property
    def projection(self) -> tuple[ndarray, float]:
        """The best linear fit to x'β from the kept covariates, and the variance that is left."""
        kept = self.kept
        lost = np.array(sorted(set(self.omit)), int) - 1
        fit = self.all_beta[kept]
        omitted = self.all_beta[lost]

        def correlation(rows: ndarray, columns: ndarray) -> ndarray:
            return self.covariates.correlation ** np.abs(rows[:, None] - columns)

        left = omitted @ correlation(lost, lost) @ omitted
        if self.covariates.correlation and omitted.any():
            shared = correlation(kept, lost) @ omitted
            borrowed = np.linalg.solve(correlation(kept, kept), shared)
            fit = fit + borrowed
            left -= shared @ borrowed
        return fit, float(left) * self.covariates.variance

    def draw_covariates(self, rng: Generator, n: int) -> ndarray:
        return self.covariates.draw(rng, n, len(self.all_beta))

    def predictor(self, covariates: ndarray) -> ndarray:
        """Given all the covariates."""
        linear = self.all_beta.dot(covariates)
        if self.intercept:
            linear += self.intercept
        return self.mean.added_to(linear, covariates, self.covariates.variance)

    def projected_predictor(self, covariates: ndarray) -> ndarray:
        """Its best linear fit from the kept covariates."""
        return self._projected_beta.dot(covariates) + (self.intercept or 0)

    @cached_property
    def _projected_beta(self) -> ndarray:
        beta = np.zeros(len(self.all_beta))
        beta[self.kept] = self.projection[0]
        return beta

    def design(self, covariates: ndarray) -> ndarray:
        """The working model's, with a row for each row of data."""
        design = np.empty((covariates.shape[1], len(self.names)))
        first = len(self.names) - len(self.kept)
        if first:
            design[:, 0] = 1
        if len(self.kept) > FEW_COLUMNS:
            design[:, first:] = covariates[self.kept].T
        else:
            for place, j in enumerate(self.kept.tolist(), first):
                design[:, place] = covariates[j]
        return design


@dataclass(frozen=True)
class Simulation(Source):
    process: Simulated
    model: WorkingModel

    @property
    def lacks_entropy(self) -> str:
        if (self.process.response == "real") != (self.model.response in ("real", "positive")):
            return f"the model '{self.model.name}' gives a density to a response that has none"
        if self.process.has_known_law:
            return ""
        return "the law of y given the model's covariates has no closed form for this data"

    def names(self) -> Sequence[str]:
        return self.process.names

    @cached_property
    def _scaling(self) -> Scaling:
        return self.process.scaling(self.model)

    @cached_property
    def _pseudo_true(self) -> ndarray:
        return self.process.pseudo_true(self.model)

    def __call__(self, rng: Generator) -> Sample:
        process = self.process
        covariates = process.draw_covariates(rng, process.n)
        y = process.responses(rng, covariates)
        return Sample(
            process.design(covariates),
            y,
            beta=lambda: self._pseudo_true,
            test=lambda: process.test_set(rng),
            names=process.names,
            scaling=self._scaling,
        )
