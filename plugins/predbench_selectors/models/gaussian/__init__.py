"""Linear regression with normal noise, whose posteriors have closed forms.

X = U diag(√d) V' is the thin SVD, z = U'y, cⱼ = 1/(1 + αdⱼ) and fⱼ = 1 − cⱼ. With unit noise the
α-posterior is N(m, S), where S = (I + αX'X)⁻¹ and m = αSX'y. A *slope* is a derivative in log α.
"""
