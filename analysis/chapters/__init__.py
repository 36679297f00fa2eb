"""What the report says whatever the task. Each chapter is a function from a Dataset to a Chapter."""
