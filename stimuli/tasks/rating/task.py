"""Rating: a sentence, perhaps after a context, or a pair of words, on a scale."""

import copy
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any, Literal

import pandas as pd

from stimuli.answers.lexicon import Lexicon
from stimuli.folder import StudyFolder
from stimuli.measures import Measure
from stimuli.support.cells import numbers
from stimuli.support.text import fill, fold, fold_answer, id_part
from stimuli.support.toml import Section
from stimuli.tasks.arbitrary import SPREAD, arbitrary_effect
from stimuli.tasks.base import Item, Task
from stimuli.tasks.rating.norms import WORD_PAIR_NORMS
from stimuli.tasks.rating.scale import NUMBER, Scale, plain_digits, ranges, written
from stimuli.tasks.rating.settings import RatingSettings, RatingWording
from stimuli.texts import Text

PAIR = ("word1", "word2")
WRITTEN_PAIR = re.compile(r"([\w'’-]+)(?: [-–—:&] | ?[/,–|] ?| vs\.? )([\w'’-]+)")
SIMULATED_SDS_IN_SCALE = 7
FIRST_NUMBER = re.compile(rf"(?<![\w.]){NUMBER}")
MEANINGS = {
    "context": "What was shown above the sentence, and not itself rated. Empty if there was nothing.",
    "sentence": "The sentence that was rated.",
    "word1": "The first word of the pair that was rated.",
    "word2": "The second word of the pair.",
    "key": "The ratings that pass a catch or practice item: numbers, or ranges such as 6..7, separated by |.",
}


class Rating(Task):
    name = "rating"
    measure = Measure("rating", limits=(1, 7))
    required: tuple[str, ...] = ("sentence",)
    columns: tuple[str, ...] = ("context", "sentence")
    further_columns = PAIR
    response_names = ("rating", "judgement", "judgment", "acceptability", "similarity")

    computed: Literal["texts", "word pair"] = "texts"
    main_method = "log probability"
    item_description = "Each was a sentence to be rated."
    practice_needs_key = False
    sections = ("rating",)
    wording = RatingWording

    _settings = RatingSettings()
    _seed = 0
    scale = _settings.build()

    def fitted(self, study: StudyFolder, columns: Callable[[], Collection[str]]) -> Task:
        task, names = copy.copy(self), set(columns())
        task._seed = study.seed
        if study.borrowed:  # Answers that come without a study may be on any scale.
            task.scale = Scale()
        else:
            task._settings = study.section("rating", RatingSettings)
            task.scale = task._settings.build()
            task.simulated_sd = (task.scale.high - task.scale.low) / SIMULATED_SDS_IN_SCALE
        task.measure = Measure("rating", limits=(task.scale.low, task.scale.high))
        if "sentence" not in names and names.issuperset(PAIR):
            task.required = task.columns = PAIR
            task.computed = "word pair"
            task.public_norms = WORD_PAIR_NORMS
            task.item_description = "Each was a pair of words to be rated."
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
        return item | {self.key: self.scale.checked(row.get(self.key, ""))}

    def label(self, item: Item) -> str:
        if self.computed == "word pair":
            return super().label(item)
        return f"{item.get('context', '')} {item['sentence']}".strip()

    def meaning(self, column: str) -> str:
        if column == "response" and self.scale.points:
            return f"The rating, {self.scale}."
        return MEANINGS.get(column, "")

    def display(self, item: Item) -> dict[str, Any]:
        scale = self.scale
        return {
            **{name: item[name] for name in self.columns},
            "question": self._settings.question,
            "points": [*self.options(item)] or [written(scale.low), written(scale.high)],
            "labels": [*scale.labels],
            "slider_step": scale.step if scale.slider else 0,
        }

    def trial_description(self, items: pd.DataFrame) -> str:
        scale, question = self.scale, self._settings.question
        read = "a pair of words" if self.computed == "word pair" else "a sentence"
        if self.computed == "texts" and (after := items["context"].ne("")).any():
            read += " below its context" if after.all() else ", on some trials below a context,"
        how = "a slider with no starting value," if scale.slider else f"a {len(scale.points)}-point scale"
        sentences = [
            f"On each trial they read {read} and rated it on {how} {scale}." if scale.points else "",
            "Every point had a label." if len(scale.labelled) == len(scale.points) > 2 else "",
            f"They were asked: “{question}”" if question else "",
        ]
        return " ".join(filter(None, sentences))

    def passes(self, responses: pd.DataFrame, lexicon: Lexicon) -> pd.Series:
        keys = responses[self.key].fillna("")
        accepted = {key: ranges(key) for key in set(keys)}
        passed = [
            any(low <= rating <= high for low, high in accepted[key]) if accepted[key] else None
            for key, rating in zip(keys, numbers(responses["response"]), strict=True)
        ]
        return pd.Series(passed, responses.index, float)

    def keys(self, key: str) -> list[str]:
        return list(dict.fromkeys(point for ends in ranges(key) for point in self.scale.within(*ends)))

    def solution(self, key: str) -> str:
        return key

    def options(self, item: Item) -> Sequence[str]:
        return () if self.scale.slider else self.scale.points

    def unplanted(self, items: Sequence[Item]) -> list[str]:
        conditions = {fold(item.get("condition", "")) for item in items}
        return [
            f"[rating] simulated_means: no item has the condition '{name}'"
            for name in self._settings.simulated_means
            if fold(name) not in conditions
        ]

    def difficulty(self, item: Item) -> float:
        """How far below the middle of the scale simulated people put the item, in their own SDs."""
        means = {fold(name): mean for name, mean in self._settings.simulated_means.items()}
        if (mean := means.get(fold(item.get("condition", "")))) is None:
            return arbitrary_effect(item, self._seed)
        (middle,) = super().typical_values(item)
        own = arbitrary_effect(item, self._seed, SPREAD | {"condition": 0})
        return (middle - mean) / self.simulated_sd + own

    def typical_values(self, item: Item) -> list[float]:
        (middle,) = super().typical_values(item)
        return [middle - self.simulated_sd * self.difficulty(item)]

    def as_trial(self, values: Sequence[float]) -> dict[str, Any]:
        return {"response": self.scale.nearest(min(max(values[0], self.scale.low), self.scale.high))}

    def texts(self, item: Item) -> list[Text]:
        return [Text(item["sentence"], item["context"])] if self.computed == "texts" else []

    def word_pair(self, item: Item) -> tuple[str, str] | None:
        return (item["word1"], item["word2"]) if self.computed == "word pair" else None

    def as_text(self, item: Item, study: StudyFolder) -> str:
        scale, wording = self.scale, study.wording(RatingWording)
        shown = [self.label(item)] if self.word_pair(item) else [item["context"], item["sentence"]]
        labels = ", ".join(f"{point} = {label}" for point, label in scale.labelled.items())
        ends = fill(wording.rating_range, {"low": written(scale.low), "high": written(scale.high)})
        cue = f"{wording.rating_label} ({ends}):" if scale.points else f"{wording.rating_label}:"
        return "\n".join(filter(None, [*shown, self._settings.question, labels, cue]))

    def spellings(self, answer: str, study: StudyFolder) -> list[str]:
        label = self.scale.labelled.get(answer, "")
        return [answer, label] if label and self.from_text(label, study) == answer else [answer]

    def from_text(self, text: str, study: StudyFolder) -> str:
        """The point that has this label, or else the first number, as in `5 out of 7`."""
        named = [
            point for point, label in self.scale.labelled.items() if fold_answer(label) == fold_answer(text)
        ]
        if len(named) == 1:
            return named[0]
        number = FIRST_NUMBER.search(plain_digits(text))
        return written(float(number[0].replace(",", "."))) if number else text
