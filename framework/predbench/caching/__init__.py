"""What a stored value depends on, and whether that has changed."""
