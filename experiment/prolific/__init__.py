"""Recruiting and paying on Prolific."""
