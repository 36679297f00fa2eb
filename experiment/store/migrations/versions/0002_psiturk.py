"""The assignments of a psiTurk task, and what they record."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "psiturk_assignments",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("token_hash", sa.String(64), nullable=False),
        sa.Column("worker_id", sa.String(128), nullable=False),
        sa.Column("assignment_id", sa.String(128), nullable=False),
        sa.Column("hit_id", sa.String(128), nullable=False),
        sa.Column("mode", sa.String(128), nullable=False),
        sa.Column("code_version", sa.String(128), nullable=False),
        sa.Column("condition", sa.Integer, nullable=False),
        sa.Column("counterbalance", sa.Integer, nullable=False),
        sa.Column("status", sa.Integer, nullable=False),
        sa.Column("withdrawn", sa.Boolean, nullable=False),
        sa.Column("bonus", sa.Double, nullable=False),
        sa.Column("loads", sa.Integer, nullable=False),
        sa.Column("stored_bytes", sa.Integer, nullable=False),
        sa.Column("joined_at", sa.Double, nullable=False),
        sa.Column("started_at", sa.Double),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("finished_at", sa.Double),
    )
    op.create_index(
        "psiturk_assignments_by_ids", "psiturk_assignments", ["worker_id", "assignment_id"], unique=True
    )
    op.create_index("psiturk_assignments_by_cohort", "psiturk_assignments", ["code_version", "mode"])
    op.create_table(
        "psiturk_entries",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("assignment", sa.Integer, sa.ForeignKey("psiturk_assignments.id"), nullable=False),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("fingerprint", sa.String(64), nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("received_at", sa.Double, nullable=False),
    )
    op.create_index("psiturk_entries_once", "psiturk_entries", ["assignment", "fingerprint"], unique=True)
