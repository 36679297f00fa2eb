"""Mixed models with crossed random effects for participants, items and groups of items."""
