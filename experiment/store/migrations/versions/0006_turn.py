"""A participant's turn on their list, by which the order of options is counterbalanced."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("participants", sa.Column("turn", sa.Integer))
