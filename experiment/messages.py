"""What a browser may send, the limits on it, and the refusal of anything else."""

import json
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, JsonValue, StringConstraints, field_validator

MAX_BODY_BYTES = 256 * 2**10
MAX_ANSWER_CHARACTERS = 5000
MAX_DETAIL_CHARACTERS = 20_000  # The page sends ten trials at a time, which must fit in a body.
MAX_TRIALS_PER_REQUEST = 100

# PostgreSQL cannot store a NUL, and no keyboard types one.
NO_NUL = r"^[^\x00]*$"
Count = Annotated[int, Field(ge=0, lt=2**31)]
Name = Annotated[str, StringConstraints(max_length=200, pattern=NO_NUL)]
QuestionName = Annotated[str, StringConstraints(max_length=40, pattern=r"^[a-z][a-z0-9]*(_[a-z0-9]+)*$")]
Answer = Annotated[str, StringConstraints(max_length=MAX_ANSWER_CHARACTERS, pattern=NO_NUL)]


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Rehearsal(Message):
    """Sent by simulated people, who may have a target and a time-out of their own."""

    secret: Name
    per_list: Count | None = None
    timeout_seconds: float | None = Field(None, gt=0, le=10**8)


class Arrival(Message):
    query: dict[Name, Name] = Field({}, max_length=50)
    """The parameters of the link that was followed."""
    rehearsal: Rehearsal | None = None


class Consent(Arrival):
    agreed: bool
    version: Name
    automated: bool = False


class Trial(Message):
    position: Count
    response: Annotated[str, StringConstraints(pattern=NO_NUL)]
    """The task limits its length."""
    rt_ms: Count
    keystrokes: Count | None = None
    pasted: bool = False
    left_tab: bool = False
    reloaded: bool = False
    """It had been shown before the page was last loaded, so `rt_ms` is too short."""
    detail: JsonValue = None

    @field_validator("detail")
    @classmethod
    def _can_be_stored(cls, detail: JsonValue) -> JsonValue:
        """PostgreSQL refuses NaN, which would fail everybody's saves in the same transaction."""
        if len(json.dumps(detail, allow_nan=False)) > MAX_DETAIL_CHARACTERS:
            raise ValueError(f"it is over {MAX_DETAIL_CHARACTERS:,} characters as JSON")
        return detail


class Save(Message):
    trials: list[Trial] = Field([], max_length=MAX_TRIALS_PER_REQUEST)
    answers: dict[QuestionName, Answer] = Field({}, max_length=MAX_TRIALS_PER_REQUEST)


class Refused(Exception):
    """A request that changes nothing, with the HTTP status that says why."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
