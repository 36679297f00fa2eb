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

SLOPE_DEFAULTS: dict[str, Any] = {
    "model_slope": 4,
    "model_slope_sd": 2,
    "word_sd": 25,
    "word_residual_sd": 110,
}
"""In ms, where a model is tested by its slope."""
