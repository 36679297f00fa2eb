"""The [prolific] section of study.toml."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from experiment.prolific.money import money, to_cents
from stimuli.support.toml import Section

MAX_HOURLY_CENTS = 200_00

Device = Literal["desktop", "tablet", "mobile"]
Cents = Annotated[int, BeforeValidator(to_cents)]
"""Written in pounds or dollars, held in pence or cents."""


class Prolific(Section):
    reward: Cents = 0
    minutes: int = Field(0, ge=0, le=10_000)
    description: str = ""
    devices: list[Device] = Field(["desktop"], min_length=1)
    filters: dict[str, Any] = {}
    project: str = ""
    max_spend: Cents | None = None
    max_bonus: Cents = 10_00

    @field_validator("filters")
    @classmethod
    def _choices_or_range(cls, filters: dict[str, Any]) -> dict[str, Any]:
        for name, value in filters.items():
            if not (value and (_is_choices(value) or _is_range(value))):
                raise ValueError(
                    f'{name} should be a list such as ["English"], or a range such as {{min = 18, max = 40}}.'
                )
        return filters

    @model_validator(mode="after")
    def _not_in_cents(self) -> Self:
        if self.minutes and self.reward * 60 > MAX_HOURLY_CENTS * self.minutes:
            raise ValueError(
                f"reward is {money(self.reward * 60 // self.minutes)} an hour, over the limit of "
                f"{money(MAX_HOURLY_CENTS)}. Write it in pounds or dollars, not pence or cents: 1.50."
            )
        return self


def _is_choices(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(choice, str) for choice in value)


def _is_range(value: object) -> bool:
    return (
        isinstance(value, dict)
        and value.keys() <= {"min", "max"}
        and all(type(bound) is int for bound in value.values())
        and (len(value) < 2 or value["min"] <= value["max"])
    )
