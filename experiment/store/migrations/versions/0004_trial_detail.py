"""What does not fit in a trial's response, such as a time for each word."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("trials", sa.Column("detail", sa.JSON(none_as_null=True)))
