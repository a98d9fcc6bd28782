"""Any convex loss ℓ(η, y) of the linear predictor, by expectation propagation (EP).

The α-posterior, ∝ N(β; 0, I) exp(−α Σ ℓᵢ), has no closed form. EP approximates it by a normal law.

    losses.py        what a model of this kind provides
    tilting.py       the one-dimensional integrals
    propagation.py   the fixed point, for many weightings of the rows at once
    minimiser.py     α = ∞
    family.py        the posteriors of one dataset, over α and over subsets of its rows
    prefixes.py      each row predicted from those before it
    fits.py          all that as `Fits`
"""
