"""The task `adaptive`: predictive densities that learn their prior from the whole vector."""
