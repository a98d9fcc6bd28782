"""Priors on one mean θ. All that is asked of one is mₛ, its convolution with N(0, s)."""
