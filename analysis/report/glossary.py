"""What a reader sees in place of the names that files use: short names for models, and words for columns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

# Not within a longer name, a path or a file's name, nor quoted as something to type.
BEFORE, AFTER = r"""(?<![\w/.`'"=-])""", r"(?![\w/=-]|\.\w)"


@dataclass(frozen=True)
class Glossary:
    models: Mapping[str, str] = field(default_factory=dict)
    """From each model's long name, and its label with a method, to the short one."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """From each column that a term of a regression may name, to words."""
    verbatim: frozenset[str] = frozenset()
    """Answers, ids and the like, which stay as they are even if they look like one of those."""

    def cell(self, text: str) -> str:
        """Changed only if the whole of it is a model, a column, or a term such as `domain[time]:age`."""
        if text in self.verbatim:
            return text
        if text in self.models:
            return self.models[text]
        return self._in_words(text) if self.columns and self._term.fullmatch(text) else text

    def label(self, text: str) -> str:
        """A heading, or a label in a figure."""
        whole = self.cell(text)
        return self.prose(text) if whole == text and text not in self.verbatim else whole

    def prose(self, text: str) -> str:
        """With every long name and column in it replaced."""
        return self._names.sub(lambda found: self._renamed[found[0]], text) if self._renamed else text

    def _in_words(self, term: str) -> str:
        return " × ".join(
            self.columns[name] + (f": {level}" if level else "")
            for name, level in re.findall(rf"(?:^|:){self._factor}(?=:|$)", term)
        )

    @cached_property
    def _factor(self) -> str:
        return rf"({_any_of(self.columns)})(?:\[([^\]]+)\])?"

    @cached_property
    def _term(self) -> re.Pattern[str]:
        return re.compile(rf"{self._factor}(?::{self._factor})*")

    @cached_property
    def _renamed(self) -> dict[str, str]:
        """A label such as "mine, default" is left out, since those could be the words of a sentence."""
        models = {long: short for long, short in self.models.items() if not long.startswith(short)}
        names = {**{name: words for name, words in self.columns.items() if name != words}, **models}
        return {name: words for name, words in names.items() if name not in self.verbatim}

    @cached_property
    def _names(self) -> re.Pattern[str]:
        return re.compile(f"{BEFORE}(?:{_any_of(self._renamed)}){AFTER}")


def _any_of(names: Mapping[str, str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


AS_WRITTEN = Glossary()
