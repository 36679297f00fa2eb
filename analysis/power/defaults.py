"""What `yoked power` assumes with neither a flag nor a pilot. These are round numbers, not measurements."""

from typing import Any

DEFAULTS: dict[str, Any] = {
    "accuracies": (0.75, 0.6),
    "correlation": 0.3,
    "participant_sd": 0.8,
    "item_sd": 0.6,
    "group_sd": 0.0,
    "slope_sd": 0.3,
    "excluded": 0.1,
}
"""On a numeric measure, standard deviations are these times that of one answer."""
