"""A list's trials as the browser gets them."""

from collections.abc import Iterable, Sequence
from typing import Any

from stimuli.lists.option_order import option_orders
from stimuli.study import Study
from stimuli.tasks import Item


def shown_trials(
    study: Study, items: Sequence[Item], order: Iterable[int], turn: int = 0
) -> list[dict[str, Any]]:
    """`order` indexes `items`. Only practice carries its key, and catch trials look like any other."""
    task = study.task
    options = option_orders(items, task, turn) if task.counterbalanced else {}
    trials = []
    for position, index in enumerate(order, 1):
        item = items[index]
        trial = {"position": position, "item": task.display(item)}
        if options:
            trial["options"] = options[index]
        if item["kind"] == "practice":
            key = item[task.key]
            trial["practice"] = {
                "answer": task.solution(key),
                "accepted": [form for answer in task.keys(key) for form in task.forms(answer, study.lexicon)],
            }
        trials.append(trial)
    return trials
