"""Statistics: tables in, numbers out. Nothing here knows a study, a task or the report."""
