"""A participant's way through the study, from arrival to completion code. Knows nothing of HTTP."""

import logging
import random
import time
from typing import Any

import sqlalchemy as sa

from experiment import credentials
from experiment.messages import Arrival, Consent, Refused, Save
from experiment.recruiters import Outcome, Recruit, Recruiter
from experiment.settings import Settings, read_settings
from experiment.store import people, schema
from experiment.store.database import Database
from experiment.store.ownership import owner_of
from experiment.store.records import broken_rules, list_items, mark_answered, responses_table
from experiment.store.saving import UNKNOWN_TOKEN, Saver
from experiment.store.schema import FINISHED, Kind, Status
from experiment.trials import shown_trials
from experiment.wording import page_names
from stimuli.exclusions import worded
from stimuli.lists.files import read_lists
from stimuli.lists.order import Orderer
from stimuli.study import Study
from stimuli.support.files import digest
from stimuli.tasks import Item

Reply = dict[str, Any]
log = logging.getLogger("yoked")


def outcome_code(recruiter: Recruiter, database: Database, outcome: Outcome) -> str:
    return recruiter.chosen_code(outcome) or database.derived_secret(f"code {outcome}")[:8].upper()


def preview_key(study_id: str) -> str:
    """Whoever has the folder has the lists already, and can work it out."""
    return digest(["preview", study_id])[:16]


def required_preview_key(settings: Settings, database: Database) -> str:
    """Empty if the study's previews are open."""
    with database.read() as connection:
        owner = owner_of(connection)
    return preview_key(owner.id) if owner and settings.experiment.private_previews else ""


def _log_event(person: sa.Row, event: str) -> None:
    log.info("%s (%s) %s", people.label(person.id), person.kind, event)


class Sessions:
    def __init__(self, study: Study, database: Database) -> None:
        self.study, self.database = study, database
        self.settings = read_settings(study)
        self._simulation_secret = credentials.secret(study.data_folder, credentials.SIMULATION)
        self._preview_key = required_preview_key(self.settings, database)
        self._marked_answered = False
        lists = {number: table.to_dict("records") for number, table in read_lists(study).items()}
        names = page_names(study, lists.values())
        self.pages = {name: study.page(name) for name in names}
        self.consent_version = digest(self.pages["consent"])[:12]
        self._versions = {number: digest(items) for number, items in lists.items()}
        self._items: dict[str, list[Item]] = {
            self._versions[number]: items for number, items in lists.items()
        }
        self._saver = Saver(database, {question.name for question in self.settings.questions})
        study.items  # noqa: B018  # A broken items.csv must stop the launch, not the first finisher.
        with database.write() as connection:
            rows = [{"version": version, "trials": items} for version, items in self._items.items()]
            connection.execute(database.insert_new(schema.list_versions), rows)
            form = {"version": self.consent_version, "text": self.pages["consent"]}
            connection.execute(database.insert_new(schema.consent_forms), form)

    def arrive(self, token: str, arrival: Arrival) -> Reply:
        """Where this browser stands. Stores nothing."""
        cohort, recruit = self._cohort(arrival), self._recruit(arrival)
        with self.database.read() as connection:
            person = people.by_token(connection, token)
            if person is not None and person.status != Status.DECLINED:
                return self._session_state(connection, person)
            admission = self._admit(connection, cohort, recruit, arrival)
        return admission if isinstance(admission, dict) else {"state": "new"}

    def consent(self, token: str, consent: Consent, ip_address: str | None) -> Reply:
        """Records the decision and, if it is yes, gives out a place. A repeat changes nothing."""
        cohort, recruit = self._cohort(consent), self._recruit(consent)
        with self.database.exclusive() as connection:
            forms = schema.consent_forms.c.version
            if connection.execute(sa.select(forms).where(forms == consent.version)).first() is None:
                raise Refused(400, "No such version of the consent form.")
            person = people.by_token(connection, token)
            if person is not None and person.status != Status.DECLINED:
                return self._session_state(connection, person)
            now = time.time()
            values: dict[str, Any] = {"kind": cohort.kind, "wave": cohort.wave, "joined_at": now}
            values |= {"consent_version": consent.version, "status": Status.DECLINED}
            if consent.agreed:
                admission = self._admit(connection, cohort, recruit, consent)
                if isinstance(admission, dict):
                    return admission
                values |= self._place_on(admission, token, consent, now)
                if self.study.task.counterbalanced:
                    values["turn"] = people.free_turn(connection, cohort, admission, now)
            if person is None:
                connection.execute(
                    schema.participants.insert().values(token_hash=people.token_hash(token), **values)
                )
            else:
                people.change(connection, person.id, **values)
            if not consent.agreed:
                return self._farewell("declined", "no_consent", cohort.kind)
            person = self._known(connection, token)
            self._record_identity(connection, person, recruit, ip_address)
            _log_event(person, f"joined list {person.list_number}")
            return self._session_state(connection, person)

    def save(self, token: str, save: Save) -> Reply:
        if not self.study.task.detail and any(trial.detail is not None for trial in save.trials):
            raise Refused(400, "This task records no detail.")  # Nor does its ethics pack list any.
        if any(len(trial.response) > self.settings.longest_response for trial in save.trials):
            raise Refused(400, f"A response has at most {self.settings.longest_response:,} characters.")
        person = self._saver.save(token, save)
        if person.status == Status.WITHDRAWN:
            return {"state": "withdrawn"}
        if person.kind == Kind.REAL and save.trials and not self._marked_answered:
            mark_answered(self.study)
            self._marked_answered = True
        return {"state": "saved"}

    def finish(self, token: str, arrival: Arrival) -> Reply:
        """Gives the completion code once every trial is stored, whether or not the person is usable."""
        per_list = self._cohort(arrival).per_list
        with self.database.read() as connection:
            person = self._known(connection, token)
            trials = responses_table(connection, self.study.task, person.id)
            if person.status != Status.ACTIVE or len(trials) < person.trial_count:
                return self._session_state(connection, person)
        reason = worded(broken_rules(trials, self.study)[people.label(person.id)])
        with self.database.exclusive() as connection:
            person = self._known(connection, token, lock=True)
            if person.status == Status.ACTIVE:
                now = time.time()
                cohort = people.Cohort(person.kind, person.wave, per_list)
                status = (
                    Status.USABLE if people.has_place(connection, cohort, person, now) else Status.SURPLUS
                )
                status = Status.EXCLUDED if reason else status
                people.change(connection, person.id, status=status, reason=reason, finished_at=now)
                _log_event(person, f"finished: {status}")
            return self._session_state(connection, self._known(connection, token))

    def withdraw(self, token: str) -> Reply:
        with self.database.exclusive() as connection:
            person = self._known(connection, token)
            people.erase(connection, person.id)
            reply = self._withdrawn(connection, person)
        _log_event(person, "withdrew")
        self.database.scrub_when_possible()
        return reply

    def _cohort(self, arrival: Arrival) -> people.Cohort:
        experiment = self.settings.experiment
        if rehearsal := arrival.rehearsal:
            if not credentials.matches(rehearsal.secret, self._simulation_secret):
                raise Refused(403, f"Simulated people need the server's data/{credentials.SIMULATION}.")
            per_list = experiment.per_list if rehearsal.per_list is None else rehearsal.per_list
            return people.Cohort(Kind.SIMULATED, experiment.wave, per_list)
        # MTurk-style recruiters mark a preview with this assignment id.
        if "preview" in arrival.query or arrival.query.get("assignmentId") == "ASSIGNMENT_ID_NOT_AVAILABLE":
            return people.Cohort(Kind.PREVIEW, experiment.wave, 0)
        return people.Cohort(Kind.REAL, experiment.wave, experiment.per_list)

    def _recruit(self, arrival: Arrival) -> Recruit | None:
        return (
            self.settings.recruiter.recruit(arrival.query)
            if self._cohort(arrival).kind == Kind.REAL
            else None
        )

    def _admit(
        self, connection: sa.Connection, cohort: people.Cohort, recruit: Recruit | None, arrival: Arrival
    ) -> int | Reply:
        """The list for a newcomer, or the reply that turns them away."""
        key = self._preview_key if cohort.kind == Kind.PREVIEW else None
        if key and not credentials.matches(arrival.query.get("key", ""), key):
            return {"state": "bad_link"}
        if cohort.kind == Kind.REAL:
            if recruit is None and self.settings.recruiter.service.needs_id:
                return {"state": "bad_link"}
            if recruit is not None and people.has_taken_part(connection, recruit):
                return {"state": "taken"}
            if connection.execute(sa.select(schema.study.c.paused)).scalar_one():
                return self._farewell("paused", "full", cohort.kind)
        named = [number for number in self._versions if str(number) == arrival.query.get("preview")]
        number = people.least_filled(connection, cohort, named or self._versions, time.time())
        return self._farewell("full", "full", cohort.kind) if number is None else number

    def _place_on(self, number: int, token: str, consent: Consent, now: float) -> dict[str, Any]:
        items = self._items[self._versions[number]]
        order = list(range(len(items)))
        if self.study.design.order == "per-participant":
            rng = random.Random(f"{self.study.seed} {token}")
            order = Orderer(items, self.study.task, self.study.lexicon).order(rng)
        timeout = consent.rehearsal and consent.rehearsal.timeout_seconds
        return {
            "status": Status.ACTIVE,
            "list_number": number,
            "list_version": self._versions[number],
            "trial_order": order,
            "trial_count": len(order),
            "automated": consent.automated,
            "expires_at": now + (timeout or 60 * self.settings.experiment.timeout_minutes),
        }

    def _record_identity(
        self, connection: sa.Connection, person: sa.Row, recruit: Recruit | None, ip_address: str | None
    ) -> None:
        identity = dict(vars(recruit)) if recruit else {}
        if self.settings.experiment.store_ip and person.kind == Kind.REAL:
            identity["ip_address"] = (ip_address or "")[:64]
        if identity:
            connection.execute(schema.recruits.insert().values(participant_id=person.id, **identity))

    def _known(self, connection: sa.Connection, token: str, lock: bool = False) -> sa.Row:
        person = people.by_token(connection, token, lock)
        if person is None or person.status == Status.DECLINED:
            raise Refused(403, UNKNOWN_TOKEN)
        return person

    def _session_state(self, connection: sa.Connection, person: sa.Row) -> Reply:
        if person.status == Status.WITHDRAWN:
            return self._withdrawn(connection, person)
        if person.status in FINISHED:
            return self._farewell(
                "finished", "done", person.kind, people.identifier_of(connection, person.id)
            )
        if person.list_version not in self._items:
            self._items[person.list_version] = list_items(connection, person.list_version)
        items = self._items[person.list_version]
        trials, answers = schema.trials.c, schema.answers.c
        return {
            "state": "active",
            "instructions": self.study.task.instructions(items),
            "trials": shown_trials(self.study, items, person.trial_order, person.turn or 0),
            "saved": list(
                connection.scalars(sa.select(trials.position).where(trials.participant_id == person.id))
            ),
            "answered": list(
                connection.scalars(sa.select(answers.question).where(answers.participant_id == person.id))
            ),
        }

    def _withdrawn(self, connection: sa.Connection, person: sa.Row) -> Reply:
        # Someone who had finished has earned their pay, and keeps the code and the way back.
        outcome: Outcome = "done" if person.finished_at else "no_consent"
        return self._farewell("withdrawn", outcome, person.kind, people.identifier_of(connection, person.id))

    def _farewell(self, state: str, outcome: Outcome, kind: str, identifier: str = "") -> Reply:
        if kind != Kind.REAL:
            return {"state": state, "code": kind.upper() if outcome == "done" else ""}
        recruiter = self.settings.recruiter
        code = outcome_code(recruiter, self.database, outcome)
        url = recruiter.return_url(outcome, code, identifier)
        return {"state": state, "code": code if outcome == "done" else "", "return_url": url}
