"""Cloze: which word goes into this gap?"""

import re

import pandas as pd

from stimuli.answers.lexicon import Lexicon
from stimuli.answers.scoring import normalised
from stimuli.folder import StudyFolder
from stimuli.measures import ACCURACY
from stimuli.support.text import fold_answer, id_part, usual_width
from stimuli.tasks.base import Item, Task
from stimuli.texts import GAP, Gap, gap_in

FINAL_PUNCTUATION = re.compile(r"(?<![\s.,;:!?…。])[\s.,;:!?…。]+$|^[\s.,;:!?…。]+$")


class Cloze(Task):
    name = "cloze"
    measure = ACCURACY
    required = columns = ("stem",)
    key = "target"
    response_names = ("completion", "cloze", "cloze_probability")
    typed = True
    computed = "gap"
    main_method = "surprisal"

    def complete(self, row: Item, study: StudyFolder) -> dict[str, str]:
        item = super().complete(row, study)
        if len(GAP.findall(item["stem"])) > 1:
            raise ValueError("the stem has more than one gap")
        return item | {"item": id_part(GAP.sub("___", item["stem"]))}

    def as_item(self, text: str) -> dict[str, str] | None:
        return {"stem": text} if " " in text or GAP.search(text) else None

    def normalise(self, answer: str, lexicon: Lexicon) -> str:
        return lexicon.canonical(FINAL_PUNCTUATION.sub("", fold_answer(usual_width(answer))))

    def observe(
        self, responses: pd.DataFrame, lexicon: Lexicon, people: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """A cloze probability is a share of completions, and a blank is not one."""
        observed = super().observe(responses, lexicon, people)
        given = normalised(responses["response"], self, lexicon)
        return observed.assign(value=observed["value"].mask(given == ""))

    def gap(self, item: Item) -> Gap:
        return gap_in(item["stem"])
