"""How human each model is."""
