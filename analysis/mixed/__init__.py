"""Mixed models with crossed random effects."""
