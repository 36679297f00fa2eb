"""The registry of tasks. A new task is a folder in this package and one entry here."""

from stimuli.tasks.analogy.task import Analogy
from stimuli.tasks.base import Item, Task
from stimuli.tasks.choice.task import Choice
from stimuli.tasks.cloze.task import Cloze
from stimuli.tasks.rating.task import Rating
from stimuli.tasks.reading.task import Reading
from stimuli.tasks.verification.task import Verification

TASKS: dict[str, Task] = {
    task.name: task for task in (Analogy(), Verification(), Rating(), Choice(), Cloze(), Reading())
}

__all__ = ["TASKS", "Item", "Task", "task_sections"]


def task_sections() -> list[str]:
    return [section for task in TASKS.values() for section in task.sections]
