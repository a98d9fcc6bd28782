"""Scenario files, expanded into cases."""
