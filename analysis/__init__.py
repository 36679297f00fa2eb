"""Importers, statistics, figures and the report. `compare.py` is the entry point."""
