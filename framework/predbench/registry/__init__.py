"""Find plugins, through entry points and in files."""
