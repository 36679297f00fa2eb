"""The tables as they are now, with what the ethics pack says of each field.

Times are seconds since 1970, UTC. A change to a table needs a migration in migrations/versions.
"""

from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Index, Integer, String, Text

metadata = sa.MetaData()
NEVER, LAB, PUBLIC, ON_REQUEST = "No", "Researcher's files", "Shared data set too", "Only on request"
LINKABLE = "With other records"
NULLABLE_JSON = JSON(none_as_null=True)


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


class BatchState(StrEnum):
    SENT = "sent"
    """Sent to Prolific, or about to be, with no answer yet."""
    PRINTED = "printed"
    """Printed for the researcher to paste."""
    PAID = "paid"


def _table(name: str, about: str, *parts: Any, recruiter: str = "") -> sa.Table:
    """`recruiter` is the only one with which it is ever filled."""
    return sa.Table(name, metadata, *parts, info={"about": about, "recruiter": recruiter})


def _kept(
    name: str, kind: Any, purpose: str, exported: str = NEVER, identifying: str = "No", **options: Any
) -> Column:
    """A field that outlasts a withdrawal. Its name ends in ? if it may be null."""
    info = {"purpose": purpose, "exported": exported, "identifying": identifying, "kept": True}
    return Column(name.removesuffix("?"), kind, nullable=name.endswith("?"), info=info, **options)


def _erased(name: str, kind: Any, purpose: str, exported: str = PUBLIC, *more: str, **options: Any) -> Column:
    """A field that a withdrawal erases."""
    column = _kept(name, kind, purpose, exported, *more, **options)
    column.info["kept"] = False
    return column


OWNER = "Which participant this belongs to, by serial number"
WAVE = "The round of data collection"

participants = _table(
    "participants",
    "One record for each person who agrees or declines",
    _kept("id", Integer, "A serial number. The shared data set has unrelated labels", LAB, primary_key=True),
    _kept("token_hash", String(64), "A hash of the browser's random token, to carry on with", unique=True),
    _kept("kind", String(16), "Real participant, simulated one or preview", PUBLIC),
    _kept("wave", String(40), WAVE, PUBLIC),
    _kept("status", String(16), "Declined, active, usable, excluded, surplus or withdrawn", PUBLIC),
    _erased("reason?", Text, "Which exclusion rule applied"),
    _kept("consent_version?", ForeignKey("consent_forms.version"), "Which consent form was shown", LAB),
    _erased("list_number?", Integer, "Which list of items was given"),
    _erased("list_version?", ForeignKey("list_versions.version"), "Which version of that list", NEVER),
    _erased("trial_order?", NULLABLE_JSON, "The order of the items"),
    _erased("trial_count?", Integer, "How many trials were given"),
    _erased("automated?", Boolean, "Whether the browser said that a program controlled it"),
    _kept("joined_at", Double, "When the person agreed or declined", LAB, LINKABLE),
    _kept("expires_at?", Double, "When an unfinished place goes to someone else", NEVER, LINKABLE),
    _kept("finished_at?", Double, "When they finished, for payment", LAB, LINKABLE),
    _kept(
        "resume_hash?", String(64), "A hash of the token in a link to carry on elsewhere, if one was issued"
    ),
    _erased("unknown_id?", Boolean, "Whether the recruiter was found not to know their id"),
    _erased("turn?", Integer, "Their turn on the list, which decides the order of any options", NEVER),
    Index("participants_by_resume_hash", "resume_hash", unique=True),
    Index("participants_by_cell", "kind", "wave", "list_number", "status", "expires_at"),
)

# Whatever could identify a person is here and nowhere else.
recruits = _table(
    "recruits",
    "Who the person is, stored only once they agree",
    _kept("participant_id", ForeignKey("participants.id"), OWNER, LAB, primary_key=True),
    _kept("recruiter?", String(16), "The recruiting service"),
    _kept(
        "identifier?", String(128), "Their id there, to pay them and prevent a second go", ON_REQUEST, "Yes"
    ),
    _kept("parameters?", NULLABLE_JSON, "The recruiter's ids in the link, for payment", ON_REQUEST, "Yes"),
    _erased("ip_address?", String(64), "Their network address, if the study asks for it", ON_REQUEST, "Yes"),
    Index("recruits_by_identifier", "recruiter", "identifier", unique=True),
)

trials = _table(
    "trials",
    "One record for each answer to an item",
    _erased("participant_id", ForeignKey("participants.id"), OWNER, LAB, primary_key=True),
    _erased("position", Integer, "The trial's place in the session", primary_key=True),
    _erased("response", Text, "The answer, as typed or chosen", PUBLIC, "If they type so"),
    _erased("rt_ms", Integer, "The response time"),
    _erased("keystrokes?", Integer, "How many keys were pressed (not which), for quality"),
    _erased("pasted", Boolean, "Whether the answer was pasted, for quality"),
    _erased("left_tab", Boolean, "Whether they left the page (not where to), for quality"),
    _erased("received_at", Double, "When the answer arrived", LAB, LINKABLE),
    _erased("detail?", NULLABLE_JSON, "What the task records beside the answer"),
    _erased("reloaded?", Boolean, "Whether the trial had been shown before a reload, for quality"),
)

answers = _table(
    "answers",
    "One record for each answer to a question about the person",
    _erased("participant_id", ForeignKey("participants.id"), OWNER, LAB, primary_key=True),
    _erased("question", String(40), "The question's name", primary_key=True),
    _erased("answer", Text, "The answer. Free text is never shared", PUBLIC, "Depends on the question"),
)

# One row. Locking it is what makes giving out places atomic across processes and machines.
study = _table(
    "study",
    "The study itself; nothing personal",
    _kept("id", Integer, "The record's number", primary_key=True),
    _kept("secret", String(64), "A random value from which completion codes are made"),
    _kept("paused", Boolean, "Whether newcomers are turned away"),
    _kept(
        "owner?", NULLABLE_JSON, "The study's id, title and task, so that no other study uses this database"
    ),
)

# Lists and consent forms are kept as they were shown, whatever happens to the study folder later.
list_versions = _table(
    "list_versions",
    "Each list as it was shown; nothing personal",
    _kept("version", String(64), "A hash of the list", primary_key=True),
    _kept("trials", JSON, "Its items", PUBLIC),
)

consent_forms = _table(
    "consent_forms",
    "Each consent form as it was shown; nothing personal",
    _kept("version", String(64), "A hash of the form", LAB, primary_key=True),
    _kept("text", Text, "Its text"),
)

prolific_studies = _table(
    "prolific_studies",
    "The study's postings on Prolific; nothing personal",
    _kept("wave", String(40), WAVE, primary_key=True),
    _kept("study_id", String(128), "Prolific's id for the posting", unique=True),
    _kept("places_cents", BigInteger, "The cost of its places, for the spending limit"),
    _kept("outside_bonus_cents", BigInteger, "Bonuses paid by other means, for the spending limit"),
    recruiter="prolific",
)

approvals = _table(
    "approvals",
    "Payments asked of Prolific",
    _kept("submission_id", String(128), "Which submission was approved", NEVER, "Yes", primary_key=True),
    _kept("requested_at", Double, "When"),
    recruiter="prolific",
)

bonus_batches = _table(
    "bonus_batches",
    "Each batch of bonuses; nothing personal",
    _kept("id", String(32), "The batch's id", primary_key=True),
    _kept("wave", String(40), WAVE),
    _kept("state", String(16), "Whether it is known to be paid"),
    _kept("total_cents", BigInteger, "Its total"),
    _kept("created_at", Double, "When it was made"),
    recruiter="prolific",
)

# The primary key is the last guard against paying a person the same bonus twice.
bonuses = _table(
    "bonuses",
    "Each bonus, so that none is paid twice",
    _kept("prolific_id", String(128), "Who was paid", NEVER, "Yes", primary_key=True),
    _kept("name", String(40), "What for", primary_key=True),
    _kept("batch_id", ForeignKey("bonus_batches.id"), "In which batch"),
    _kept("cents", Integer, "How much"),
    recruiter="prolific",
)

# A psiTurk task's records. `status` takes psiTurk's numbers.
assignments = sa.Table(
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
entries = sa.Table(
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
