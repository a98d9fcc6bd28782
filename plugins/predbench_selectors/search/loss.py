"""A loss as a function of α."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from annotated_types import Ge, Gt, MinLen
from numpy import ndarray
from numpy.typing import ArrayLike

import predbench

HUGE = 1e100  # stands for α = ∞: every formula has reached its limit, and none overflows

Grid = Annotated[Sequence[Annotated[float, Ge(0)]], MinLen(1)] | None
Cap = Annotated[float, Gt(0)]


class Costly(NamedTuple):
    """How to search a loss whose every α takes real work, and is only approximate.

    Attributes:
        batch: How many α to ask for at once, going down from the largest.
        hopeless: No smaller α is tried once the loss is this far above its least, as it is at 0.
        least_at_zero: Quickly gives a value that the loss at α = 0 is sure to exceed.
    """

    batch: int = 1000
    hopeless: float = math.inf
    least_at_zero: Callable[[], float] | None = None

    @property
    def singly(self) -> bool:
        """Whether an α costs as much in a batch as alone."""
        return self.batch == 1


@dataclass(slots=True)
class Loss:
    """A loss over α, whose global minimum a selector asks for.

    Args:
        function: Maps an array of α to an array of losses. It never meets α = ∞, but 1e100.
        span: Bounds the α at which the loss has features. By default, a wide range around the
            data's spectrum.
        slopes: Whether the function returns two rows: the losses, and their derivatives in log α.
        max_alpha: The largest α that may be chosen.
        grid: If given, only these α are tried.
        offset: A part of the loss that does not depend on α, kept apart so that it cannot swamp
            the rest.
        costly: If given, the search uses few α and no slopes.
    """

    function: Callable[[ndarray], ArrayLike]
    span: tuple[float, float] | None = None
    slopes: bool = False
    max_alpha: float = math.inf
    grid: Sequence[float] | None = None
    offset: float = 0.0
    costly: Costly | None = None

    def __call__(self, alphas: ndarray) -> ndarray:
        values = self.varying(alphas)
        suspects = (alphas == math.inf) & (math.sqrt(HUGE) < values) & (values < math.inf)
        if suspects.any():  # a loss that is still growing at the stand-in has no finite limit
            earlier = self.varying(np.array([HUGE / 10]))
            values = np.where(suspects & (values > 2 * earlier), math.inf, values)
        return values + self.offset

    def varying(self, alphas: ndarray) -> ndarray:
        """The loss less its offset.

        Args:
            alphas: In [0, ∞].
        """
        values = np.asarray(self.function(np.minimum(alphas, HUGE)), float)
        if self.slopes:
            values = values[0]
        if values.shape != alphas.shape:
            raise predbench.Invalid("a loss must map an array of alphas to an array of that shape")
        return values

    def within(self, grid: Sequence[float] | None = None, max_alpha: float = math.inf) -> Loss:
        """The same loss, with fewer α to choose from.

        Args:
            grid: The only α to try; None leaves the continuous range.
            max_alpha: A cap.
        """
        if grid is None:
            grid = self.grid
        cap = min(max_alpha, self.max_alpha)
        return Loss(self.function, self.span, self.slopes, cap, grid, self.offset, self.costly)
