"""Tools for those who write plugins: check, new, list and speed."""
