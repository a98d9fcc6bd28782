"""Results as tables, figures, a page and an export."""
