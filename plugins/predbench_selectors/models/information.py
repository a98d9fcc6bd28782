"""The derivatives of a model's loss at its minimiser."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

FULL_LEVERAGE = 1 - 1e-9  # a row above this is fitted exactly, whatever its response


class Information(NamedTuple):
    """The Hessian of the total loss is H = Σ ℓ''ᵢxᵢxᵢ' = V diag(d) V', and row i's score is ℓ'ᵢxᵢ.

    Attributes:
        d: The positive eigenvalues of H.
        V: Their eigenvectors, as columns.
        whitened: diag(d)^−½ V'xᵢ, with a column for each row.
        slopes: ℓ'ᵢ, the derivative of each row's loss in its linear predictor.
        curvatures: ℓ''ᵢ.
    """

    d: ndarray
    V: ndarray
    whitened: ndarray
    slopes: ndarray
    curvatures: ndarray | float

    @property
    def scores(self) -> ndarray:
        """A column for each row, in coordinates in which H = I."""
        return self.whitened * self.slopes

    @property
    def root(self) -> ndarray:
        """R with RR' = H⁻¹."""
        return self.V / np.sqrt(self.d)

    @property
    def leverages(self) -> ndarray:
        return self.curvatures * np.einsum("ji,ji->i", self.whitened, self.whitened)

    def left_out_slopes(self) -> ndarray:
        """|ℓ'ᵢ|/(1 − hᵢ), as in HC3. A row of leverage 1 gets the model's own √ℓ''ᵢ."""
        leverages = self.leverages
        inflated = np.abs(self.slopes) / (1 - np.minimum(leverages, FULL_LEVERAGE))
        return np.where(leverages < FULL_LEVERAGE, inflated, np.sqrt(self.curvatures))
