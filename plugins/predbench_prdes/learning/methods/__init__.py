"""One adaptive method a file. Each maximises ℓ = Σ log m_sᵢ(xᵢ), with mₛ its prior ∗ N(0, s).

The median of the variances sᵢ is 1, so bounds and grids are in typical standard deviations.
"""

from typing import Annotated

from annotated_types import Gt, Le

EBAYESTHRESH = "Johnstone and Silverman (2004), as in the R package EbayesThresh"
EBNM = "as in the R package ebnm"

Floor = Annotated[float, Gt(0), Le(1)] | None
Scale = Annotated[float, Gt(0), Le(1000)]
