"""A convex loss as a working model."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray

import predbench

from ..fits import Fits, Rows
from ..scores import Prediction
from ..working import WorkingModel
from .fits import ConvexFits
from .losses import ConvexLoss
from .minimiser import NoMinimiser, least_loss
from .posterior import ConvexPrediction

HALVINGS = 30  # which find the loss's unit to 1e-9


class ConvexModel(ConvexLoss, WorkingModel):
    """Only `name` and `varying` are required."""

    groups: tuple[str, ...] = ("convex",)

    def fits(self, rows: Rows, reported: Callable[[], ndarray] | None = None) -> Fits:
        return ConvexFits(self, self.prediction, self.is_likelihood, rows, reported)

    def prediction(self, mean: ndarray, spread: ndarray) -> Prediction:
        return ConvexPrediction(mean, spread, self)

    def centre(self, y: ndarray, offset: ndarray | None) -> float:
        try:
            V, coordinates = least_loss(self, Rows(np.ones((len(y), 1)), y, offset))
        except NoMinimiser:
            cause = f"every response is {y[0]:g} or like it"
            if offset is not None and np.ptp(y):
                cause = f"the offset reaches {np.abs(offset).max():.4g} (should it be a log?)"
            raise predbench.InputError(
                f"{cause}, so the model '{self.name}' has no best intercept to scale a prior to;"
                " give one (prior_variance, or --prior-variance)"
            ) from None
        return (V @ coordinates).item()

    def spread(self, y: ndarray, offset: ndarray | None, centre: float) -> float:
        eta = np.full(len(y), centre) if offset is None else centre + offset
        # Rows that are tied on a kink at the centre would make the unit all but 0.
        distances = self.distances_from_kinks(eta, y)
        return max(self.unit(eta, y, HALVINGS), float(np.sqrt(np.mean(distances**2))))

    def describe(self, noise_sd: float, estimated: bool) -> str:
        return f"Model: {self.title(noise_sd)}; the posterior is a normal approximation (EP)."

    def title(self, noise_sd: float) -> str:
        return self.name
