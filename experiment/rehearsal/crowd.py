"""Taking a crowd of simulated people through a running study."""

import itertools
import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Any

from tqdm import tqdm

from experiment import credentials
from experiment.rehearsal.client import Client
from experiment.rehearsal.respondent import Habits, Respondent
from experiment.settings import read_settings
from experiment.sites import StudySite
from experiment.store.database import Database
from experiment.store.people import discard_simulated
from experiment.web.server import running
from stimuli.lists.files import read_lists
from stimuli.study import Study
from stimuli.support.errors import UserError, note
from stimuli.support.files import digest
from stimuli.support.prose import plural
from stimuli.tasks import Item

DEFAULT_PER_LIST = 10
# Nobody wants to wait 45 minutes for a simulated dropout's place to come free.
DROPOUT_TIMEOUT_SECONDS = 1.0
MAX_ARRIVALS_PER_PLACE = 20


def simulate(
    study: Study,
    participants: int | None = None,
    url: str = "",
    at_once: int = 1,
    habits: Habits | None = None,
) -> Counter[str]:
    """How many finished and how many dropped out.

    Exactly `participants` people take part, whatever the study's target. Without that number, people
    arrive until the study is full.
    """
    with ExitStack() as stack:
        if not url:
            site = StudySite(study.folder)
            database = stack.enter_context(site.open_store(create=True))
            _discard_outdated(study, database)
            url = stack.enter_context(running(site.create_app(database)))
        return Crowd(study, url, participants, habits or Habits()).run(at_once)


def _discard_outdated(study: Study, database: Database) -> None:
    """A rehearsal of earlier lists would fill the places of this one, and mix into its analysis."""
    versions = [digest(table.to_dict("records")) for table in read_lists(study).values()]
    with database.exclusive() as connection:
        count = discard_simulated(connection, versions)
    if count:
        note(f"Discarded {plural(count, 'simulated person', 'simulated people')} who took earlier lists.")


class Crowd:
    def __init__(self, study: Study, url: str, participants: int | None, habits: Habits) -> None:
        self.study, self.url, self.participants, self.habits = study, url, participants, habits
        self.settings = read_settings(study)
        lists = read_lists(study)
        self.lists = [
            {_face(study.task.display(row), _label(row, study)): row for row in table.to_dict("records")}
            for table in lists.values()
        ]
        for cause in study.task.unplanted([item for items in self.lists for item in items.values()]):
            note(f"{cause}, so nothing is planted there.")
        per_list = 0 if participants else self.settings.experiment.per_list or DEFAULT_PER_LIST
        self.rehearsal = {
            "secret": credentials.secret(study.data_folder, credentials.SIMULATION),
            "per_list": per_list,
        }
        self.most = participants or MAX_ARRIVALS_PER_PLACE * per_list * len(lists)
        with closing(Client(url, "", patience_seconds=2)) as client:
            self.consent_version = client.setup()["consentVersion"]
        self.outcomes: Counter[str] = Counter()
        self._numbers = itertools.count()
        self._arrivals = 0
        self._last_dropout = 0.0
        self._lock, self._stop = threading.Lock(), threading.Event()

    def run(self, at_once: int) -> Counter[str]:
        bar = tqdm(
            desc="Simulating", total=self.participants, unit=" people", delay=1, disable=None, leave=False
        )
        with bar, ThreadPoolExecutor(at_once) as pool:
            try:
                for stream in [pool.submit(self._stream, bar) for _ in range(at_once)]:
                    stream.result()
            finally:
                self._stop.set()
        return self.outcomes

    def _stream(self, bar: tqdm) -> None:
        """One person after another, until enough have come or no place can come free."""
        while not self._stop.is_set():
            with self._lock:
                if self._arrivals >= self.most:
                    return
                self._arrivals += 1
                number = next(self._numbers)
            settled = time.monotonic() > self._last_dropout + DROPOUT_TIMEOUT_SECONDS
            outcome = self._take_part(number)
            with self._lock:
                if outcome in ("finished", "dropped"):
                    self.outcomes[outcome] += 1
                    bar.update()
                else:
                    self._arrivals -= 1
            if outcome == "full":
                if settled:
                    return
                time.sleep(DROPOUT_TIMEOUT_SECONDS)

    def _take_part(self, number: int) -> str:
        person = Respondent(self.study, number, self.habits)
        rehearsal = {
            **self.rehearsal,
            "timeout_seconds": DROPOUT_TIMEOUT_SECONDS if person.drops_out else None,
        }
        arrival = {"rehearsal": rehearsal}
        # The token follows from the person's number, so a second run goes on with new people.
        with closing(Client(self.url, digest([self.rehearsal["secret"], number]))) as client:
            state = client.post("arrive", arrival)["state"]
            if state != "new":
                return "full" if state == "full" else "came before"
            session = client.post("consent", {**arrival, "agreed": True, "version": self.consent_version})
            if session["state"] != "active":
                return session["state"]
            trials = self._recognised(session["trials"])
            if person.drops_out:
                self._last_dropout = time.monotonic()
                trials = trials[: person.rng.randrange(len(trials))]
            for trial, item in trials:
                answer = person.trial(item, trial.get("options", ()))
                client.post("save", {"trials": [{"position": trial["position"], **answer}]})
            if person.drops_out:
                return "dropped"
            if questions := self.settings.questions:
                client.post(
                    "save", {"answers": {question.name: person.answer(question) for question in questions}}
                )
            return client.post("finish", arrival)["state"]

    def _recognised(self, trials: list[dict[str, Any]]) -> list[tuple[dict[str, Any], Item]]:
        """Items of different lists can look alike, so the list is recognised as a whole."""
        faces = [_face(trial["item"], trial.get("practice", {}).get("answer", "")) for trial in trials]
        for items in self.lists:
            if items.keys() == set(faces):
                return [(trial, items[face]) for trial, face in zip(trials, faces, strict=True)]
        raise UserError(f"{self.url}: the server's lists are not those in {self.study.folder}.")


def _label(item: Item, study: Study) -> str:
    return study.task.solution(item[study.task.key]) if item["kind"] == "practice" else ""


def _face(shown: dict[str, Any], label: str) -> str:
    """The server sends no ids, and keys only in practice, so an item is recognised by what is shown."""
    return json.dumps([shown, label], sort_keys=True)
