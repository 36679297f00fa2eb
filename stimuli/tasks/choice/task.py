"""Choice between two or more options, with or without a key.

A key and a response are an option's text, so that the order of the options never changes their meaning.
"""

import copy
import json
import random
import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from typing import Any

import pandas as pd

from stimuli.answers.lexicon import Lexicon
from stimuli.folder import StudyFolder
from stimuli.measures import ACCURACY
from stimuli.support.prose import joined, listed
from stimuli.support.text import usual_width
from stimuli.support.toml import Section
from stimuli.tasks.arbitrary import arbitrary_effect
from stimuli.tasks.base import Item, Task
from stimuli.texts import GAP, Text, gap_in

OPTION = re.compile(r"option_[1-9]\d?")
# 2, 2.0, B, option2 or Option B.
PLACE = re.compile(r"(?:option[ _]?)?(?:([1-9]\d?)(?:\.0)?|([a-z]))", re.IGNORECASE | re.ASCII)

NUMBERED = re.compile(r"(?:option\s*)?[(#]?(\d{1,2})[.):]?", re.IGNORECASE)
MAX_OPTIONS_AS_JSON = 10_000
"""A trial records them all in its `detail`, and one of them again as its response."""
MEAN_DIFFICULTY = -0.3
MEANINGS = {
    "context": "What was shown above the options. A run of underscores is a gap that they fill.",
    "key": "The text of the right option. Empty if the item has no key.",
    "response": "The text of the option that was chosen.",
}


class ChoiceWording(Section):
    choice_question: str = "Choose one."
    gap_label: str = "blank"


def _tidy(text: str) -> str:
    """Letter case and punctuation stay, since two options may differ in nothing else."""
    return " ".join(unicodedata.normalize("NFC", text).split())


class Choice(Task):
    name = "choice"
    measure = ACCURACY
    required = ("option_1", "option_2")
    columns: tuple[str, ...] = ("context", *required)
    further_columns = tuple(f"option_{number}" for number in range(3, 10))
    response_names = ("choice", "chosen")
    chance = 0.5
    computed = "texts"
    main_method = "log probability"
    counterbalanced = True
    detail = "The options in their order on the screen (shown), and the place of the one chosen (chosen)."
    longest_response = MAX_OPTIONS_AS_JSON
    item_description = "Each was a set of options, of which one was to be chosen."
    practice_needs_key = False
    wording = ChoiceWording

    _seed = 0

    def fitted(self, study: StudyFolder, columns: Callable[[], Collection[str]]) -> Task:
        task, names = copy.copy(self), {*self.required, *filter(OPTION.fullmatch, columns())}
        task.columns = ("context", *sorted(names, key=lambda name: (len(name), name)))
        task.chance, task._seed = 1 / len(names), study.seed
        return task

    def options(self, item: Item) -> Sequence[str]:
        return [text for name in self.columns[1:] if (text := _tidy(item.get(name, "")))]

    @property
    def option_columns(self) -> tuple[str, ...]:
        return self.columns[1:]

    def rename(self, columns: Collection[str]) -> dict[str, str]:
        ours = {name: _option_column(name) for name in columns if name.startswith("option")}
        return {name: column for name, column in ours.items() if column not in ("", name)}

    def as_item(self, text: str) -> dict[str, str] | None:
        options = re.split(r" (?:/|\||vs\.?) ", text)
        return {f"option_{at}": option for at, option in enumerate(options, 1)} if options[1:] else None

    def complete(self, row: Item, study: StudyFolder) -> dict[str, str]:
        cells, options = {name: _tidy(row.get(name, "")) for name in self.columns}, self.options(row)
        if empty := [name for name in self.required if not cells[name]]:
            raise ValueError(f"{empty[0]} is empty")
        if len(set(options)) < len(options):
            raise ValueError("two options are the same")
        if not study.borrowed and len(json.dumps(options)) > MAX_OPTIONS_AS_JSON:
            raise ValueError(
                "the options are too long to record. Together they may have about "
                f"{MAX_OPTIONS_AS_JSON:,} characters, where one outside ASCII counts as 6. Move what they "
                "share into context"
            )
        if not study.borrowed and len(GAP.findall(cells["context"])) > 1:
            raise ValueError("the context has more than one gap")
        key = self.chosen(row.get(self.key, ""), row)
        if key is None:
            raise ValueError(
                f"the key '{row[self.key]}' is not the number or text of an option: {listed(options)}"
            )
        parts = [*filter(None, [cells["context"]]), "/".join(sorted(map(_id_part, options)))]
        return {"item": ":".join([*map(_id_part, parts[:-1]), parts[-1]]), **cells, self.key: key}

    def chosen(self, answer: str, item: Item) -> str | None:
        """The option that has this text or, failing that, this number. None if there is none."""
        if (text := _tidy(answer)) in ("", *self.options(item)):
            return text
        return _tidy(item.get(_option_column(text), "")) or None

    def keys(self, key: str) -> list[str]:
        return [key] if key else []

    def forms(self, answer: str, lexicon: Lexicon) -> list[str]:
        return [answer]

    def normalise(self, answer: str, lexicon: Lexicon) -> str:
        return _tidy(answer)

    def label(self, item: Item) -> str:
        return f"{item['context']} {' / '.join(self.options(item))}".strip()

    def meaning(self, column: str) -> str:
        if OPTION.fullmatch(column):
            return "One of the options. Their order on the screen is in detail."
        return MEANINGS.get(column, "")

    def unlisted_factors(self, items: pd.DataFrame) -> Collection[str]:
        return (*self.columns, self.key)

    def display(self, item: Item) -> dict[str, Any]:
        """Sorted, since the order of the columns often tells the key."""
        context = gap_in(item["context"]) if GAP.search(item["context"]) else [item["context"]]
        return {"context": [*context], "options": sorted(self.options(item))}

    def trial_description(self, items: pd.DataFrame) -> str:
        counts = sorted({len(self.options(item)) for item in items.to_dict("records")})
        after = items["context"].ne("")
        context = (
            " below a context" if after.all() else ", on some trials below a context" * bool(after.any())
        )
        return (
            f"On each trial they chose one of {joined(map(str, counts), 'or')} options{context}. The order "
            "of the options was counterbalanced over participants and over items."
        )

    def likely_errors(self, item: Item, lexicon: Lexicon) -> list[str]:
        """Some more often than others, so that an item without a key has a favourite."""
        rng = random.Random(f"{self._seed} {item['item']}")
        return [option for option in sorted(self.options(item)) for _ in range(rng.randint(1, 4) ** 2)]

    def difficulty(self, item: Item) -> float:
        return MEAN_DIFFICULTY + arbitrary_effect(item, self._seed)

    def texts(self, item: Item) -> list[Text]:
        """An option fills the context's gap if it has one, and otherwise follows the context."""
        if not GAP.search(item["context"]):
            return [Text(option, item["context"]) for option in self.options(item)]
        before, after = gap_in(item["context"])
        return [Text(f"{before}{option}{after}") for option in self.options(item)]

    def _numbered(self, item: Item) -> dict[str, str]:
        """For a prompt. Shuffled, since the first column often holds the key, and models favour a place."""
        options = sorted(self.options(item))
        random.Random(f"{self._seed} {item['item']} prompt").shuffle(options)
        return {str(number): option for number, option in enumerate(options, 1)}

    def as_text(self, item: Item, study: StudyFolder) -> str:
        options = [f"{number}. {option}" for number, option in self._numbered(item).items()]
        question = study.wording(ChoiceWording).choice_question
        return "\n".join(filter(None, [item["context"], *options, question]))

    def spellings(self, answer: str, study: StudyFolder) -> list[str]:
        return [answer]

    def option_spellings(self, item: Item, study: StudyFolder) -> dict[str, list[str]]:
        """By its number or its text. A number that is another option's text means that one."""
        numbered = self._numbered(item)
        return {
            option: [option] if number in numbered.values() else [number, option]
            for number, option in numbered.items()
        }

    def from_text(self, text: str, study: StudyFolder) -> str:
        """A number stays one, to be looked up in the item."""
        numbered = NUMBERED.fullmatch(usual_width(text).strip())
        return numbered[1] if numbered else _tidy(text)


def _option_column(place: str) -> str:
    found = PLACE.fullmatch(place)
    return f"option_{found[1] or ord(found[2].lower()) - ord('a') + 1}" if found else ""


def _id_part(text: str) -> str:
    return text.replace("%", "%25").replace(":", "%3A").replace("/", "%2F")
