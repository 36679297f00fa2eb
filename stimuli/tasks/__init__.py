"""The registry of tasks. A new task is a module in this package and one entry here."""

from stimuli.tasks.analogy import Analogy
from stimuli.tasks.base import Item, Task

TASKS: dict[str, Task] = {task.name: task for task in (Analogy(),)}

__all__ = ["TASKS", "Item", "Task"]
