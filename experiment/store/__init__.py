"""The database: SQLite in data/ by default, or PostgreSQL."""
