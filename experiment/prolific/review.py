"""Setting one wave's submissions on Prolific beside its records here."""

from collections import defaultdict
from dataclasses import dataclass

import sqlalchemy as sa

from experiment.prolific.api import UNKNOWN, Listing, Submission
from experiment.store.database import Database
from experiment.store.people import label
from experiment.store.schema import Kind, participants, recruits


@dataclass(frozen=True)
class Record:
    label: str
    prolific_id: str
    wave: str
    finished: bool
    """Stays true whether they are then excluded, withdraw or are forgotten: their pay is earned."""


def read_records(database: Database) -> list[Record]:
    query = sa.select(participants, recruits.c.identifier).join(recruits).order_by(participants.c.id)
    query = query.where(participants.c.kind == Kind.REAL, recruits.c.recruiter == "prolific")
    with database.read() as connection:
        return [
            Record(label(row.id), row.identifier.lower(), row.wave, row.finished_at is not None)
            for row in connection.execute(query)
        ]


class Review:
    def __init__(
        self, wave: str, listing: Listing, submissions: list[Submission], records: list[Record]
    ) -> None:
        self.wave, self.listing, self.submissions = wave, listing, submissions
        self.finishers = {row.prolific_id: row for row in records if row.wave == wave and row.finished}
        self.by_person: dict[str, list[Submission]] = defaultdict(list)
        for submission in submissions:
            self.by_person[submission.participant_id].append(submission)

    def _unpaid_finishers(self) -> dict[str, list[Submission]]:
        theirs = {person: self.by_person.get(person, []) for person in self.finishers}
        return {person: found for person, found in theirs.items() if not any(one.is_paid for one in found)}

    def to_approve(self) -> list[Submission]:
        """At most one submission for each finisher."""
        certain = (found for found in self._unpaid_finishers().values() if not _in_doubt(found))
        waiting = ([one for one in found if one.awaits_review] for found in certain)
        return [found[0] for found in waiting if found]

    def places_taken(self) -> int:
        """Those that are paid for, or will be. Any other may yet be returned, and refilled for nothing."""
        owed = sum(
            any(one.awaits_review or one.is_under_way for one in found)
            for found in self._unpaid_finishers().values()
        )
        return owed + sum(submission.is_paid for submission in self.submissions)

    def bonuses_shown(self, person: str) -> list[int]:
        """Perhaps not all that were paid: see `bonuses_unknown`."""
        return [cents for one in self.by_person.get(person, []) for cents in one.bonus_payments or ()]

    def bonuses_unknown(self) -> set[str]:
        return {one.participant_id for one in self.submissions if one.bonus_payments is None}

    def loose_ends(self) -> list[str]:
        """A line for each person about whom the researcher must decide."""
        lines = []
        approvable = {submission.id for submission in self.to_approve()}
        for submission in self.submissions:
            person = submission.participant_id
            doubtful = person in self.finishers and _in_doubt(self.by_person[person])
            if submission.awaits_review and submission.id not in approvable and not doubtful:
                cause = "a second submission" if person in self.finishers else "no finished record here"
                lines.append(
                    f"{person} awaits review with {cause}. Approve it or ask for a return on Prolific."
                )
        for person, found in self._unpaid_finishers().items():
            who = f"{person} ({self.finishers[person].label}) finished here"
            if not found:
                lines.append(f"{who}, but has no submission in this study on Prolific.")
            elif _in_doubt(found):
                lines.append(f"{who}, but Prolific left out a submission's status or id. Check it there.")
            elif any(one.awaits_review for one in found):
                continue
            elif found[-1].is_under_way:
                lines.append(f"{who}, and has not yet submitted on Prolific.")
            else:
                lines.append(f"{who}, but is {found[-1].status} on Prolific and unpaid. Approve it there.")
        return lines


def _in_doubt(submissions: list[Submission]) -> bool:
    return any(UNKNOWN in (one.id, one.status) for one in submissions)
