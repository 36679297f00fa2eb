"""The check before launch: an uncounted run through the study's address, and warnings."""

import ipaddress
import json
import re
import secrets
from collections.abc import Iterator
from contextlib import closing
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from experiment.rehearsal.client import Client
from experiment.rehearsal.page_files import get, load_page_files
from experiment.rehearsal.respondent import Habits, Respondent
from experiment.sessions import preview_key, required_preview_key
from experiment.sites import StudySite
from experiment.store.ownership import folder_id
from experiment.wording import page_names, to_html
from stimuli.lists.files import read_lists
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.files import digest
from stimuli.support.prose import listed, plural
from stimuli.tasks import Item
from stimuli.templates import TEMPLATES

PATIENCE_SECONDS = 5
RESTART = "Copy this folder to the server if it is elsewhere, and restart `yoked serve`."

TURNED_AWAY = {
    "paused": "The study is paused, so newcomers are turned away. Resume it on the dashboard.",
    "full": "The study is full, so newcomers are turned away. Raise [experiment] per_list, or start a wave.",
}


class Check:
    def __init__(self, site: StudySite, url: str) -> None:
        url = url.strip() or site.settings.experiment.url
        if not url:
            raise UserError(f"{site.study.settings_path}: no [experiment] url. Set it, or give --url.")
        if not re.match(r"https?://[^/\s?#]", url):
            raise UserError(f"{url}: not a web address. It should look like https://study.example.org.")
        self.site, self.study, self.url = site, site.study, re.split("[?#]", url)[0].rstrip("/")
        self.key = dict(parse_qsl(urlsplit(url).query)).get("key") or _preview_key(site)
        self.lists = {number: table.to_dict("records") for number, table in read_lists(self.study).items()}
        self.setup: dict[str, Any] = {}
        self.server_name = ""

    def steps(self) -> Iterator[str]:
        """Says what has passed, step by step. Raises UserError at the first failure."""
        try:
            self._health()
            yield "the server and its database answer"
            with self._browser() as browser:
                self.setup = browser.setup()
            files = load_page_files(self.url, self.setup["task"])
            yield f"the page and its {files} scripts and style sheets load"
            self._compare_setup()
            yield "the consent form, pages, questions, wording and recruiter are this folder's"
            self._compare_lists()
            yield f"the {plural(len(self.lists), 'list')} on the server and in this folder are the same"
            yield f"a preview saved all {plural(self._take_part(), 'trial')} and reached the end"
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError) as error:
            raise UserError(
                f"{self.url}: the replies are not those of this version of yoked. Check the address, and "
                "that the proxy passes every path on."
            ) from error

    def newcomer_state(self) -> str:
        """What a real person would be told on arrival, which stores nothing."""
        query = dict.fromkeys(self.site.settings.recruiter.service.parameters, secrets.token_hex(12))
        with self._browser() as browser:
            return browser.post("arrive", {"query": query})["state"]

    def _browser(self) -> closing[Client]:
        return closing(Client(self.url, secrets.token_hex(32), PATIENCE_SECONDS))

    def _health(self) -> None:
        text, headers = get(f"{self.url}/health")
        self.server_name = headers.get("Server", "")
        if not re.search(r'"status":\s*"ok"', text):
            raise UserError(f"{self.url}/health: this is not a yoked server's reply. Check the address.")

    def _compare_setup(self) -> None:
        settings, setup = self.site.settings, self.setup
        pairs = {
            f"pages/{name}.md": (setup["pages"].get(name), to_html(self.study.page(name)))
            for name in page_names(self.study, self.lists.values())
        } | {
            "task": (setup["task"], self.study.task.name),
            "[[questions]]": (setup["questions"], [question.model_dump() for question in settings.questions]),
            "[wording]": (setup["wording"], settings.wording.model_dump()),
            "[recruiter] name": (setup["recruiter"], settings.recruiter.service.title),
            "[experiment] contact": (setup["contact"], settings.experiment.contact),
        }
        if different := [name for name, (theirs, ours) in pairs.items() if digest(theirs) != digest(ours)]:
            raise UserError(
                f"{self.url}: the server differs from {self.study.folder} in {listed(different)}. {RESTART}"
            )

    def _compare_lists(self) -> None:
        for number, items in self.lists.items():
            with self._browser() as browser:
                if not self._shows(self._join(browser, str(number)), items):
                    raise UserError(
                        f"{self.url}: the server's list {number} differs from this folder's. {RESTART}"
                    )

    def _take_part(self) -> int:
        person, arrival = Respondent(self.study, 0, Habits(careless=0, blanks=0)), {"query": {"preview": ""}}
        with self._browser() as browser:
            # Each of our lists has just had a preview, so a list that only the server has comes up now.
            trials = self._join(browser, "")
            items = next((items for items in self.lists.values() if self._shows(trials, items)), None)
            if items is None:
                raise UserError(
                    f"{self.url}: the server has a list that {self.study.folder} lacks. {RESTART}"
                )
            by_face = {self._face(item): item for item in items}
            for trial in trials:
                answer = person.trial(by_face[digest(trial["item"])], trial.get("options", ()))
                browser.post("save", {"trials": [{"position": trial["position"], **answer}]})
            answers = {question.name: person.answer(question) for question in self.site.settings.questions}
            browser.post("save", {"answers": answers})
            standing = browser.post("arrive", arrival)
            lost = [trial["position"] for trial in trials if trial["position"] not in standing["saved"]]
            if lost := lost + [name for name in answers if name not in standing["answered"]]:
                raise UserError(
                    f"{self.url}: answers were acknowledged but not stored ({listed(lost)}). Check that "
                    "the proxy caches nothing, and that every server uses one database."
                )
            end = browser.post("finish", arrival)
            if end["state"] != "finished" or not end["code"]:
                raise UserError(f"{self.url}: the run ended without a completion code. See the server's log.")
        return len(trials)

    def _join(self, browser: Client, list_number: str) -> list[dict[str, Any]]:
        query = {"preview": list_number, "key": self.key}
        reply = browser.post(
            "consent", {"query": query, "agreed": True, "version": self.setup["consentVersion"]}
        )
        if reply["state"] == "bad_link":
            raise UserError(
                f"{self.url}: its previews need a key, which this folder does not give. As --url, "
                "give the preview link that `yoked serve` printed there, in quotes."
            )
        return reply["trials"]

    def _shows(self, trials: list[dict[str, Any]], items: list[Item]) -> bool:
        theirs, ours = [digest(trial["item"]) for trial in trials], [self._face(item) for item in items]
        return theirs == ours if self.study.design.order == "fixed" else sorted(theirs) == sorted(ours)

    def _face(self, item: Item) -> str:
        """The server sends neither ids nor keys, so an item is known by what is shown."""
        return digest(self.study.task.display(item))


def launch_warnings(check: Check) -> Iterator[str]:
    """Warnings to print before launch, once the check has passed."""
    experiment = check.site.settings.experiment
    yield from address_warnings(check.url, check.server_name, experiment.behind_proxy)
    templates = map(Study.template, TEMPLATES)
    if check.study.page("consent") in {template.page("consent") for template in templates}:
        yield "pages/consent.md is still the template's. Use the wording that your ethics board approved."
    if not experiment.contact.strip():
        yield "[experiment] contact is empty, so a participant in trouble has nobody to write to."
    if not experiment.per_list:
        yield "[experiment] per_list sets no target, so the study will never be full."
    if (state := check.newcomer_state()) != "new":
        yield TURNED_AWAY.get(state, f"Newcomers are turned away ({state}). Open the participants' link.")
    if not _shares_the_store(check):
        yield (
            "The server's database is not the one that this folder opens. Run status, export and backup "
            "on the server, with the same YOKED_DATABASE if it has one."
        )


def address_warnings(url: str, server_name: str, behind_proxy: bool) -> Iterator[str]:
    parts = urlsplit(url)
    if _is_this_machine(parts.hostname or ""):
        yield f"Only this machine can reach {url}. Check again with the address that participants will use."
    elif parts.scheme == "http":
        yield f"{url} is plain HTTP, so answers and the dashboard's password travel unencrypted. Use HTTPS."
    proxied = parts.scheme == "https" or server_name != "yoked"  # The server itself speaks no HTTPS.
    if proxied and not behind_proxy:
        yield (
            "A proxy answers at this address. Set [experiment] behind_proxy = true, or the server takes "
            "everybody for one visitor on plain HTTP."
        )
    if behind_proxy and not proxied:
        yield (
            "[experiment] behind_proxy is true, but no proxy seems to answer at this address. Whoever "
            "reaches the server directly can claim any IP address."
        )


def _is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _preview_key(site: StudySite) -> str:
    if study_id := folder_id(site.folder):
        return preview_key(study_id)
    try:
        with site.open_store() as database:
            return required_preview_key(site.settings, database)
    except UserError:
        return ""


def _shares_the_store(check: Check) -> bool:
    try:
        with check.site.open_store() as database:
            return database.derived_secret("browser storage").startswith(check.setup["study"])
    except UserError:
        return False
