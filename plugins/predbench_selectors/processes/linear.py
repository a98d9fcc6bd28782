"""Simulated regressions: y = x'β + a further mean + noise, and then contamination."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np
from numpy import ndarray
from numpy.random import Generator

from ..laws import Component, Mixture, TestSet
from ..models.working import WorkingModel
from ..scaling import Scaling
from . import noises, parts
from .contamination import Clean, Contamination
from .simulated import Simulated

_NORMAL_NOISE = noises.NormalNoise()
_CLEAN = Clean()


@dataclass(frozen=True)
class Linear(Simulated):
    """The Gaussian models take `noise_variance` as known, or as the mean of its prior."""

    response = "real"
    _: KW_ONLY
    noise: noises.Noise = _NORMAL_NOISE
    contamination: Contamination = _CLEAN
    noise_variance: parts.Scale = 1.0

    def scaling(self, model: WorkingModel) -> Scaling:
        return Scaling.given(model, len(self.names), self.noise_variance, self.prior_variance)

    def responses(self, rng: Generator, covariates: ndarray) -> ndarray:
        y = self.noise.draw(rng, covariates.shape[1])
        y *= np.sqrt(self.noise.variances(covariates, self.covariates.variance))
        y += self.predictor(covariates)
        self.contamination.spoil(rng, covariates, y)
        return y

    @cached_property
    def _omitted_is_noise(self) -> bool:
        """Whether y given the kept covariates follows the noise law, with a larger variance."""
        noise_needs_omitted = self.noise.heteroskedastic and 1 in self.omit
        if not self.omit or self.mean.kind != "linear" or noise_needs_omitted:
            return False
        return self.projection[1] == 0 or self.covariates.kind == self.noise.kind == "normal"

    @property
    def has_known_law(self) -> bool:
        return self.contamination.kind == "none" and (not self.omit or self._omitted_is_noise)

    def rows_with_law(self, covariates: ndarray, uniforms: ndarray) -> TestSet:
        variance = self.noise.variances(covariates, self.covariates.variance)
        if self._omitted_is_noise:
            mean = self.projected_predictor(covariates)
            variance = variance + self.projection[1]
        else:
            mean = self.predictor(covariates)
        sd = np.zeros(len(mean)) + variance**0.5
        clean = Component(mean, sd, self.noise.shape)
        law = Mixture(self.contamination.components(uniforms, covariates, clean))
        entropy = None
        if self.has_known_law:
            entropy = self.noise.entropy() + float(np.log(sd).sum()) / len(sd)
        return TestSet(self.design(covariates), *law.moments(), entropy, law)

    def pseudo_true(self, model: WorkingModel) -> ndarray:
        if "gaussian" not in model.groups:
            return super().pseudo_true(model)
        level, first_slope = self.mean.best_line(self.covariates, len(self.all_beta))
        on_intercept, on_slopes = self.contamination.attenuation()
        slopes = on_slopes * (self.projection[0] + first_slope * (self.kept == 0))
        if self.intercept is None:
            return slopes
        return np.append(on_intercept * (self.intercept + level), slopes)
