"""Lambda without Docker."""
