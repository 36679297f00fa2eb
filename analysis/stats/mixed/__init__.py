"""Mixed models with crossed random effects for participants and items."""
