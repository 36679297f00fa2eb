"""Self-paced reading: a sentence in a moving window, and perhaps a question about it."""

import copy
import hashlib
import math
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from stimuli.answers.lexicon import Lexicon
from stimuli.folder import StudyFolder
from stimuli.measures import WORD_POSITION, Measure, observations
from stimuli.responses import DETAIL
from stimuli.support.prose import joined
from stimuli.support.text import fold, id_part
from stimuli.support.toml import Section
from stimuli.tasks.base import Item, SimulatedPerson, Task
from stimuli.tasks.reading import readers, rows
from stimuli.tasks.reading.questions import CHOICES, NO, YES, checked_key, comparable, entries
from stimuli.tasks.reading.regions import Region, regions_in
from stimuli.tasks.reading.settings import ReadingSettings, ReadingWording
from stimuli.tasks.reading.times import CUT, TIMES, window_times
from stimuli.texts import Text

LONGEST_NAME = 200
"""In characters. Each word's id repeats its text's, so a long text goes by its start."""
MAX_WORDS = 2000
"""The screen records a time in seven digits at most, so this many fit in a trial's `detail`."""
MEANINGS = {
    "sentence": "The text that was read. Its words are what spaces separate.",
    "regions": "The sentence cut at each |, with each region's name before a colon, or a name for each word.",
    "window": "What each press showed: a word or a region.",
    "question": "The comprehension question that followed the sentence. Empty if there was none.",
    CHOICES: "The answers that the question offered, separated by |. Empty for yes and no.",
    "answer": "The right answer to the question.",
    "response": "The answer that was given to the question. Empty if there was no question.",
    readers.SIMULATED_MS: "The ms added to each word's mean time for simulated participants alone.",
}


class Reading(Task):
    name = "reading"
    measure = Measure("reading time", limits=(0, math.inf), symbol="ms")
    unit = "word"
    required = ("sentence",)
    columns = ("sentence", "regions", "question")
    agreeing = ("regions", "window", "question", CHOICES)
    key = "answer"
    detail = (
        "The milliseconds for which each word or region was shown (times), and whether a reload or leaving "
        "the page interrupted the sentence (cut)."
    )

    simulated_sd = 110

    computed = "words"
    main_method = "surprisal"
    item_description = "Each was a text to be read at the reader's own pace."
    practice_needs_key = False
    sections = ("reading",)
    analysis_keys = tuple(
        f"reading.{key}" for key in ("min_ms", "max_ms", "only_correct", "critical", "spillover")
    )
    wording = ReadingWording

    setup = ReadingSettings()
    _seed = 0

    def fitted(self, study: StudyFolder, columns: Callable[[], Collection[str]]) -> Task:
        task = copy.copy(self)
        task._seed = study.seed
        # Nobody chose limits for times that come without a study.
        untrimmed = ReadingSettings(min_ms=0, max_ms=0)
        task.setup = untrimmed if study.borrowed else study.section("reading", ReadingSettings)
        task.trimming, task.spillover = task.setup.trimming(), task.setup.spillover
        names = task.setup.critical
        regions = f"the region{'s' * (len(names) > 1)} {joined(names)}"
        task.critical_words = regions if names else Task.critical_words
        return task

    def settings(self, study: StudyFolder) -> dict[str, Section]:
        return {"reading": study.section("reading", ReadingSettings)}

    def complete(self, row: Item, study: StudyFolder) -> dict[str, str]:
        item = super().complete(row, study)
        self.regions({**row, **item})
        if (window := fold(row.get("window", ""))) not in ("", "word", "region"):
            raise ValueError(f"window is '{window}', but must be word or region, or else empty")
        if window or not study.borrowed:
            # It goes into the lists, so stored times keep their meaning if the setting changes.
            item["window"] = window or self.setup.window
        item["question"] = " ".join(row.get("question", "").split())
        with suppress(ValueError):  # An imported key stays as it is, and `check` refuses the study's own.
            item[self.key] = self._key({**row, **item}, study)
        if len(name := item["item"]) > LONGEST_NAME:
            item["item"] = id_part(self.label(item)) + hashlib.sha256(name.encode()).hexdigest()[:12]
        return item

    def check(self, item: Item, study: StudyFolder) -> None:
        self._key(item, study)
        if item["window"] == "region" and not item["regions"]:
            raise ValueError(
                "the window is a region, and this item has no regions. Write the sentence in regions with | "
                "between them, or put word in a column called window"
            )
        if (words := len(item["sentence"].split())) > MAX_WORDS:
            raise ValueError(
                f"the text has {words:,} words, and a trial can record {MAX_WORDS:,}. Divide it among items"
            )
        names = {fold(region.name) for region in self.regions(item)}
        lacking = [name for name in self.setup.critical if fold(name) not in names]
        if lacking and item["kind"] == "test" and item.get("condition"):
            raise ValueError(
                f"[reading] critical names the region '{lacking[0]}', which this item does not have. Name it "
                "in the item's regions, or correct the setting"
            )
        readers.added_ms(item)

    def _key(self, item: Item, study: StudyFolder) -> str:
        key = item.get(self.key, "").strip()
        return checked_key(item, key, study.wording(ReadingWording), self.longest_response)

    def meaning(self, column: str) -> str:
        return MEANINGS.get(column, "")

    def unlisted_factors(self, items: pd.DataFrame) -> Collection[str]:
        return (*self.columns, self.key, CHOICES, "window", readers.SIMULATED_MS)

    def label(self, item: Item) -> str:
        sentence = item["sentence"]
        return sentence if len(sentence) <= LONGEST_NAME else sentence[: LONGEST_NAME // 3] + "…"

    def regions(self, item: Item) -> tuple[Region, ...]:
        return regions_in(item["sentence"], item.get("regions", ""))

    def windows(self, item: Item) -> list[range]:
        if (item.get("window") or self.setup.window) == "region":
            return [region.words for region in self.regions(item)]
        return super().windows(item)

    def display(self, item: Item) -> dict[str, Any]:
        words = item["sentence"].split()
        return {
            "windows": [[words[at - 1] for at in window] for window in self.windows(item)],
            "question": item["question"],
            CHOICES: entries(item.get(CHOICES, "")),
        }

    def trial_description(self, items: pd.DataFrame) -> str:
        windows = {item.get("window") or self.setup.window for item in items.to_dict("records")}
        unit = " or ".join(sorted(windows, reverse=True))
        asked = items["question"][items["kind"] != "practice"].ne("")
        which = "Every sentence was" if asked.all() else "Some sentences were"
        return (
            f"They read each sentence at their own pace, one {unit} at a time, in a moving window: all other "
            f"words were replaced by lines, and pressing the space bar or the screen hid one {unit} and "
            "showed the next. Its reading time ran from that press to the next, by the browser's event clock."
        ) + f" {which} followed by a comprehension question, with the sentence out of view." * int(
            asked.any()
        )

    def asks(self, responses: pd.DataFrame) -> pd.Series:
        return responses.filter(["question", self.key]).fillna("").ne("").any(axis=1)

    def options(self, item: Item) -> Sequence[str]:
        return entries(item.get(CHOICES, "")) or [YES, NO] * bool(item.get("question"))

    def keys(self, key: str) -> list[str]:
        return entries(key)

    def forms(self, answer: str, lexicon: Lexicon) -> list[str]:
        return [answer]

    def normalise(self, answer: str, lexicon: Lexicon) -> str:
        return comparable(answer)

    def unplanted(self, items: Sequence[Item]) -> list[str]:
        cells = {
            (fold(item.get("condition", "")), fold(region.name))
            for item in items
            for region in self.regions(item)
        }
        return [
            f"[reading] simulated_effects: no item has the condition '{condition}' and the region '{region}'"
            for condition, regions in self.setup.simulated_effects.items()
            for region in regions
            if (fold(condition), fold(region)) not in cells
        ]

    def typical_values(self, item: Item) -> list[float]:
        return readers.mean_times(item, self.regions(item), self.setup.simulated_effects, self._seed)

    def as_trial(self, values: Sequence[float], cut: bool = False) -> dict[str, Any]:
        times = [None if math.isnan(time) else round(time) for time in values]
        return {"response": "", DETAIL: {TIMES: times, CUT: cut}}

    def simulated_trial(self, item: Item, person: SimulatedPerson) -> dict[str, Any]:
        times = readers.drawn_times(self.typical_values(item), self.windows(item), person)
        answer = readers.drawn_answer(self.options(item), self.keys(item[self.key]), person)
        cut = person.rng.random() < readers.CUT_SHARE
        total = sum(time for time in times if not math.isnan(time)) + readers.other_ms(bool(answer), person)
        return self.as_trial(times, cut) | {"response": answer, "rt_ms": round(total), "left_tab": cut}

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

    def critical(self, item: Item) -> list[range]:
        named = set(map(fold, self.setup.critical))
        starts = {at for region in self.regions(item) if fold(region.name) in named for at in region.words}
        return [window for window in self.windows(item) if not named or window[0] in starts]

    def texts(self, item: Item) -> list[Text]:
        return [Text(item["sentence"])]

    word_rows = True

    def as_rows(self, responses: pd.DataFrame) -> pd.DataFrame:
        return rows.word_rows(responses)

    def row_meaning(self, column: str) -> str:
        return rows.MEANINGS.get(column, "")

    def word_detail(self, values: Sequence[float], cut: bool) -> str:
        return rows.detail_text(values, cut)

    def divided(self, text: str, regions: Sequence[str], windows: Sequence[range]) -> dict[str, str]:
        if any(len(window) > 1 for window in windows):
            return {"regions": rows.regions_cell(text, regions, windows), "window": "region"}
        return {"regions": rows.regions_cell(text, regions, ()) if any(regions) else "", "window": "word"}
