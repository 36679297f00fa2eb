"""What all keys of [wording] have in common."""

import re
from typing import Any

from pydantic import ValidationInfo, field_validator

from stimuli.support.prose import listed
from stimuli.support.text import PLACEHOLDER
from stimuli.support.toml import Section

# A name in braces, even a mistyped one: {a*}, { number }, {a-star}. Other braces, as in {1, 2}, are text.
MEANT_AS_PLACEHOLDER = re.compile(r"\{ *\w[\w*'’′ -]*\}")


class Lines(Section):
    """A line may use the placeholders that its default has. Any other would be shown as it is."""

    @field_validator("*")
    @classmethod
    def _known_placeholders(cls, line: Any, info: ValidationInfo) -> Any:
        default = cls.model_fields[str(info.field_name)].default
        known = [match[0] for match in PLACEHOLDER.finditer(str(default))]
        for written in MEANT_AS_PLACEHOLDER.findall(str(line)):
            if written not in known:
                fix = (
                    f"This line can use {listed(known)}."
                    if known
                    else "This line has none, so remove the braces."
                )
                raise ValueError(f"unknown placeholder {written}. {fix}")
        return line
