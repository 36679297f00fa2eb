"""The ledger of Prolific studies, approvals and bonuses."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "prolific_studies",
        sa.Column("wave", sa.String(40), primary_key=True),
        sa.Column("study_id", sa.String(128), nullable=False, unique=True),
        sa.Column("places_cents", sa.BigInteger, nullable=False),
        sa.Column("outside_bonus_cents", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "approvals",
        sa.Column("submission_id", sa.String(128), primary_key=True),
        sa.Column("requested_at", sa.Double, nullable=False),
    )
    op.create_table(
        "bonus_batches",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("wave", sa.String(40), nullable=False),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("total_cents", sa.BigInteger, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
    )
    op.create_table(
        "bonuses",
        sa.Column("prolific_id", sa.String(128), primary_key=True),
        sa.Column("name", sa.String(40), primary_key=True),
        sa.Column("batch_id", sa.String(32), sa.ForeignKey("bonus_batches.id"), nullable=False),
        sa.Column("cents", sa.Integer, nullable=False),
    )
