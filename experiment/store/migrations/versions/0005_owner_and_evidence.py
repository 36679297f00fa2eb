"""Whose database this is, a second token to resume with, and two more kinds of evidence."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("study", sa.Column("owner", sa.JSON(none_as_null=True)))
    op.add_column("participants", sa.Column("resume_hash", sa.String(64)))
    op.create_index("participants_by_resume_hash", "participants", ["resume_hash"], unique=True)
    op.add_column("participants", sa.Column("unknown_id", sa.Boolean))
    op.add_column("trials", sa.Column("reloaded", sa.Boolean))
