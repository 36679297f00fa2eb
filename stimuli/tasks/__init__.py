"""The registry of tasks. A new task is a module in this package and one entry here."""

from stimuli.tasks.analogy import Analogy
from stimuli.tasks.base import Group, Item, Task
from stimuli.tasks.verification import Verification

TASKS: dict[str, Task] = {task.name: task for task in (Analogy(), Verification())}

__all__ = ["TASKS", "Group", "Item", "Task"]
