"""From data in its own units to the problem with a N(0, I) prior and unit noise, and back."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from predbench import InputError

from .columns import AsGiven, Columns, Standardised
from .data.layout import Layout
from .laws import TestSet
from .models.fits import Rows
from .models.working import WorkingModel

LARGEST_VARIANCE = 1e100  # and its inverse the smallest, so that products of two stay in range


@dataclass(frozen=True)
class Scaling:
    """In the data's units, η = centre + offset + noise_sd × the scaled problem's x'β.

    Attributes:
        model: The working model.
        columns: What is done to the design's columns.
        prior_sd: Of each of their coefficients.
        noise_sd: The unit of y. It is 1 unless the model is one of location.
        centre: The prior mean of the intercept.
        noise_is_estimated: Whether `noise_sd` comes from the data.
        widening: The factor by which `prior_sd` exceeds the usual one.
    """

    model: WorkingModel
    columns: Columns
    prior_sd: float = 1.0
    noise_sd: float = 1.0
    centre: float = 0.0
    noise_is_estimated: bool = False
    widening: float = 1.0

    @classmethod
    def given(
        cls, model: WorkingModel, width: int, noise_variance: float, prior_variance: float
    ) -> Scaling:
        """For β ~ N(0, prior_variance × I) on the columns exactly as they are."""
        noise_sd = math.sqrt(noise_variance) if model.has_noise_variance else 1.0
        return cls(model, AsGiven(width), math.sqrt(prior_variance), noise_sd)

    @classmethod
    def fitted(
        cls,
        model: WorkingModel,
        data: Rows,
        noise_variance: float | None = None,
        prior_variance: float | None = None,
        layout: Layout | None = None,
    ) -> Scaling:
        """A variance that is given is used exactly. One that is not is scaled to the data."""
        for name, value in (("noise_variance", noise_variance), ("prior_variance", prior_variance)):
            if value is not None and not 1 / LARGEST_VARIANCE < value < LARGEST_VARIANCE:
                raise InputError(f"{name}: should be a positive number, got {value!r}")
        X, y, offset = data
        model.check(y)

        columns: Columns
        centre = 0.0
        if prior_variance is None:
            columns = Standardised.of(X, layout)
            if columns.intercept is not None:
                centre = model.centre(y, offset)
            prior_sd = model.spread(y, offset, centre)
        else:
            columns = AsGiven(X.shape[1])
            prior_sd = math.sqrt(prior_variance)

        if model.has_noise_variance and noise_variance is not None:
            noise_sd = math.sqrt(noise_variance)
            return cls(model, columns, prior_sd or noise_sd, noise_sd, centre)
        if model.has_noise_variance or (model.is_location and prior_variance is None):
            noise_sd = model.noise_sd(cls(model, columns, centre=centre).rows(data), centre)
            return cls(model, columns, prior_sd or noise_sd, noise_sd, centre, True)
        return cls(model, columns, prior_sd or 1.0, 1.0, centre)

    def widened(self, factor: float) -> Scaling:
        return replace(self, prior_sd=factor * self.prior_sd, widening=factor * self.widening)

    def design(self, X: ndarray) -> ndarray:
        return self.columns.design(X, self.prior_sd / self.noise_sd)

    def origin(self, offset: ndarray | None) -> ndarray | float:
        """What is taken from a location model's y before it is divided by `noise_sd`."""
        if not self.model.is_location:
            return 0.0
        return self.centre if offset is None else self.centre + offset

    def offset(self, offset: ndarray | None, count: int) -> ndarray | None:
        """Of `count` rows in the scaled problem, where only models of no location have one."""
        if self.model.is_location or (offset is None and not self.centre):
            return None
        return np.full(count, self.centre) if offset is None else self.centre + offset

    def _response(self, y: ndarray, offset: ndarray | None) -> ndarray:
        if offset is None and not self.centre and self.noise_sd == 1:
            return y
        return (y - self.origin(offset)) * (1 / self.noise_sd)

    def rows(self, data: Rows) -> Rows:
        X, y, offset = data
        return Rows(self.design(X), self._response(y, offset), self.offset(offset, len(y)))

    def test_set(self, test: TestSet) -> TestSet:
        """Without the entropy, which stays in the data's units."""
        X, mean, offset = self.rows(Rows(test.X, test.mean, test.offset))
        law = test.law
        if law is not None and mean is not test.mean:
            law = law.standardised(self.origin(test.offset), self.noise_sd)
        return TestSet(X, mean, test.variance / self.noise_sd**2, None, law, offset)

    def matrix(self) -> ndarray:
        """Turns a difference of scaled coefficients into one of the reported coefficients."""
        return self.prior_sd * self.columns.matrix

    def reported(self, scaled: ndarray) -> ndarray:
        """Coefficients in the data's units."""
        if self.prior_sd != 1:
            scaled = self.prior_sd * scaled
        return self.columns.reported(scaled, self.centre)

    def scaled(self, reported: ndarray) -> ndarray:
        """The inverse of `reported`."""
        internal = self.columns.internal(reported, self.centre)
        return internal if self.prior_sd == 1 else internal / self.prior_sd

    def describe(self) -> str:
        """The model and the prior, in words."""
        if isinstance(self.columns, AsGiven):
            prior = f"each coefficient N(0, {self.prior_sd**2:g}), as given"
        elif self.columns.intercept is None:
            prior = f"sd {self.prior_sd:.4g} for the effect of each column's root mean square"
        else:
            sd = self.prior_sd * self.columns.intercept.value
            prior = (
                f"scaled to the data, with sd {self.prior_sd:.4g} for the effect of one sd of each"
                f" column, and N({self.centre:.4g}, {sd:.4g}²) at the columns' means"
            )
        return f"{self.model.describe(self.noise_sd, self.noise_is_estimated)} Prior: {prior}."
