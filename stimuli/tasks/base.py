"""What a task must define for lists, the server, models and the analysis to work on it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stimuli.answers.lexicon import Lexicon
from stimuli.folder import StudyFolder
from stimuli.support.text import alternatives, fold_answer
from stimuli.support.toml import Section

Item = Mapping[str, str]


@dataclass(frozen=True)
class ListGroup:
    """Items that the same people may see, and how many lists are made of them."""

    items: Sequence[Item]
    lists: int
    divided: bool = True
    """Whether the test items are divided among the lists. Otherwise each list has them all."""


class Task(ABC):
    name: str
    columns: tuple[str, ...]
    """The item's columns after `item` and `kind`."""
    required: tuple[str, ...]
    """The columns without which an item cannot be identified."""
    key: str
    """The column that holds the right answers."""
    factors: tuple[str, str]
    """Lists are balanced over these two columns and their combinations."""
    cells: tuple[str, ...]
    """The columns whose combinations are correlated as groups."""
    cell_name: str
    """What one such combination is called."""
    listed_as: tuple[str, ...] = ()
    """The meaning of each place where another tool stored a trial as a bare list."""
    predictors: tuple[str, ...]
    """The columns that accuracy is regressed on by default."""
    stratify_by = ""
    """A column whose values are different tasks, which the statistics keep apart."""
    typed = True
    """Whether people type their answers. Otherwise they choose one, and cannot leave a blank."""
    choices: tuple[str, ...] = ()
    """The answers to choose from, if they are not typed."""
    chance = 0.0
    """The accuracy of guessing."""
    sections: tuple[str, ...] = ()
    """Its own sections of study.toml."""
    wording: type[Section] = Section
    """Its own keys of [wording]."""
    how_to_generate = ""
    """For a study without test items: how to make `generate` give some."""
    item_files: tuple[str, ...] = ("items.csv",)
    """The files of a study folder that are read as items."""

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

    @abstractmethod
    def complete(self, row: Item, study: StudyFolder) -> dict[str, str]:
        """The row cleaned, with its `item` id. Raises ValueError with the cause if it is not an item."""

    @abstractmethod
    def generate(self, study: StudyFolder) -> list[dict[str, str]]:
        """The items that the study's settings imply, beside those in items.csv."""

    def list_groups(self, items: Sequence[Item], study: StudyFolder) -> list[ListGroup]:
        """How the study's lists are divided between participants."""
        return [ListGroup(items, study.design.lists)]

    def instructions(self, items: Sequence[Item]) -> str:
        """The name of the page that introduces a list of these items."""
        return "instructions"

    @abstractmethod
    def display(self, item: Item) -> dict[str, Any]:
        """What the browser needs to show the item. Never the key."""

    @abstractmethod
    def as_text(self, item: Item, study: StudyFolder) -> str:
        """What `display` shows, for a reader of text alone. Never the key."""

    def from_question(self, text: str, study: StudyFolder) -> dict[str, str] | None:
        """The `required` columns of the item that another tool's question asks, given as plain text."""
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

    def from_text(self, text: str, study: StudyFolder) -> str:
        """The response to record for an answer given in writing."""
        return text

    @abstractmethod
    def label(self, item: Item) -> str:
        """The item in words, for tables and messages."""

    @abstractmethod
    def likely_errors(self, item: Item, lexicon: Lexicon) -> list[str]:
        """Answers for a simulated person who gets the item wrong. Right ones among them are ignored."""

    def difficulty(self, item: Item) -> float:
        """How much harder than usual simulated people find the item, in log-odds."""
        return 0.0

    def on_screen(self, item: Item, lexicon: Lexicon) -> set[str]:
        """The normalised answers that this item gives away while it is shown."""
        return set()

    def normalise(self, answer: str, lexicon: Lexicon) -> str:
        """The form in which answers are compared. A blank answer is the empty string."""
        return lexicon.canonical(fold_answer(answer))

    def accepted(self, key: str, lexicon: Lexicon) -> frozenset[str]:
        return frozenset(self.normalise(answer, lexicon) for answer in alternatives(key))
