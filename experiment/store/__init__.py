"""The database: SQLite in data/ by default, or PostgreSQL."""

from experiment.store import payments_schema, psiturk_schema  # noqa: F401  (they add to schema.metadata)
