"""The derivatives of a model's loss at its minimiser."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray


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
    curvatures: ndarray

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
