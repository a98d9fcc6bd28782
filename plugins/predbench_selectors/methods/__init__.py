"""One selector a file; each is found by its decorator.

For the Gaussian models, X = U diag(√d) V' is the thin SVD, z = U'y and cⱼ = 1/(1 + αdⱼ).
"""

TEMPERING = "Ray, Avella Medina and Rush, arXiv 2601.09122"
