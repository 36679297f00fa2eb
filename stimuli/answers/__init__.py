"""Right or wrong: which answers are the same, which the researcher accepted, and the score."""
