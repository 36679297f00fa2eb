"""Self-paced reading: a sentence in a moving window, and perhaps a question about it."""

import copy
import hashlib
import math
from collections.abc import Callable, Collection

import pandas as pd

from stimuli.answers.lexicon import Lexicon
from stimuli.folder import StudyFolder
from stimuli.measures import WORD_POSITION, Measure, observations
from stimuli.support.text import id_part
from stimuli.support.toml import Section
from stimuli.tasks.base import Item, Task
from stimuli.tasks.reading.regions import Region, regions_in
from stimuli.tasks.reading.settings import ReadingSettings, ReadingWording
from stimuli.tasks.reading.times import window_times
from stimuli.texts import Text

LONGEST_NAME = 200
"""In characters. Each word's id repeats its text's, so a long text goes by its start."""


class Reading(Task):
    name = "reading"
    measure = Measure("reading time", limits=(0, math.inf))
    unit = "word"
    required = ("sentence",)
    columns = ("sentence", "regions", "question")
    key = "answer"
    detail = (
        "The milliseconds for which each word or region was shown (times), and whether a reload or leaving "
        "the page interrupted the sentence (cut)."
    )

    computed = "words"
    main_method = "surprisal"
    item_description = "Each was a text to be read at the reader's own pace."
    practice_needs_key = False
    sections = ("reading",)
    wording = ReadingWording

    setup = ReadingSettings()
    _seed = 0

    def fitted(self, study: StudyFolder, columns: Callable[[], Collection[str]]) -> Task:
        task = copy.copy(self)
        task._seed = study.seed
        # Nobody chose limits for times that come without a study.
        untrimmed = ReadingSettings(min_ms=0, max_ms=0)
        task.setup = untrimmed if study.borrowed else study.section("reading", ReadingSettings)
        return task

    def settings(self, study: StudyFolder) -> dict[str, Section]:
        return {"reading": study.section("reading", ReadingSettings)}

    def complete(self, row: Item, study: StudyFolder) -> dict[str, str]:
        item = super().complete(row, study)
        self.regions({**row, **item})
        if len(name := item["item"]) > LONGEST_NAME:
            item["item"] = id_part(self.label(item)) + hashlib.sha256(name.encode()).hexdigest()[:12]
        return item

    def label(self, item: Item) -> str:
        sentence = item["sentence"]
        return sentence if len(sentence) <= LONGEST_NAME else sentence[: LONGEST_NAME // 3] + "…"

    def regions(self, item: Item) -> tuple[Region, ...]:
        return regions_in(item["sentence"], item.get("regions", ""))

    def windows(self, item: Item) -> list[range]:
        if (item.get("window") or self.setup.window) == "region":
            return [region.words for region in self.regions(item)]
        return super().windows(item)

    def times(self, trials: pd.DataFrame, lexicon: Lexicon) -> pd.DataFrame:
        """As `window_times` gives them."""
        return window_times(trials, self.passes(trials, lexicon).eq(0), self.windows, self.setup)

    def observe(
        self, responses: pd.DataFrame, lexicon: Lexicon, people: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """Trimming is of people's single times, and not of a model's."""
        if WORD_POSITION in responses:
            return super().observe(responses, lexicon, people)
        times = self.times(responses, lexicon)
        words = responses.filter(["participant", "item"]).join(times[WORD_POSITION], how="right")
        return observations(words, times["value"].where(times["left_out"] == ""), self.unit)

    def texts(self, item: Item) -> list[Text]:
        return [Text(item["sentence"])]
