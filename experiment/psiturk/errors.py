"""psiTurk's numbered errors, which a task's error.html shows."""

from typing import Any

ERRORS = {
    "status_incorrectly_set": (1000, "This assignment has already been closed."),
    "hit_assign_worker_id_not_set_in_mturk": (1001, "The link lacks a valid hitId or assignmentId."),
    "hit_assign_worker_id_not_set_in_consent": (1002, "The link lacks a valid HIT, assignment or worker id."),
    "hit_assign_worker_id_not_set_in_exp": (1003, "The link lacks a valid HIT, assignment or worker id."),
    "already_started_exp": (
        1008,
        "This assignment is finished, or was started in another browser. Go back to that browser to go on.",
    ),
    "resume_link_spent": (1008, "This link is incomplete or has been used. Ask the researcher for another."),
    "already_did_exp_hit": (1010, "You have already taken part in this study."),
    "tried_to_quit": (1011, "This browser has no such assignment."),
    "improper_inputs": (1013, "The request lacks something that it needs."),
    "browser_type_not_allowed": (1014, "This study does not work on this browser or device."),
    "error_setting_worker_complete": (1017, "This browser has no such assignment."),
    "unknown_error": (9999, "Something went wrong."),
}


class ExperimentError(Exception):
    def __init__(self, value: str, **_: Any) -> None:
        super().__init__(value)
        self.value = value
        self.errornum, self.errordesc = ERRORS.get(value, (ERRORS["unknown_error"][0], value))


class InvalidUsageError(Exception):
    """Raised by custom.py to answer with a JSON message."""

    def __init__(self, message: str, status_code: int | None = None, payload: Any = None) -> None:
        super().__init__(message)
        self.message, self.status_code, self.payload = message, status_code or 400, payload

    def to_dict(self) -> dict[str, Any]:
        return {**dict(self.payload or {}), "message": self.message}
