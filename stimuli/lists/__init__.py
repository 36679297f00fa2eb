"""Stimulus lists: who gets which items, and in what order."""
