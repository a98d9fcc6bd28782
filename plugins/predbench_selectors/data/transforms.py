"""R's `scale()` and `poly()`: fitted once, and then applied unchanged to any rows."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Standardiser:
    """(x − centre) / spread."""

    centre: float
    spread: float

    @classmethod
    def fit(cls, x: np.ndarray, centred: bool = True, scaled: bool = True) -> Standardiser:
        """The mean, and the root mean square about the centre, with n − 1 as its divisor."""
        centre = 0.0
        spread = 1.0
        if centred:
            centre = x.mean()
        if scaled:
            spread = np.sqrt(np.sum((x - centre) ** 2) / max(len(x) - 1, 1))
        return cls(centre, spread)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return (x - self.centre) / self.spread


@dataclass(frozen=True)
class OrthogonalPolynomials:
    """Polynomials of degree 1, 2, … whose values at the fitted points are orthonormal.

    With z the standardised x, they follow from the constant p₀ by the three-term recurrence

        norms[k + 1] pₖ₊₁ = (z − shifts[k]) pₖ − norms[k] pₖ₋₁,   p₀ = 1 / norms[0],   p₋₁ = 0.
    """

    standardiser: Standardiser
    shifts: list[float]
    norms: list[float]

    @classmethod
    def fit(cls, x: np.ndarray, degree: int) -> OrthogonalPolynomials:
        """`x` must have more distinct values than `degree`."""
        standardiser = Standardiser.fit(x)
        z = standardiser(x)
        shifts = []
        norms = [np.sqrt(len(z))]
        previous = np.zeros(len(z))
        current = np.ones(len(z)) / norms[0]
        for k in range(degree):
            shifts.append(z @ current**2)
            following = (z - shifts[k]) * current - norms[k] * previous
            norms.append(np.linalg.norm(following))
            previous = current
            current = following / norms[k + 1]
        return cls(standardiser, shifts, norms)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        z = self.standardiser(x)
        p = [np.zeros(len(z)), np.ones(len(z)) / self.norms[0]]
        for k, shift in enumerate(self.shifts):
            p.append(((z - shift) * p[-1] - self.norms[k] * p[-2]) / self.norms[k + 1])
        return np.column_stack(p[2:])
