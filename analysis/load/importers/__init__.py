"""Reading answers that were collected with other tools."""
