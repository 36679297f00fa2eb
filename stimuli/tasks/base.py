"""What a task declares, so that lists, the server, models and the analysis can work on it."""

import json
import random
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

import pandas as pd

from stimuli.answers.lexicon import Lexicon
from stimuli.answers.scoring import score
from stimuli.folder import StudyFolder
from stimuli.measures import WORD_POSITION, Measure, Unit, observations
from stimuli.public_norms import PublicNorms
from stimuli.responses import DETAIL
from stimuli.support.cells import numbers
from stimuli.support.text import alternatives, fold_answer, id_part
from stimuli.support.toml import Section
from stimuli.texts import Gap, Text

Item = Mapping[str, str]


@dataclass(frozen=True)
class ListGroup:
    """Items that the same people may see, and how many lists are made of them."""

    items: Sequence[Item]
    lists: int
    divided: bool = True
    """Whether the test items are divided among the lists. Otherwise each list has them all."""


@dataclass(frozen=True)
class SimulatedPerson:
    rng: random.Random
    pace: float
    """How many times as long as the average person they take."""
    careless: bool


class Task:
    """A task must give its `name`, `measure` and `required` columns. All else has a default."""

    name: str
    measure: Measure
    unit: Unit = "item"
    """What one observation is of."""
    groups: tuple[str, ...] = ()
    """The columns by which items are related. Their combinations are also correlated as wholes."""
    group_name = "group"
    """What one such combination is called."""

    required: tuple[str, ...]
    """The columns without which an item cannot be identified."""
    columns: tuple[str, ...] = ()
    """The item's columns after `item` and `kind`, if there are more than the other declarations name."""
    agreeing: tuple[str, ...] = ()
    """Further columns in which two rows of one item must not differ."""
    key = "key"
    """The column of right answers, separated by |. Of a numeric measure, only practice and catch use it."""
    factors: tuple[str, ...] = ()
    """Lists are balanced over these columns, two at most, and their combinations."""
    predictors: tuple[str, ...] = ()
    """The columns that the measure is regressed on by default."""
    stratify_by = ""
    """A column whose values are different tasks, which the statistics keep apart."""
    stratum_titles: Mapping[str, str] = {}
    pooling_warning = ""
    """Stands wherever a figure is over more than one stratum."""

    typed = False
    """Whether people type words that are right or wrong, whose slips the researcher may accept."""
    choices: tuple[str, ...] = ()
    """The answers to choose from, if they are the same for every item."""
    chance = 0.0
    """The accuracy of guessing, where `chance_on` has no options to count."""
    counterbalanced = False
    """Whether each participant gets the `options` in an order of their own, which `detail` records."""
    longest_response = 200
    """In characters."""
    practice_needs_key = True
    """Otherwise a practice item may lack one, and then gets no feedback."""
    detail = ""
    """What the screen records beside the response, as an ethics board should read it. Empty for nothing."""
    critical_words = "all observed words"
    """What `critical` gives, to complete "a trial's mean over"."""
    trimming = ""
    """Which of people's observations `observe` leaves out, in words for a frozen plan."""
    simulated_sd = 1.0
    """Of one simulated answer on a numeric measure. People's own means vary half as much."""

    computed: Literal["", "texts", "word pair", "gap", "words"] = ""
    """Which of `texts`, `word_pair` and `gap` its items give. With "words", each word of its one text."""
    spillover = 0
    """With "words": for how many earlier words a model's value may affect what is observed on one."""
    main_method = ""
    """The method that stands for a model where there is room for one, if the model has it."""
    control_methods: tuple[str, ...] = ()
    """Methods that ignore part of the item on purpose. They are shown beside the models, and not ranked."""
    models_stand_alone = False
    """Its models are an experiment in themselves, which its own chapter reports until somebody answers."""
    label_note = ""
    """How to read an item's label."""
    item_description = ""
    """What an item is, wherever its answers were collected: a sentence for a paper's methods."""

    sections: tuple[str, ...] = ()
    """Its own sections of study.toml. They are published with a data set."""
    analysis_keys: tuple[str, ...] = ()
    """Those of their keys, dotted, that decide only how answers are analysed. A frozen plan restores them."""
    wording: type[Section] = Section
    """Its own keys of [wording]."""
    how_to_generate = ""
    """For a study without test items: how to make `generate` give some."""
    item_files: tuple[str, ...] = ("items.csv",)
    """The files of a study folder that are read as items."""
    listed_as: tuple[str, ...] = ()
    """The meaning of each place where another tool stored a trial as a bare list."""
    further_columns: tuple[str, ...] = ()
    """Those that its items have only once it is `fitted` to them."""
    response_names: tuple[str, ...] = ()
    """What else other people's tables call the response."""
    lends_template = False
    """Whether answers that come without a study take its template's rules and models, as a paper's."""
    tidied_unasked = False
    """Whether `yoked import --out` keeps only its answers although nobody named it. Scripts rely on getting
    every row of other exports, so a task that is added leaves this False."""
    public_norms: tuple[PublicNorms, ...] = ()
    """Real people's means on such items, beside which the demo sets its models too."""

    def fitted(self, study: StudyFolder, columns: Callable[[], Collection[str]]) -> "Task":
        """The task as one study has it, where its measure or its items' shape depends on the study.

        `columns` reads those of the study's items, or of the answers that stand in for them.
        """
        return self

    # Items

    def test_set(self, text: str, path: Path) -> list[tuple[int, Item]] | None:
        """The line and the row of each question, if the text is in a benchmark's format and not a table.

        Rows have `item`, `section` and the key. An item may recur, even with another section or key.
        """
        return None

    def rename(self, columns: Collection[str]) -> dict[str, str]:
        """Our names for the columns of a file that uses another convention."""
        return {}

    def required_in_items(self, columns: Collection[str]) -> tuple[str, ...]:
        """What an items.csv with these columns must have."""
        return self.required

    def complete(self, row: Item, study: StudyFolder) -> dict[str, str]:
        """The row cleaned, with its `item` id. Raises ValueError with the cause if it is not an item."""
        cells = {name: " ".join(row[name].split()) for name in self.required}
        if empty := [name for name, text in cells.items() if not text]:
            raise ValueError(f"{empty[0]} is empty")
        return {"item": ":".join(map(id_part, cells.values())), **cells}

    def check(self, item: Item, study: StudyFolder) -> None:
        """Raises ValueError if the study could not run this item. Imported ones are not held to that."""

    def generate(self, study: StudyFolder) -> list[dict[str, str]]:
        """The items that the study's settings imply, beside those in items.csv."""
        return []

    def settings(self, study: StudyFolder) -> dict[str, Section]:
        """Its own `sections` as they were validated, each by its dotted name, for a frozen plan."""
        return {}

    def label(self, item: Item) -> str:
        """The item in words, for tables and messages."""
        return " / ".join(item[name] for name in self.required)

    def meaning(self, column: str) -> str:
        """Of one of its items' columns, for a codebook. Empty for a column of the researcher's."""
        return "The right answers, separated by |." if column == self.key else ""

    def related(self, items: pd.DataFrame, lexicon: Lexicon) -> pd.DataFrame:
        """A column for each way in which items are related, which every interval and test allows for.

        An item with an empty cell is related to no other in that way.
        """
        return items[list(self.groups)]

    def unlisted_factors(self, items: pd.DataFrame) -> Collection[str]:
        """Columns that the report's general table of factors leaves out, because it shows them elsewhere."""
        return ()

    # Lists and screens

    def list_groups(self, items: Sequence[Item], study: StudyFolder) -> list[ListGroup]:
        """How the study's lists are divided between participants."""
        return [ListGroup(items, study.design.lists)]

    def as_balanced(self, item: Item) -> Item:
        """The item as lists are dealt, with whatever stands in for `factors` that do not apply to it."""
        return item

    def on_screen(self, item: Item, lexicon: Lexicon) -> set[str]:
        """The normalised answers that this item gives away while it is shown."""
        return set()

    def instructions(self, items: Sequence[Item]) -> str:
        """The name of the page that introduces a list of these items."""
        return "instructions"

    def display(self, item: Item) -> dict[str, Any]:
        """What the browser needs to show the item. Never the key."""
        return {name: item[name] for name in self.required}

    def trial_description(self, items: pd.DataFrame) -> str:
        """What people saw and did on the task's own screen, given these items: for a paper's methods."""
        return ""

    # Responses

    def observe(
        self, responses: pd.DataFrame, lexicon: Lexicon, people: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """People's or a model's responses as `measures.observations`. A value that cannot be had is NaN.

        A binary measure is `scoring.score`, where `people`'s answers stand in for a missing key. A numeric
        one is the response itself, if that is within the limits.
        """
        if self.unit == "word" and WORD_POSITION not in responses:
            words = responses.assign(response=responses[DETAIL].map(self.word_responses)).explode("response")
            responses = words.assign(**{WORD_POSITION: words.groupby(level=0).cumcount() + 1})
        if self.measure.binary:
            values = score(responses, self, lexicon, people)
        else:
            values = numbers(responses["response"])
            values = values.where(values.between(*self.measure.limits))
        return observations(responses, values, self.unit)

    def word_responses(self, detail: str) -> list[Any]:
        """Where the unit is the word: the response to each, from a trial's `detail`. By default a list."""
        return json.loads(detail or "[]")

    def windows(self, item: Item) -> list[range]:
        """Where a model computes "words": the positions of those that are observed as one, at their first."""
        return [range(at, at + 1) for at in range(1, len(self.texts(item)[0].text.split()) + 1)]

    def critical(self, item: Item) -> list[range]:
        """Those `windows` whose mean stands for a trial in the mixed model."""
        return self.windows(item)

    def passes(self, responses: pd.DataFrame, lexicon: Lexicon) -> pd.Series:
        """For each trial, 1 if its response passes the key and 0 if it fails. NaN without a key."""
        return score(responses, self, lexicon)

    def asks(self, responses: pd.DataFrame) -> pd.Series:
        """For each trial, whether it asked for a response, so that a blank one is unanswered."""
        return pd.Series(True, responses.index)

    def normalise(self, answer: str, lexicon: Lexicon) -> str:
        """The form in which answers are compared. A blank answer is the empty string."""
        if not self.measure.binary:
            with suppress(ValueError):
                return f"{float(answer):zg}"
        return lexicon.canonical(fold_answer(answer))

    def keys(self, key: str) -> list[str]:
        """Each right answer in a key's cell."""
        return alternatives(key)

    def solution(self, key: str) -> str:
        """What a practice trial's feedback names as the answer. Empty without a key."""
        return next(iter(self.keys(key)), "")

    def forms(self, answer: str, lexicon: Lexicon) -> list[str]:
        """The responses that people may give for one of a key's answers."""
        return lexicon.forms(answer)

    def accepted(self, key: str, lexicon: Lexicon) -> frozenset[str]:
        return frozenset(self.normalise(answer, lexicon) for answer in self.keys(key))

    def options(self, item: Item) -> Sequence[str]:
        """The answers to choose from, as they are recorded. Empty where the answer is free."""
        return self.choices

    @property
    def option_columns(self) -> tuple[str, ...]:
        """Those that hold an item's own `options`, whose order does not make it another item."""
        return ()

    def chosen(self, answer: str, item: Item) -> str | None:
        """The one of the item's own options that an answer names. None if there is none."""
        return answer

    def chance_on(self, items: Iterable[Item]) -> float:
        """The accuracy of guessing on these items, which may differ in their number of options."""
        if not self.measure.binary:
            return 0.0
        chances = [1 / len(options) if (options := self.options(item)) else self.chance for item in items]
        return fmean(chances or [self.chance])

    # Tables that leave yoked, or come from elsewhere

    word_rows = False
    """Whether those have a row for each word, as `stimuli.words` describes, and not for each trial."""

    def as_rows(self, responses: pd.DataFrame) -> pd.DataFrame:
        """A responses table as it is exported."""
        return responses

    def row_meaning(self, column: str) -> str:
        """Of a column that `as_rows` adds or changes, for a codebook."""
        return ""

    def word_detail(self, values: Sequence[float], cut: bool) -> str:
        """With `word_rows`: a trial's `detail`, from a value or NaN for each word."""
        return json.dumps(list(values))

    def divided(self, text: str, regions: Sequence[str], windows: Sequence[range]) -> dict[str, str]:
        """With `word_rows`: the item's cells that give each word its region, and show it in `windows`."""
        return {}

    # Simulated people

    def unplanted(self, items: Sequence[Item]) -> list[str]:
        """For each effect that the settings plant and none of the items takes up: the key, and the cause."""
        return []

    def likely_errors(self, item: Item, lexicon: Lexicon) -> list[str]:
        """Answers for a simulated person who gets the item wrong. Right ones among them are ignored."""
        return [*self.choices] or ["not sure"]

    def difficulty(self, item: Item) -> float:
        """How much harder than usual simulated people find the item, in log-odds."""
        return 0.0

    def leanings(self, item: Item, person: str) -> dict[str, float]:
        """Where an item has no key: how likely each answer is, for the person of whom `person` is a seed."""
        return {}

    def typical_values(self, item: Item) -> list[float]:
        """Simulated people's mean on a numeric measure, for each unit of the item."""
        low, high = self.measure.limits
        return [(low + high) / 2 if self.measure.bounded else min(max(0, low), high)]

    def as_trial(self, values: Sequence[float]) -> dict[str, Any]:
        """The `response`, and any `detail`, with which the screen would record these values."""
        words = {DETAIL: [round(value, 2) for value in values]} if self.unit == "word" else {}
        return {"response": f"{values[0]:z.2f}", **words}

    def simulated_trial(self, item: Item, person: SimulatedPerson) -> dict[str, Any] | None:
        """The whole trial with its `rt_ms`, where typical values and normal noise would not look real."""
        return None

    # What a model may compute, with no prompt

    def texts(self, item: Item) -> list[Text]:
        """Those whose probability stands for the item: one, or one for each of its `options`."""
        return []

    def word_pair(self, item: Item) -> tuple[str, str] | None:
        """Two words whose similarity stands for the item."""
        return None

    def gap(self, item: Item) -> Gap | None:
        """Where the answer is a word that goes into a text."""
        return None

    # Text, for language models and other tools' questions

    def as_text(self, item: Item, study: StudyFolder) -> str:
        """What `display` shows, for a reader of text alone. Never the key."""
        return "\n".join(map(str, self.display(item).values()))

    def from_question(self, text: str, study: StudyFolder) -> dict[str, str] | None:
        """The `required` columns of the item that another tool's question asks, given as plain text."""
        return None

    def as_item(self, text: str) -> dict[str, str] | None:
        """The columns of the item that a bare text is, in any of the task's shapes.

        Unlike `from_question`, this is no sign that the answers are to this task.
        """
        return None

    def practice_for(self, item: Item, practice: Sequence[Item]) -> Sequence[Item] | None:
        """The practice items that whoever gets this item has seen. None if it needs some that are lacking."""
        return practice

    def written(self, answer: str, study: StudyFolder) -> str:
        """One of a key's answers as participants see it."""
        return answer

    def spellings(self, answer: str, study: StudyFolder) -> list[str]:
        """The ways to give that answer in writing, apart from letter case."""
        return [answer, *study.lexicon.forms(answer)]

    def option_spellings(self, item: Item, study: StudyFolder) -> dict[str, list[str]]:
        """For each of the item's `options`, the ways to choose it in writing, with the usual one first."""
        return {option: self.spellings(option, study) for option in self.options(item)}

    def from_text(self, text: str, study: StudyFolder) -> str:
        """The response to record for an answer given in writing."""
        return text
