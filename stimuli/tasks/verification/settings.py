"""The [verification] section of study.toml, and the task's keys of [wording]."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from stimuli.support.text import fold
from stimuli.support.toml import Section
from stimuli.tasks.verification.scenes import MAX_ENTITIES

MAX_DISPLAY_MS = 600_000
# There are over 65,000 scenes of each of these sizes, so networks lose nothing by not training on a few.
Size = Annotated[int, Field(ge=8, le=20)]


class VerificationSettings(Section):
    forms: list[Literal["english", "nonce"]] = ["english"]
    quantifiers: list[str] | None = Field(None, min_length=1)
    """Of the English form. By default, every quantifier that has a sentence."""
    scenes: int = Field(24, ge=2, le=200, multiple_of=2)
    """Test scenes for each quantifier, and for each meaning of the made-up word."""
    sizes: list[Size] = Field([10, 12, 14], min_length=1, max_length=100)
    nonce_word: str = Field("gleeb", pattern=r"^\w[\w'-]{0,39}$")
    examples: int = Field(6, ge=4, le=40, multiple_of=2)
    display_ms: int = Field(0, ge=0, le=MAX_DISPLAY_MS)
    vague: list[Annotated[str, Field(pattern=r"^\S(.{0,58}\S)?$")]] = Field([], max_length=100)
    """Words that are judged without a key, each on the same scenes."""
    vague_size: int = Field(20, ge=2, le=MAX_ENTITIES)
    vague_steps: int = Field(11, ge=3)
    """How many proportions, from none blue to all blue."""

    @model_validator(mode="after")
    def _steps_differ(self) -> Self:
        if self.vague_steps > self.vague_size + 1:
            raise ValueError(
                f"{self.vague_size} circles have only {self.vague_size + 1} proportions. Lower vague_steps, "
                "or raise vague_size."
            )
        return self


ItemLine = Annotated[str, Field(pattern=r"\S", exclude=True)]
"""Goes into items, and is not sent to the page, where it would suggest meanings for the made-up word."""


class VerificationWording(Section):
    true_label: str = "True"
    false_label: str = "False"
    true_key: str = Field("T", pattern=r"^\S$")
    false_key: str = Field("F", pattern=r"^\S$")
    picture: str = "A picture of: {shapes}."
    blue_circle: str = "blue circle"
    blue_square: str = "blue square"
    yellow_circle: str = "yellow circle"
    yellow_square: str = "yellow square"
    show_picture: str = "Show the picture"
    picture_soon: str = "Read the sentence first. The picture is shown only once, and briefly."
    picture_gone: str = "Was the sentence true of the picture?"
    example_label: str = "For this picture, the sentence is {answer}."
    # Whole sentences, since in most languages the nouns change with the quantifier.
    sentence_all: ItemLine = "All circles are blue."
    sentence_not_all: ItemLine = "Not all circles are blue."
    sentence_most_ab: ItemLine = "Most circles are blue."
    sentence_most_a_nonb: ItemLine = "Most circles are not blue."
    sentence_exactly_half_ab: ItemLine = "Exactly half of the circles are blue."
    sentence_only: ItemLine = "Only circles are blue."
    sentence_not_only: ItemLine = "Not only circles are blue."
    sentence_most_ba: ItemLine = "Most blue shapes are circles."
    sentence_most_b_nona: ItemLine = "Most blue shapes are not circles."
    sentence_exactly_half_ba: ItemLine = "Exactly half of the blue shapes are circles."
    sentence_nonce: ItemLine = "{word} circles are blue."
    sentence_vague: Annotated[str, Field(pattern=r"\{word\}", exclude=True)] = (
        "{word} of the circles are blue."
    )
    set_a: ItemLine = "circles"
    set_b: ItemLine = "blue shapes"
    """These two fill {A} and {B} in the sentences of [[quantifiers]]."""

    @model_validator(mode="after")
    def _sentences_differ(self) -> Self:
        """An imported sentence must tell its quantifier."""
        seen: dict[str, str] = {}
        for key, line in self:
            if not key.startswith("sentence_") or key == "sentence_vague":  # Its word tells it apart.
                continue
            if (first := seen.setdefault(fold(line), key)) != key:
                raise ValueError(f"{first} and {key} are the same sentence. Change one of them.")
        return self

    @model_validator(mode="after")
    def _keys_differ(self) -> Self:
        if self.true_key.lower() == self.false_key.lower():
            raise ValueError(f"true_key and false_key are both '{self.true_key}'. Change one of them.")
        return self
