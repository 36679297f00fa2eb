"""Where people's answers and models' predictions come from."""
