"""Simulated people, who take the study through its real HTTP routes."""
