"""Plumbing that every package uses. It imports nothing else of ours."""
