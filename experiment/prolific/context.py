"""What every `yoked prolific` command works from: the study, its ledger and, given a token, the API."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from experiment.prolific.api import Api
from experiment.prolific.ledger import Ledger
from experiment.prolific.money import money
from experiment.prolific.review import Review, read_records
from experiment.prolific.settings import Prolific
from experiment.prolific.transport import TOKEN_VARIABLE, Transport
from experiment.sites import StudySite
from experiment.store.database import Database
from stimuli.support.errors import UserError


class ProlificContext:
    def __init__(self, site: StudySite, database: Database, yes: bool) -> None:
        self.study, self.database, self._yes = site.study, database, yes
        self.experiment, self.recruiter = site.settings.experiment, site.settings.recruiter
        self.prolific = self.study.section("prolific", Prolific)
        self.ledger = Ledger(database, self.prolific.max_spend)
        self._transport = Transport.from_environment()

    @property
    def has_token(self) -> bool:
        return self._transport is not None

    @property
    def api(self) -> Api:
        if self._transport is None:
            raise UserError(f"This needs Prolific's API. Set {TOKEN_VARIABLE}, or do it on Prolific's site.")
        return Api(self._transport)

    def mistake(self, place: str, advice: str) -> UserError:
        return UserError(f"{self.study.settings_path}, {place}: {advice}")

    def confirm(self, question: str) -> None:
        if not self._yes:
            click.confirm(question, abort=True, err=True)

    def survey(self, needing: str = "", bonuses: bool = True) -> dict[str, Review]:
        """Each wave as it stands on Prolific. Brings the ledger's costs up to date on the way.

        Without `bonuses` it is quicker, and they may stay unknown.
        """
        api, study_ids = self.api, self.ledger.study_ids()
        if needing and needing not in study_ids:
            raise UserError(
                f"{self.study.folder}: wave '{needing}' has no study on Prolific. Run "
                "`yoked prolific create`, with --adopt ID if you made the study on Prolific's site."
            )
        reviews = {}
        for wave, study_id in study_ids.items():
            listing = api.listing(study_id)
            submissions = [] if listing.is_draft else api.submissions(study_id)
            submissions = api.with_bonuses(submissions) if bonuses else submissions
            # Records are read last, so whoever has submitted is already seen to have finished.
            review = reviews[wave] = Review(wave, listing, submissions, read_records(self.database))
            places = 0 if listing.is_draft else max(listing.total_available_places, review.places_taken())
            known = self.ledger.bonuses_in(wave)
            outside = sum(
                max(0, sum(review.bonuses_shown(who)) - sum(known[who])) for who in review.by_person
            )
            costs = api.cost(listing.reward, places), api.cost(outside, 1)
            self.ledger.record_costs(wave, *costs, all_bonuses=not review.bonuses_unknown())
        return reviews

    def spending_line(self, total: int) -> str:
        cap = "no max_spend is set" if self.ledger.cap is None else f"max_spend is {money(self.ledger.cap)}"
        return f"{money(total)} in all; {cap}."


@contextmanager
def open_context(folder: Path, yes: bool = False) -> Iterator[ProlificContext]:
    site = StudySite(folder)
    with site.open_store() as database:
        yield ProlificContext(site, database, yes)
