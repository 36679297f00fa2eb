"""The study's mixed models: which are fitted, and how they are reported."""
