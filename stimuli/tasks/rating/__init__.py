"""The rating task."""
