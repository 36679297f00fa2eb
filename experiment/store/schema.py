"""The tables as they are now. Times are seconds since 1970, UTC.

Every change here needs a migration in migrations/versions.
"""

from enum import StrEnum

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    Text,
)

metadata = MetaData()


class Kind(StrEnum):
    REAL = "real"
    SIMULATED = "simulated"
    PREVIEW = "preview"


class Status(StrEnum):
    DECLINED = "declined"
    ACTIVE = "active"
    USABLE = "usable"
    EXCLUDED = "excluded"
    SURPLUS = "surplus"
    WITHDRAWN = "withdrawn"


DROPPED = "dropped"
"""Never stored: it is how an active participant is shown once their time has run out."""
FINISHED = (Status.USABLE, Status.EXCLUDED, Status.SURPLUS)

# One row. Locking it is what makes giving out places atomic across processes and machines.
study = Table(
    "study",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("secret", String(64), nullable=False),
    Column("paused", Boolean, nullable=False),
)

# Lists and consent forms are kept as they were shown, whatever happens to the study folder later.
list_versions = Table(
    "list_versions",
    metadata,
    Column("version", String(64), primary_key=True),
    Column("trials", JSON, nullable=False),
)

consent_forms = Table(
    "consent_forms",
    metadata,
    Column("version", String(64), primary_key=True),
    Column("text", Text, nullable=False),
)

participants = Table(
    "participants",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("token_hash", String(64), nullable=False, unique=True),
    Column("kind", String(16), nullable=False),
    Column("wave", String(40), nullable=False),
    Column("status", String(16), nullable=False),
    Column("reason", Text),
    Column("consent_version", ForeignKey("consent_forms.version")),
    Column("list_number", Integer),
    Column("list_version", ForeignKey("list_versions.version")),
    Column("trial_order", JSON(none_as_null=True)),
    Column("trial_count", Integer),
    Column("automated", Boolean),
    Column("joined_at", Double, nullable=False),
    Column("expires_at", Double),
    Column("finished_at", Double),
    Index("participants_by_cell", "kind", "wave", "list_number", "status", "expires_at"),
)

# Whatever could identify a person is here and nowhere else.
recruits = Table(
    "recruits",
    metadata,
    Column("participant_id", ForeignKey("participants.id"), primary_key=True),
    Column("recruiter", String(16)),
    Column("identifier", String(128)),
    Column("parameters", JSON(none_as_null=True)),
    Column("ip_address", String(64)),
    Index("recruits_by_identifier", "recruiter", "identifier", unique=True),
)

trials = Table(
    "trials",
    metadata,
    Column("participant_id", ForeignKey("participants.id"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("response", Text, nullable=False),
    Column("rt_ms", Integer, nullable=False),
    Column("keystrokes", Integer),
    Column("pasted", Boolean, nullable=False),
    Column("left_tab", Boolean, nullable=False),
    Column("received_at", Double, nullable=False),
    Column("detail", JSON(none_as_null=True)),
)

answers = Table(
    "answers",
    metadata,
    Column("participant_id", ForeignKey("participants.id"), primary_key=True),
    Column("question", String(40), primary_key=True),
    Column("answer", Text, nullable=False),
)


class BatchState(StrEnum):
    SENT = "sent"
    """Sent to Prolific, or about to be, with no answer yet."""
    PRINTED = "printed"
    """Printed for the researcher to paste."""
    PAID = "paid"


# What has been spent on Prolific.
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


# A psiTurk task's records. `status` takes psiTurk's numbers.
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
