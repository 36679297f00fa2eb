"""Cloze: which word goes into this gap?"""

import copy
import random
import re
from collections.abc import Callable, Collection
from typing import Any

import pandas as pd

from stimuli.answers.lexicon import Lexicon
from stimuli.answers.scoring import normalised
from stimuli.folder import StudyFolder
from stimuli.measures import ACCURACY
from stimuli.support.text import alternatives, fold_answer, id_part, usual_width
from stimuli.support.toml import Section
from stimuli.tasks.arbitrary import arbitrary_effect
from stimuli.tasks.base import Item, Task
from stimuli.tasks.cloze.completions import by_zipf, fitting_words
from stimuli.texts import GAP, Gap, gap_in

FINAL_PUNCTUATION = re.compile(r"(?<![\s.,;:!?…。])[\s.,;:!?…。]+$|^[\s.,;:!?…。]+$")
SIMULATED_ANSWERS = "simulated_answers"
# In log-odds, so that simulated cloze probabilities run from low to high.
MEAN_DIFFICULTY, SPREAD = 0.8, {"condition": 1.0, "item_set": 0.5, "item": 2.0}
MEANINGS = {
    "stem": "The text to be completed. A run of underscores is the gap; without one, the gap is at the end.",
    "target": "The completions that count as the expected one, separated by |. Empty if there is none.",
    "response": "The completion as it was typed. Empty for a blank.",
    SIMULATED_ANSWERS: "What simulated participants type when they miss the target. No person saw it.",
}


class ClozeWording(Section):
    cloze_question: str = "Type the word that comes to mind first."
    gap_label: str = "blank"
    answer_label: str = "Your answer"
    blank_warning: str = "Please type your best guess. To leave this one blank, continue again."


class Cloze(Task):
    name = "cloze"
    measure = ACCURACY
    required = columns = ("stem",)
    key = "target"
    response_names = ("completion", "cloze", "cloze_probability")
    typed = True
    computed = "gap"
    main_method = "surprisal"
    item_description = "Each was a text with one gap, to be filled with a word."
    practice_needs_key = False
    wording = ClozeWording

    _seed = 0

    def fitted(self, study: StudyFolder, columns: Callable[[], Collection[str]]) -> Task:
        task = copy.copy(self)
        task._seed = study.seed
        return task

    def rename(self, columns: Collection[str]) -> dict[str, str]:
        return {"key": self.key} if "key" in columns and self.key not in columns else {}

    def complete(self, row: Item, study: StudyFolder) -> dict[str, str]:
        item = super().complete(row, study)
        if len(GAP.findall(item["stem"])) > 1:
            raise ValueError("the stem has more than one gap")
        if not GAP.sub("", item["stem"]).strip():
            raise ValueError("the stem is nothing but a gap")
        if not all(self.accepted(target := row.get(self.key, ""), study.lexicon)):
            raise ValueError(f"the target '{target.strip()}' needs a word, since punctuation is ignored")
        return item | {"item": id_part(GAP.sub("___", item["stem"]))}

    def as_item(self, text: str) -> dict[str, str] | None:
        return {"stem": text} if " " in text or GAP.search(text) else None

    def meaning(self, column: str) -> str:
        return MEANINGS.get(column, "")

    def unlisted_factors(self, items: pd.DataFrame) -> Collection[str]:
        return (SIMULATED_ANSWERS,)

    def on_screen(self, item: Item, lexicon: Lexicon) -> set[str]:
        return {self.normalise(word, lexicon) for word in item["stem"].split()}

    def display(self, item: Item) -> dict[str, Any]:
        return self.gap(item)._asdict() | ({} if GAP.search(item["stem"]) else {"before": item["stem"] + " "})

    def trial_description(self, items: pd.DataFrame) -> str:
        return (
            "On each trial they read a text with one gap, and typed a completion. Letter case and final "
            "punctuation were ignored."
        )

    def normalise(self, answer: str, lexicon: Lexicon) -> str:
        return lexicon.canonical(FINAL_PUNCTUATION.sub("", fold_answer(usual_width(answer))))

    def observe(
        self, responses: pd.DataFrame, lexicon: Lexicon, people: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """A cloze probability is a share of completions, and a blank is not one."""
        observed = super().observe(responses, lexicon, people)
        given = normalised(responses["response"], self, lexicon)
        return observed.assign(value=observed["value"].mask(given == ""))

    def likely_errors(self, item: Item, lexicon: Lexicon) -> list[str]:
        rng = random.Random(f"{self._seed} {item['item']}")
        return by_zipf([*alternatives(item.get(SIMULATED_ANSWERS, "")), *fitting_words(self.gap(item), rng)])

    def difficulty(self, item: Item) -> float:
        return MEAN_DIFFICULTY + arbitrary_effect(item, self._seed, SPREAD)

    def gap(self, item: Item) -> Gap:
        return gap_in(item["stem"])

    def as_text(self, item: Item, study: StudyFolder) -> str:
        stem = "___".join(self.display(item).values())
        return "\n".join(filter(None, [stem, study.wording(ClozeWording).cloze_question]))

    def from_text(self, text: str, study: StudyFolder) -> str:
        return FINAL_PUNCTUATION.sub("", text.strip())
