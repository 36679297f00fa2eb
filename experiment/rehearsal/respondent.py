"""How a simulated person answers. Nothing here depends on any model.

On a binary measure, the log-odds of knowing the answer are the person's ability less the item's difficulty;
otherwise they guess. Ability is spread as in Linzen et al. (2016), whose participants had a mean accuracy of
.68 with an SD of .17. On a numeric one, the task's typical value is moved by the person, the unit and noise.
A task may instead draw the whole trial itself.
"""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from experiment.settings import Question
from stimuli.responses import DETAIL
from stimuli.study import Study
from stimuli.tasks import Item
from stimuli.tasks.base import SimulatedPerson

MEAN_ABILITY, ABILITY_SD, ITEM_SD = 0.95, 0.87, 0.4
EASY_ACCURACY, CARELESS_ACCURACY = 0.97, 0.2
MEDIAN_RT_MS, PACE_SD = 6000, 0.3
FIRST_PLACE = 0.215  # Gives the first 50 people exactly the paper's numbers with each habit.
GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(frozen=True)
class Habits:
    """The share of people with each. The defaults are the paper's: 3 and 1 of 50."""

    careless: float = 0.06
    blanks: float = 0.02
    dropout: float = 0.0


class Respondent:
    def __init__(self, study: Study, number: int, habits: Habits) -> None:
        self.study = study
        self.seed = f"{study.seed} person {number}"
        self.rng = random.Random(self.seed)
        self.ability = self.rng.gauss(MEAN_ABILITY, ABILITY_SD)
        self.pace = self.rng.gauss(0, PACE_SD)
        # Spaced evenly and not drawn, so that even a small rehearsal meets each habit at its stated rate.
        # Each habit has its own stretch of the unit interval, so that dropouts do not hide the others.
        place = (FIRST_PLACE + number * GOLDEN_RATIO) % 1
        self.careless = place < habits.careless
        self.leaves_blanks = 0 <= place - habits.careless < habits.blanks
        self.drops_out = place >= 1 - habits.dropout

    def trial(self, item: Item, shown: Sequence[str] = ()) -> dict[str, Any]:
        """`shown` are the options in their order on the screen, where that is counterbalanced."""
        task = self.study.task
        person = SimulatedPerson(self.rng, math.exp(self.pace - PACE_SD**2 / 2), self.careless)
        if whole := task.simulated_trial(item, person):
            return whole
        own = random.Random(f"{self.study.seed} {item['item']}")
        difficulty = task.difficulty(item) + own.gauss(0, ITEM_SD)
        trial: dict[str, Any] = (
            {"response": self._answer(item, difficulty)} if task.measure.binary else self._values(item, own)
        )
        if shown:
            trial[DETAIL] = {"shown": shown, "chosen": shown.index(trial["response"]) + 1}
        rt_ms = MEDIAN_RT_MS * math.exp(
            self.pace + 0.2 * difficulty - self.careless + self.rng.gauss(0, 0.35)
        )
        return trial | {"rt_ms": round(rt_ms), "keystrokes": len(trial["response"]) if task.typed else None}

    def _answer(self, item: Item, difficulty: float) -> str:
        task, lexicon = self.study.task, self.study.lexicon
        knows, chance = 1 / (1 + math.exp(difficulty - self.ability)), task.chance_on([item])
        accuracy = knows + (1 - knows) * chance if item["kind"] == "test" else EASY_ACCURACY
        if self.careless:
            accuracy = max(CARELESS_ACCURACY, chance)
        keys, accepted = task.keys(item[task.key]), task.accepted(item[task.key], lexicon)
        if self.leaves_blanks and task.typed and self.rng.random() < 0.15:
            return ""
        if keys and self.rng.random() < accuracy:
            return self.rng.choice(task.forms(self.rng.choice(keys), lexicon)[:2])
        if not self.careless and (leanings := task.leanings(item, self.seed)):
            return self.rng.choices(list(leanings), list(leanings.values()))[0]
        errors = task.likely_errors(item, lexicon)
        return self.rng.choice([text for text in errors if task.normalise(text, lexicon) not in accepted])

    def _values(self, item: Item, own: random.Random) -> dict[str, Any]:
        """`own` gives everybody the same draws for the item's units."""
        task, (low, high) = self.study.task, self.study.task.measure.limits
        person = (self.ability - MEAN_ABILITY) / ABILITY_SD / 2
        values = [
            self.rng.uniform(low, high)
            if self.careless and task.measure.bounded
            else typical + task.simulated_sd * (person + own.gauss(0, ITEM_SD) + self.rng.gauss())
            for typical in task.typical_values(item)
        ]
        trial = task.as_trial([min(max(value, low), high) for value in values])
        keys = task.keys(item[task.key]) if item["kind"] != "test" else []
        attends = not self.careless and self.rng.random() < EASY_ACCURACY
        return trial | ({"response": self.rng.choice(keys)} if keys and attends else {})

    def answer(self, question: Question) -> str:
        return self.rng.choice(
            self.study.rules.require.get(question.name) or question.choices or ["simulated"]
        )
