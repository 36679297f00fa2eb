"""Rating: a sentence, perhaps after a context, or a pair of words, on a scale."""

import copy
import math
import re
from collections.abc import Callable, Collection

from pydantic import FiniteFloat

from stimuli.folder import StudyFolder
from stimuli.measures import Measure
from stimuli.support.text import id_part
from stimuli.support.toml import Section
from stimuli.tasks.base import Item, Task
from stimuli.tasks.rating.norms import WORD_PAIR_NORMS
from stimuli.texts import Text

PAIR = ("word1", "word2")
WRITTEN_PAIR = re.compile(r"([\w'’-]+)(?: [-–—:&] | ?[/,–|] ?| vs\.? )([\w'’-]+)")


class RatingSettings(Section):
    scale: tuple[FiniteFloat, FiniteFloat] = (1, 7)


class Rating(Task):
    name = "rating"
    measure = Measure("rating", limits=(1, 7))
    required: tuple[str, ...] = ("sentence",)
    columns: tuple[str, ...] = ("context", "sentence")
    further_columns = PAIR
    response_names = ("rating", "judgement", "judgment", "acceptability", "similarity")
    computed = "texts"
    main_method = "log probability"
    sections = ("rating",)

    def fitted(self, study: StudyFolder, columns: Callable[[], Collection[str]]) -> Task:
        task, names = copy.copy(self), set(columns())
        # Answers that come without a study may be on any scale.
        scale = (-math.inf, math.inf) if study.borrowed else study.section("rating", RatingSettings).scale
        task.measure = Measure("rating", limits=scale)
        if "sentence" not in names and names.issuperset(PAIR):
            task.required = task.columns = PAIR
            task.computed = "word pair"
            task.public_norms = WORD_PAIR_NORMS
        return task

    def settings(self, study: StudyFolder) -> dict[str, Section]:
        return {"rating": study.section("rating", RatingSettings)}

    def rename(self, columns: Collection[str]) -> dict[str, str]:
        spellings = (("word_1", "word_2"), ("word_a", "word_b"), ("w1", "w2"))
        return next((dict(zip(pair, PAIR, strict=True)) for pair in spellings if {*pair} <= {*columns}), {})

    def as_item(self, text: str) -> dict[str, str] | None:
        if pair := WRITTEN_PAIR.fullmatch(text):
            return dict(zip(PAIR, pair.groups(), strict=True))
        return {"sentence": text} if " " in text or "。" in text else None

    def complete(self, row: Item, study: StudyFolder) -> dict[str, str]:
        item = super().complete(row, study)
        if self.computed == "texts" and (context := " ".join(row.get("context", "").split())):
            item |= {"item": f"{id_part(context)}:{item['item']}", "context": context}
        return item

    def texts(self, item: Item) -> list[Text]:
        return [Text(item["sentence"], item["context"])] if self.computed == "texts" else []

    def word_pair(self, item: Item) -> tuple[str, str] | None:
        return (item["word1"], item["word2"]) if self.computed == "word pair" else None
