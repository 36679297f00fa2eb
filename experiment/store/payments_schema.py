"""The ledger: what was asked of Prolific, written down before asking. Sums are in cents or pence."""

from enum import StrEnum

from sqlalchemy import BigInteger, Column, Double, ForeignKey, Integer, String, Table

from experiment.store.schema import metadata


class BatchState(StrEnum):
    SENT = "sent"
    """Sent to Prolific, or about to be, with no answer yet."""
    PRINTED = "printed"
    """Printed for the researcher to paste."""
    PAID = "paid"


prolific_studies = Table(
    "prolific_studies",
    metadata,
    Column("wave", String(40), primary_key=True),
    Column("study_id", String(128), nullable=False, unique=True),
    Column("places_cents", BigInteger, nullable=False),
    Column("outside_bonus_cents", BigInteger, nullable=False),
)

approvals = Table(
    "approvals",
    metadata,
    Column("submission_id", String(128), primary_key=True),
    Column("requested_at", Double, nullable=False),
)

bonus_batches = Table(
    "bonus_batches",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("wave", String(40), nullable=False),
    Column("state", String(16), nullable=False),
    Column("total_cents", BigInteger, nullable=False),
    Column("created_at", Double, nullable=False),
)

# The primary key is the last guard against paying a person the same bonus twice.
bonuses = Table(
    "bonuses",
    metadata,
    Column("prolific_id", String(128), primary_key=True),
    Column("name", String(40), primary_key=True),
    Column("batch_id", ForeignKey("bonus_batches.id"), nullable=False),
    Column("cents", Integer, nullable=False),
)
