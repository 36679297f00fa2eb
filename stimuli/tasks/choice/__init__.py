"""The choice task."""
