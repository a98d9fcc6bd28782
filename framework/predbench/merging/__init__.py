"""Join run folders. Nothing that they name is imported or run."""
