"""The [verification] section of study.toml."""

from typing import Annotated, Literal

from pydantic import Field

from stimuli.settings import Section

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
