"""Typed answers that the researcher may accept."""
