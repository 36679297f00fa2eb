"""Verifying quantified sentences about scenes (Mhasawade et al., 2018)."""
