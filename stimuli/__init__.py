"""What is asked and what counts as right: tasks, items, lists, scoring and the study folder."""
