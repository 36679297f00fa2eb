"""The [verification] section of study.toml, and the task's keys of [wording]."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from stimuli.support.toml import Section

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

    @model_validator(mode="after")
    def _keys_differ(self) -> Self:
        if self.true_key.lower() == self.false_key.lower():
            raise ValueError(f"true_key and false_key are both '{self.true_key}'. Change one of them.")
        return self
