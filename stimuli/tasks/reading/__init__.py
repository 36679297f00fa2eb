"""The self-paced reading task."""
