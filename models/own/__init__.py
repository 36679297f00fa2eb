"""A researcher's own model: a table of its predictions, or one function."""
