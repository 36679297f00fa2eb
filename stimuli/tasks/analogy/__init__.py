"""Typed analogies (Linzen, Dupoux & Spector, 2016)."""
