"""What analogies add to the report, after Linzen, Dupoux & Spector (2016)."""
