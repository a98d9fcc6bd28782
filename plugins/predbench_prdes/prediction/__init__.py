"""The predictive laws of a whole vector's coordinates: for users, and for the adaptive task."""
