"""Watching a study while it runs: the dashboard, and `yoked status`."""
