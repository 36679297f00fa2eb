"""The part of [wording] that puts an item into words."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from stimuli.settings import Section, validate

if TYPE_CHECKING:
    from stimuli.study import Study

PLACEHOLDER = re.compile(r"\{(\w+)\}")


class ItemWording(Section):
    analogy: str = "{a} is to {a_star} as {b} is to"
    true_label: str = "True"
    false_label: str = "False"
    picture: str = "A picture of: {shapes}."
    blue_circle: str = "blue circle"
    blue_square: str = "blue square"
    yellow_circle: str = "yellow circle"
    yellow_square: str = "yellow square"


def item_wording(study: "Study") -> ItemWording:
    """The section's other keys are the server's to check."""
    values = study.settings.get("wording", {})
    if isinstance(values, Mapping):
        values = {key: value for key, value in values.items() if key in ItemWording.model_fields}
    return validate(ItemWording, values, study.settings_path, "wording")


def fill(template: str, values: Mapping[str, str]) -> str:
    """Fills the {names} in one pass, as the browser does: other braces, and those in values, stay text."""
    return PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), template)
