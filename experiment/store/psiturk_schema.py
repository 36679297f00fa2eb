"""The tables of a psiTurk task. Every change here needs a migration in migrations/versions."""

from sqlalchemy import Boolean, Column, Double, ForeignKey, Index, Integer, String, Table, Text

from experiment.store.schema import metadata

# Times are seconds since 1970, UTC. `status` takes psiTurk's numbers.
assignments = Table(
    "psiturk_assignments",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("token_hash", String(64), nullable=False),
    Column("worker_id", String(128), nullable=False),
    Column("assignment_id", String(128), nullable=False),
    Column("hit_id", String(128), nullable=False),
    Column("mode", String(128), nullable=False),
    Column("code_version", String(128), nullable=False),
    Column("condition", Integer, nullable=False),
    Column("counterbalance", Integer, nullable=False),
    Column("status", Integer, nullable=False),
    Column("withdrawn", Boolean, nullable=False),
    Column("bonus", Double, nullable=False),
    Column("loads", Integer, nullable=False),
    Column("stored_bytes", Integer, nullable=False),
    Column("joined_at", Double, nullable=False),
    Column("started_at", Double),
    Column("expires_at", Double, nullable=False),
    Column("finished_at", Double),
    Index("psiturk_assignments_by_ids", "worker_id", "assignment_id", unique=True),
    Index("psiturk_assignments_by_cohort", "code_version", "mode"),
)

# Append-only: a row is a trial, an event, or one value that a question or a field of the record has had.
# `body` is JSON, and `fingerprint` is what makes sending an entry twice harmless.
entries = Table(
    "psiturk_entries",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", ForeignKey("psiturk_assignments.id"), nullable=False),
    Column("kind", String(16), nullable=False),
    Column("fingerprint", String(64), nullable=False),
    Column("body", Text, nullable=False),
    Column("received_at", Double, nullable=False),
    Index("psiturk_entries_once", "assignment", "fingerprint", unique=True),
)
