"""What a frozen plan holds, and its files: preregistration/plan-N.json, which carries its own hash."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict

from stimuli.answers.lexicon import Word
from stimuli.support.errors import UserError
from stimuli.support.files import atomic_folder, digest, read_bytes, write_json, write_text

FORMAT = 1
FILE = re.compile(r"plan-([1-9]\d{0,2})\.(json|md)")
MAX_PLANS = 999


class Recorded(BaseModel):
    model_config = ConfigDict(frozen=True)


class Settings(Recorded):
    """One table of study.toml."""

    values: dict[str, Any]
    """By dotted key, with the defaults filled in."""
    chosen: list[str]
    """The keys that are not at their default."""


class Method(Recorded):
    """A model answering by one method."""

    model: str
    method: str
    title: str
    control: bool

    @property
    def label(self) -> str:
        return f"{self.model}, {self.method}"


class ModelRecord(Recorded):
    short_name: str
    methods: list[Method]
    settings: Settings
    revision: str | None
    """As `Description.revision`."""


class Record(Recorded):
    """All of a study that a plan fixes. It holds no secret, local path or answer."""

    settings: dict[str, Settings]
    """By the table's dotted name, with "" for the top of the file."""
    models: dict[str, ModelRecord]
    items: dict[str, dict[str, str]]
    """By id, the cells that are not empty."""
    item_files: dict[str, str]
    """The SHA-256 of each, to tell which file a changed item came from."""
    words: list[Word]
    accepted: dict[str, str]
    """For each typed answer that was accepted, a hash of it and one of what it counts as."""
    lists: dict[int, str]
    pages: dict[str, str]
    """A hash of each list, and of each page of instructions."""

    def setting(self, table: str, key: str) -> Any:
        return self.settings[table].values[key]

    @property
    def sample_size(self) -> int:
        """Usable participants in all, or 0 if there is no target. Each wave fills places of its own."""
        waves = set(self.setting("analysis", "waves"))
        return self.setting("experiment", "per_list") * len(self.lists) * len(waves)


class Comparison(Recorded):
    """One test of the planned family: an entry of `primary` in one form of the task."""

    written: str
    kind: Literal["correlation", "slope", "difference", "term", "contrast", "unknown"]
    form: str = ""
    methods: tuple[Method, ...] = ()
    term: tuple[str, ...] = ()
    levels: tuple[str, ...] = ()
    fault: str = ""
    """Why the entry names no test."""


class Plan(Recorded):
    number: int
    frozen_at: AwareDatetime
    yoked: str
    title: str
    answered: dict[str, int] | None
    """How many real people had answered, by wave. None if some had, but the store no longer had them."""
    comparisons: list[Comparison]
    fixed_effects: list[str]
    power: str
    study: Record
    sha256: str = ""

    @property
    def date(self) -> str:
        return f"{self.frozen_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


@dataclass(frozen=True)
class Plans:
    intact: list[Plan]
    """The oldest first."""
    damaged: dict[int, str]
    """What is wrong with each other plan, by its number."""

    @property
    def last_number(self) -> int:
        return max([0, *self.damaged, *(plan.number for plan in self.intact)])


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def plan_path(folder: Path, number: int, suffix: str = "json") -> Path:
    return folder / f"plan-{number}.{suffix}"


def read_plans(folder: Path) -> Plans:
    """A plan whose document or successor is there counts as damaged if its own file is gone."""
    numbers = [int(match[1]) for path in folder.glob("plan-*") if (match := FILE.fullmatch(path.name))]
    intact, damaged = [], {}
    for number in range(1, max(numbers, default=0) + 1):
        found = _read_plan(plan_path(folder, number), number)
        if isinstance(found, Plan):
            intact.append(found)
        else:
            damaged[number] = found
    return Plans(intact, damaged)


def _read_plan(path: Path, number: int) -> Plan | str:
    if not path.exists():
        return "is missing"
    try:
        stored = json.loads(read_bytes(path))
        content = {key: value for key, value in stored.items() if key != "sha256"}
        if stored["sha256"] != digest(content):
            return "was edited after it was frozen: it no longer matches its hash"
        if stored["format"] != FORMAT:
            return "needs a newer version of yoked"
        plan = Plan.model_validate(stored)
    except (OSError, UserError, ValueError, KeyError, AttributeError, RecursionError):
        return "is damaged and cannot be read"
    return plan if plan.number == number else f"was renamed from plan-{plan.number}.json"


def sealed(plan: Plan) -> Plan:
    """With its hash, which is of the content, so that other line ends or spacing do not spoil it."""
    return plan.model_copy(update={"sha256": digest(_content(plan))})


def _content(plan: Plan) -> dict[str, Any]:
    return {"format": FORMAT, **plan.model_dump(mode="json", exclude={"sha256"})}


def write_plan(folder: Path, plan: Plan, document: str) -> None:
    if plan.number > MAX_PLANS:
        raise UserError(f"{folder}: a study can have {MAX_PLANS} plans at most.")
    with atomic_folder(folder) as scratch:
        write_json(plan_path(scratch, plan.number), {"sha256": plan.sha256, **_content(plan)})
        write_text(plan_path(scratch, plan.number, "md"), document)
