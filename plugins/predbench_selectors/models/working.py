"""What a working model is: a loss of the linear predictor, with a way to scale data to it."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy import ndarray

from predbench import InputError

from .fits import Fits, Rows


class WorkingModel(ABC):
    """What a `predbench.Model` of the selector task builds.

    Attributes:
        name: What scenarios call it.
        groups: Other names by which selectors may ask for it.
        response: What y may be: `real`, `positive`, `count` or `binary`.
        is_likelihood: Whether exp(−loss) is a law of y that the data is meant to follow.
        is_location: Whether the loss depends on y − η alone. Then y itself is centred and scaled.
        has_noise_variance: Whether users may give one.
    """

    name: str
    groups: tuple[str, ...] = ()
    response: str = "real"
    is_likelihood: bool = False
    is_location: bool = False
    has_noise_variance: bool = False

    @abstractmethod
    def fits(self, rows: Rows, reported: Callable[[], ndarray] | None = None) -> Fits:
        """This model with a scaled dataset."""

    @abstractmethod
    def loss(self, eta: ndarray, y: ndarray) -> ndarray:
        """Of each linear predictor and response."""

    @abstractmethod
    def centre(self, y: ndarray, offset: ndarray | None) -> float:
        """The best intercept without covariates, on which a prior scaled to the data is centred."""

    @abstractmethod
    def spread(self, y: ndarray, offset: ndarray | None, centre: float) -> float:
        """That prior's sd for the effect of one sd of a column; 0 if the data gives no scale."""

    def noise_sd(self, rows: Rows, centre: float) -> float:
        """The unit in which a location model measures y. The rows are centred but not scaled."""
        return 1.0

    @abstractmethod
    def describe(self, noise_sd: float, estimated: bool) -> str:
        """A sentence on the model."""

    def check(self, y: ndarray) -> None:
        """Raise `InputError` if a response is outside the model's range."""
        allowed, words = RESPONSES[self.response]
        if allowed and not (inside := allowed(y)).all():
            row = int(inside.argmin())
            raise InputError(
                f"the model '{self.name}' needs a response of {words},"
                f" and row {row + 1} of those used has {y[row]:.15g}"
            )


RESPONSES: dict[str, tuple[Callable[[ndarray], ndarray] | None, str]] = {
    "real": (None, "real numbers"),
    "positive": (lambda y: y > 0, "positive numbers"),
    "count": (lambda y: (y >= 0) & (y == np.floor(y)), "counts 0, 1, 2, ..."),
    "binary": (lambda y: (y == 0) | (y == 1), "0s and 1s"),
}
