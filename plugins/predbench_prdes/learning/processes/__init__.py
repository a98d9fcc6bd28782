"""Sources of vectors: simulated ones, and real pairs of a past and a future."""
