"""Choice between two or more options, with or without a key.

A key and a response are an option's text, so that the order of the options never changes their meaning.
"""

import copy
import re
import unicodedata
from collections.abc import Callable, Collection, Sequence

from stimuli.answers.lexicon import Lexicon
from stimuli.folder import StudyFolder
from stimuli.measures import ACCURACY
from stimuli.support.prose import listed
from stimuli.tasks.base import Item, Task
from stimuli.texts import GAP, Text, gap_in

OPTION = re.compile(r"option_[1-9]\d?")
# 2, 2.0, B, option2 or Option B.
PLACE = re.compile(r"(?:option[ _]?)?(?:([1-9]\d?)(?:\.0)?|([a-z]))", re.IGNORECASE | re.ASCII)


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

    def fitted(self, study: StudyFolder, columns: Callable[[], Collection[str]]) -> Task:
        task, names = copy.copy(self), {*self.required, *filter(OPTION.fullmatch, columns())}
        task.columns = ("context", *sorted(names, key=lambda name: (len(name), name)))
        task.chance = 1 / len(names)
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

    def normalise(self, answer: str, lexicon: Lexicon) -> str:
        return _tidy(answer)

    def label(self, item: Item) -> str:
        return f"{item['context']} {' / '.join(self.options(item))}".strip()

    def texts(self, item: Item) -> list[Text]:
        """An option fills the context's gap if it has one, and otherwise follows the context."""
        if not GAP.search(item["context"]):
            return [Text(option, item["context"]) for option in self.options(item)]
        before, after = gap_in(item["context"])
        return [Text(f"{before}{option}{after}") for option in self.options(item)]


def _option_column(place: str) -> str:
    found = PLACE.fullmatch(place)
    return f"option_{found[1] or ord(found[2].lower()) - ord('a') + 1}" if found else ""


def _id_part(text: str) -> str:
    return text.replace("%", "%25").replace(":", "%3A").replace("/", "%2F")
