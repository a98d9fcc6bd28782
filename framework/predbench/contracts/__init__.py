"""What plugins and every other layer agree on: tasks, methods, metrics, records and errors."""
