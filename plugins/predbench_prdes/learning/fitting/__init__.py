"""Maximum likelihood for priors: ℓ = Σ log m_sᵢ(xᵢ), in units in which the median s is 1."""
