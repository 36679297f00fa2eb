"""[[models.quantifier_lstm]]: the designs, and the conditions that each has."""

from dataclasses import dataclass
from string import ascii_lowercase
from typing import Literal, Self

from pydantic import Field, model_validator

from models.lstm.quantifier.scenes import MAX_ENTITIES
from stimuli.support.toml import Section
from stimuli.tasks.verification.quantifiers import Quantifier, Quantifiers

NetworkDesign = Literal["paper", "balanced", "balanced without negations"]

LEARNING_RATES: dict[NetworkDesign, float] = {
    "paper": 1e-4,
    "balanced": 1e-3,
    "balanced without negations": 1e-3,
}
MAX_STEPS = 10_000_000
MAX_TEST_ANSWERS = 500_000_000


class NetworkSettings(Section):
    """All that decides what one network learns. The defaults are the paper's."""

    training: list[str] = Field(
        ["not all", "most AB", "most A nonB", "exactly half AB"], min_length=1, max_length=25
    )
    testing: list[str] = Field(["all", "only"], min_length=2, max_length=2)
    max_entities: int = Field(20, ge=1, le=MAX_ENTITIES)
    training_items: int = Field(6000, ge=2, le=1_000_000)
    testing_items: int = Field(750, ge=0, le=1_000_000)
    """The training items of each testing quantifier."""
    test_items: int = Field(750, ge=2, le=100_000)
    epochs: int = Field(4, ge=1)
    steps: int | None = Field(None, ge=1)
    """In place of `epochs`."""
    evaluate_every: int = Field(50, ge=1)
    batch_size: int = Field(8, ge=1, le=4096)
    learning_rate: float | None = Field(None, gt=0, le=1)
    layers: int = Field(2, ge=1, le=8)
    units: int = Field(12, ge=1, le=512)
    engine: Literal["kernel", "torch"] = "kernel"

    def step_count(self, training_words: int) -> int:
        examples = training_words * self.training_items + len(self.testing) * self.testing_items
        return self.steps or max(self.epochs * examples // self.batch_size, 1)

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        steps = self.step_count(len(self.training))
        if steps > MAX_STEPS or steps * self.batch_size > 20 * MAX_STEPS:
            raise ValueError(f"{steps:,} steps of {self.batch_size} are too many. Lower steps or epochs.")
        if steps / self.evaluate_every * self.test_items * (len(self.training) + 2) > MAX_TEST_ANSWERS:
            raise ValueError("so many evaluations would not fit in memory. Raise evaluate_every.")
        return self


@dataclass(frozen=True)
class Condition:
    name: str
    training: tuple[Quantifier, ...]
    testing: tuple[Quantifier, ...]

    @property
    def words(self) -> tuple[Quantifier, ...]:
        return self.training + self.testing


def conditions_of(settings: NetworkSettings, design: NetworkDesign, known: Quantifiers) -> list[Condition]:
    """With n training words, n + 1 conditions: the first k of them, and the first n - k of their mirrors.

    Raises ValueError with the cause if the settings name no such design.
    """
    training, testing = (
        [known.find(name) for name in names] for names in (settings.training, settings.testing)
    )
    if design == "balanced without negations":
        training = [word for word in training if not any(word.negates(other) for other in testing)]
    if not training:
        raise ValueError("without the negations of the testing quantifiers, no training quantifier is left")
    if design != "paper" and any(
        n % 2 for n in (settings.training_items, settings.testing_items, settings.test_items)
    ):
        raise ValueError("a balanced design needs even numbers of items")
    mirrors = [word.mirror(known) for word in training]
    conditions = [
        Condition(
            ascii_lowercase[swapped], (*training[: len(training) - swapped], *mirrors[:swapped]), (*testing,)
        )
        for swapped in range(len(training) + 1)
    ]
    for condition in conditions:
        if twice := [word.name for word in condition.words if condition.words.count(word) > 1]:
            raise ValueError(
                f"condition {condition.name} would have '{twice[0]}' twice. List each quantifier once, and "
                "leave the mirror images out of training"
            )
    return conditions
