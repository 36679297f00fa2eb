"""Every field of the store: why it is kept, and what becomes of it."""

from dataclasses import dataclass, replace

NEVER, LAB, PUBLIC, ON_REQUEST = "No", "Researcher's files", "Shared data set too", "Only on request"


@dataclass(frozen=True)
class Field:
    purpose: str
    exported: str = NEVER
    kept: bool = True
    """Whether it outlasts a withdrawal."""
    identifying: str = "No"


@dataclass(frozen=True)
class Table:
    about: str
    fields: dict[str, Field]
    recruiter: str = ""
    """The only recruiter with which it is ever filled."""


def _owner(kept: bool) -> Field:
    return Field("Which participant this belongs to, by serial number", LAB, kept)


TABLES = {
    "participants": Table(
        "One record for each person who agrees or declines",
        {
            "id": Field("A serial number. The shared data set has unrelated labels", LAB),
            "token_hash": Field("A hash of the browser's random token, so that a person can carry on"),
            "kind": Field("Real participant, simulated one or preview", PUBLIC),
            "wave": Field("The round of data collection", PUBLIC),
            "status": Field("Declined, active, usable, excluded, surplus or withdrawn", PUBLIC),
            "reason": Field("Which exclusion rule applied", PUBLIC, kept=False),
            "consent_version": Field("Which consent form was shown", LAB),
            "list_number": Field("Which list of items was given", PUBLIC, kept=False),
            "list_version": Field("Which version of that list", kept=False),
            "trial_order": Field("The order of the items", PUBLIC, kept=False),
            "trial_count": Field("How many trials were given", PUBLIC, kept=False),
            "automated": Field("Whether the browser said that a program controlled it", PUBLIC, kept=False),
            "joined_at": Field("When the person agreed or declined", LAB, identifying="With other records"),
            "expires_at": Field(
                "When an unfinished place goes to someone else", identifying="With other records"
            ),
            "finished_at": Field("When they finished, for payment", LAB, identifying="With other records"),
        },
    ),
    "recruits": Table(
        "Who the person is, stored only once they agree",
        {
            "participant_id": _owner(kept=True),
            "recruiter": Field("The recruiting service"),
            "identifier": Field(
                "Their id there, to pay them and prevent a second go", ON_REQUEST, True, "Yes"
            ),
            "parameters": Field("The recruiter's ids in the link, for payment", ON_REQUEST, True, "Yes"),
            "ip_address": Field("Their network address, if the study asks for it", ON_REQUEST, False, "Yes"),
        },
    ),
    "trials": Table(
        "One record for each answer to an item",
        {
            "participant_id": _owner(kept=False),
            "position": Field("The trial's place in the session", PUBLIC, kept=False),
            "response": Field("The answer, as typed or chosen", PUBLIC, False, "If they type so"),
            "rt_ms": Field("The response time", PUBLIC, kept=False),
            "keystrokes": Field("How many keys were pressed (not which), for quality", PUBLIC, kept=False),
            "pasted": Field("Whether the answer was pasted, for quality", PUBLIC, kept=False),
            "left_tab": Field("Whether they left the page (not where to), for quality", PUBLIC, kept=False),
            "received_at": Field("When the answer arrived", LAB, False, "With other records"),
            "detail": Field("What the task records beside the answer", PUBLIC, kept=False),
        },
    ),
    "answers": Table(
        "One record for each answer to a question about the person",
        {
            "participant_id": _owner(kept=False),
            "question": Field("The question's name", PUBLIC, kept=False),
            "answer": Field(
                "The answer. Free text is never shared", PUBLIC, False, "Depends on the question"
            ),
        },
    ),
    "study": Table(
        "The study itself; nothing personal",
        {
            "id": Field("The record's number"),
            "secret": Field("A random value from which completion codes are made"),
            "paused": Field("Whether newcomers are turned away"),
        },
    ),
    "list_versions": Table(
        "Each list as it was shown; nothing personal",
        {"version": Field("A hash of the list"), "trials": Field("Its items", PUBLIC)},
    ),
    "consent_forms": Table(
        "Each consent form as it was shown; nothing personal",
        {"version": Field("A hash of the form", LAB), "text": Field("Its text")},
    ),
    "prolific_studies": Table(
        "The study's postings on Prolific; nothing personal",
        {
            "wave": Field("The round of data collection"),
            "study_id": Field("Prolific's id for the posting"),
            "places_cents": Field("The cost of its places, for the spending limit"),
            "outside_bonus_cents": Field("Bonuses paid by other means, for the spending limit"),
        },
        "prolific",
    ),
    "approvals": Table(
        "Payments asked of Prolific",
        {
            "submission_id": Field("Which submission was approved", identifying="Yes"),
            "requested_at": Field("When"),
        },
        "prolific",
    ),
    "bonus_batches": Table(
        "Each batch of bonuses; nothing personal",
        {
            "id": Field("The batch's id"),
            "wave": Field("The round of data collection"),
            "state": Field("Whether it is known to be paid"),
            "total_cents": Field("Its total"),
            "created_at": Field("When it was made"),
        },
        "prolific",
    ),
    "bonuses": Table(
        "Each bonus, so that none is paid twice",
        {
            "prolific_id": Field("Who was paid", identifying="Yes"),
            "name": Field("What for"),
            "batch_id": Field("In which batch"),
            "cents": Field("How much"),
        },
        "prolific",
    ),
}
UNUSED = ("psiturk_assignments", "psiturk_entries")
"""Only a psiTurk task writes to these."""

BROWSER = {
    "token": "A random number that lets the person carry on after a reload. It stays until they clear their "
    "browser's data.",
    "trial": "An answer and its timing until the server has it, and then only that it was sent. Deleted on "
    "finishing or withdrawing.",
    "answer": "The same for an answer to a question.",
    "look": "That a briefly shown picture has been seen. Deleted on finishing or withdrawing.",
}
"""By the first word of each entry's name in local storage."""


def tables_of(recruiter: str, detail: str) -> dict[str, Table]:
    """Those that a study fills, given its recruiter and what its task says of a trial's detail."""
    trials = TABLES["trials"]
    fields = {name: field for name, field in trials.fields.items() if name != "detail"}
    if detail:
        fields["detail"] = replace(trials.fields["detail"], purpose=detail.removesuffix("."))
    tables = TABLES | {"trials": replace(trials, fields=fields)}
    return {name: table for name, table in tables.items() if table.recruiter in ("", recruiter)}
