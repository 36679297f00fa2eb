"""Other people's names for our columns."""

from collections.abc import Iterable

from stimuli.tasks import Task

ALIASES = {
    "participant": ("participant_id", "subject", "subject_id", "worker_id", "workerid", "prolific_pid"),
    "response": ("answer",),
    "rt_ms": ("rt",),
}
KNOWN = (*ALIASES, *(alias for aliases in ALIASES.values() for alias in aliases))


def our_names(columns: Iterable[str], task: Task | None) -> list[str]:
    names = list(columns)
    renamed = task.rename(names) if task else {}
    for ours, aliases in ALIASES.items():
        if ours not in names and (alias := next((alias for alias in aliases if alias in names), None)):
            renamed[alias] = ours
    return [renamed.get(name, name) for name in names]
