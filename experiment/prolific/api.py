"""The parts of Prolific's API that yoked uses."""

import itertools
import re
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from experiment.prolific.money import money
from experiment.prolific.transport import Declined, Transport, Unanswered

ID = re.compile(r"[A-Za-z0-9]{1,128}")
PAGE_SIZE = 100
DETAILS_AT_ONCE = 4
UNKNOWN = "unknown"

Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9-]{1,128}$")]
# Prolific spells one status AWAITING REVIEW, AWAITING_REVIEW or awaiting-review.
State = Annotated[str, AfterValidator(lambda text: re.sub(r"[\W_]+", " ", text).lower())]
Cents = Annotated[int, BeforeValidator(lambda value: round(value) if isinstance(value, Decimal) else value)]
OrEmpty = BeforeValidator(lambda value: value or [])
OrUnknown = BeforeValidator(lambda value: value or UNKNOWN)
ReplyT = TypeVar("ReplyT", bound=BaseModel)


class Listing(BaseModel):
    """A study, as Prolific has it."""

    id: Id
    status: State
    reward: Cents
    total_available_places: int
    external_study_url: str | None = None
    maximum_allowed_time: float | None = None
    completion_codes: Annotated[list[dict[str, Any]], OrEmpty] = []
    device_compatibility: Annotated[list[str], OrEmpty] = []
    filters: Annotated[list[dict[str, Any]], OrEmpty] = []

    @property
    def is_draft(self) -> bool:
        return self.status == "unpublished"


class _Detail(BaseModel):
    status: Annotated[State, OrUnknown] = UNKNOWN
    bonus_payments: list[Cents] | None = None
    """None if Prolific did not say, which is not the same as none paid."""


class Submission(_Detail):
    """A row of the list, which is sure to have no more than the participant and the start."""

    id: Annotated[Id, OrUnknown] = UNKNOWN
    participant_id: Annotated[Id, AfterValidator(str.lower)]
    started_at: str | None = None

    @property
    def is_paid(self) -> bool:
        return self.status in ("approved", "partially approved")

    @property
    def awaits_review(self) -> bool:
        return self.status == "awaiting review"

    @property
    def is_under_way(self) -> bool:
        return self.status in ("active", "reserved")


class BonusQuote(BaseModel):
    id: Id
    amount: Cents | None = None
    total_amount: Cents


class Filter(BaseModel):
    filter_id: str
    type: str = ""
    choices: dict[str, Any] | None = None


class _Filters(BaseModel):
    results: list[Filter]


class _Cost(BaseModel):
    total_cost: Cents


class _Page(BaseModel):
    results: list[Submission]
    links: dict[str, Any] = Field({}, alias="_links")
    meta: dict[str, Any] = {}


def bonus_lines(amounts: dict[str, int]) -> str:
    """Unlike every other sum that Prolific takes, these are in pounds or dollars."""
    return "\n".join(f"{person},{money(cents)}" for person, cents in amounts.items())


class Api:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def create(self, draft: dict[str, Any]) -> Listing:
        """A repeat leaves a spare draft at worst, which costs nothing and is never published."""
        return self._ask(Listing, "POST", "/studies/", draft)

    def listing(self, study_id: str) -> Listing:
        return self._ask(Listing, "GET", f"/studies/{study_id}/")

    def change(self, study_id: str, values: dict[str, Any]) -> None:
        self._transport.request("PATCH", f"/studies/{study_id}/", values)

    def publish(self, study_id: str) -> None:
        self._transport.request("POST", f"/studies/{study_id}/transition/", {"action": "PUBLISH"})

    def filters(self) -> list[Filter]:
        return self._ask(_Filters, "GET", "/filters/").results

    def cost(self, reward: int, places: int) -> int:
        """With fees and tax."""
        if not reward * places:
            return 0
        body = {"reward": reward, "total_available_places": places}
        return self._ask(_Cost, "POST", "/study-cost-calculator/", body).total_cost

    def submissions(self, study_id: str) -> list[Submission]:
        """Pages are counted here, and links never followed, so the token cannot be led elsewhere."""
        found: dict[tuple[str | None, ...], Submission] = {}
        expected = 0
        for number in itertools.count(1):
            query = f"study={study_id}&ordering=started_at&page_size={PAGE_SIZE}&page={number}"
            try:
                page = self._ask(_Page, "GET", f"/submissions/?{query}")
            except Declined as error:
                if error.status == 404 and number > 1:
                    break
                raise
            before, expected = len(found), page.meta.get("count") or 0
            found |= {(one.id, one.participant_id, one.started_at): one for one in page.results}
            is_last = "next" in page.links and not (page.links["next"] or {}).get("href")
            if is_last or len(found) == before:
                break
        if len(found) < expected:
            raise Unanswered(f"Prolific listed {len(found)} of {expected} submissions. Try again.")
        return [self._detailed(one) if one.status == UNKNOWN else one for one in found.values()]

    def with_bonuses(self, submissions: list[Submission]) -> list[Submission]:
        """Takes a request for each whose row leaves them out."""

        def filled(one: Submission) -> Submission:
            return self._detailed(one) if one.bonus_payments is None else one

        with ThreadPoolExecutor(DETAILS_AT_ONCE) as pool:
            return list(pool.map(filled, submissions))

    def _detailed(self, row: Submission) -> Submission:
        if row.id == UNKNOWN:
            return row
        detail = self._ask(_Detail, "GET", f"/submissions/{row.id}/")
        return row.model_copy(update=detail.model_dump(exclude_defaults=True))

    def approve(self, submission_ids: list[str]) -> None:
        """Approval is a state of a submission, so a repeat cannot pay its reward again."""
        self._transport.request("POST", "/submissions/bulk-approve/", {"submission_ids": submission_ids})

    def quote_bonuses(self, study_id: str, amounts: dict[str, int]) -> BonusQuote:
        body = {"study_id": study_id, "csv_bonuses": bonus_lines(amounts)}
        return self._ask(BonusQuote, "POST", "/submissions/bonus-payments/", body)

    def pay_bonuses(self, quote: BonusQuote) -> None:
        """Prolific pays again on every repeat, so this is never retried, whatever the error."""
        self._transport.request_once("POST", f"/bulk-bonus-payments/{quote.id}/pay/")

    def _ask(self, kind: type[ReplyT], method: str, path: str, body: object = None) -> ReplyT:
        try:
            return kind.model_validate(self._transport.request(method, path, body))
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "body"
            raise Unanswered(
                f"Prolific, {method} {path}: the reply is not as expected ({place}: {first['msg']})."
            ) from None
