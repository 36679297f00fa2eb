"""The database: SQLite in data/ by default, or PostgreSQL."""

from experiment.store import psiturk_schema  # noqa: F401  (puts its tables on schema.metadata)
