"""Participants and their trials."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _participant() -> sa.Column:
    return sa.Column("participant_id", sa.Integer, sa.ForeignKey("participants.id"), primary_key=True)


def upgrade() -> None:
    study = op.create_table(
        "study",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("secret", sa.String(64), nullable=False),
        sa.Column("paused", sa.Boolean, nullable=False),
    )
    op.bulk_insert(study, [{"id": 1, "secret": secrets.token_hex(32), "paused": False}])
    op.create_table(
        "list_versions",
        sa.Column("version", sa.String(64), primary_key=True),
        sa.Column("trials", sa.JSON, nullable=False),
    )
    op.create_table(
        "consent_forms",
        sa.Column("version", sa.String(64), primary_key=True),
        sa.Column("text", sa.Text, nullable=False),
    )
    op.create_table(
        "participants",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("token_hash", sa.String(64), nullable=False, unique=True),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("wave", sa.String(40), nullable=False),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("consent_version", sa.String(64), sa.ForeignKey("consent_forms.version")),
        sa.Column("list_number", sa.Integer),
        sa.Column("list_version", sa.String(64), sa.ForeignKey("list_versions.version")),
        sa.Column("trial_order", sa.JSON),
        sa.Column("trial_count", sa.Integer),
        sa.Column("automated", sa.Boolean),
        sa.Column("joined_at", sa.Double, nullable=False),
        sa.Column("expires_at", sa.Double),
        sa.Column("finished_at", sa.Double),
    )
    op.create_index(
        "participants_by_cell", "participants", ["kind", "wave", "list_number", "status", "expires_at"]
    )
    op.create_table(
        "recruits",
        _participant(),
        sa.Column("recruiter", sa.String(16)),
        sa.Column("identifier", sa.String(128)),
        sa.Column("parameters", sa.JSON),
        sa.Column("ip_address", sa.String(64)),
    )
    op.create_index("recruits_by_identifier", "recruits", ["recruiter", "identifier"], unique=True)
    op.create_table(
        "trials",
        _participant(),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("response", sa.Text, nullable=False),
        sa.Column("rt_ms", sa.Integer, nullable=False),
        sa.Column("keystrokes", sa.Integer),
        sa.Column("pasted", sa.Boolean, nullable=False),
        sa.Column("left_tab", sa.Boolean, nullable=False),
        sa.Column("received_at", sa.Double, nullable=False),
    )
    op.create_table(
        "answers",
        _participant(),
        sa.Column("question", sa.String(40), primary_key=True),
        sa.Column("answer", sa.Text, nullable=False),
    )
