"""words.csv: a paradigm of words with their features and synonyms."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from stimuli.answers.decisions import Decisions, LiveDecisions
from stimuli.support.errors import UserError
from stimuli.support.tables import read_table, require_columns
from stimuli.support.text import alternatives, fold, fold_answer, usual_width

COLUMNS = ("word", "domain", "force", "polarity", "synonyms", "use")
USES = ("test", "scoring")


@dataclass(frozen=True)
class Word:
    text: str
    domain: str
    force: str
    polarity: str
    synonyms: tuple[str, ...]
    tested: bool
    factors: dict[str, str]

    @property
    def cell(self) -> tuple[str, str]:
        """The word's place in its domain: words of one cell are counterparts across domains."""
        return self.force, self.polarity


class Lexicon:
    """All that decides which answers are the same: synonyms, and the researcher's own decisions."""

    def __init__(
        self, words: Iterable[Word] = (), decisions: Decisions | LiveDecisions | None = None
    ) -> None:
        self.decisions = decisions or Decisions()
        self.words = list(words)
        self.tested = [word for word in self.words if word.tested]
        self._by_form = {
            fold_answer(form): word for word in self.words for form in (word.text, *word.synonyms)
        }
        # Width counts only in comparing answers: ids, lists and models' look-ups keep a word as written.
        self._canonical = {_plain(form): _plain(word.text) for form, word in self._by_form.items()}

    def as_typed(self) -> "Lexicon":
        """The same words, with no wrong answer accepted."""
        return Lexicon(self.words)

    def find(self, form: str) -> Word | None:
        return self._by_form.get(fold_answer(form))

    def canonical(self, form: str) -> str:
        """One spelling for a word and all its synonyms."""
        plain = _plain(form)
        return self._canonical.get(plain, plain)

    def forms(self, form: str) -> list[str]:
        """A word and its synonyms, folded."""
        word = self.find(form)
        return [fold_answer(text) for text in ((word.text, *word.synonyms) if word else (form,))]


def _plain(form: str) -> str:
    return fold_answer(usual_width(form))


def read_lexicon(path: Path) -> Lexicon:
    table = read_table(path, COLUMNS)
    require_columns(table, ("word", "domain"), path)
    words = []
    form_lines: dict[str, int] = {}
    cell_lines: dict[tuple[str, ...], int] = {}
    spellings: dict[tuple[str, str], tuple[str, int]] = {}
    for line, row in table.to_dict("index").items():
        place = f"{path}, line {line}"
        word = _word(row, place)
        for column in ("domain", "force", "polarity"):
            # A stray full stop would make a label of its own, and the word would drop out of the crossing.
            label = getattr(word, column)
            bare = unicodedata.normalize("NFKC", label).rstrip(".,; ") or label
            other, first = spellings.setdefault((column, bare), (label, line))
            if other != label:
                raise UserError(
                    f"{place}: the {column} is '{label}', but '{other}' on line {first}. Spell them alike."
                )
        for form in (word.text, *word.synonyms):
            if (first := form_lines.setdefault(fold_answer(form), line)) != line:
                raise UserError(f"{place}: '{form}' is also on line {first}. List each word once.")
        if word.tested and (first := cell_lines.setdefault((word.domain, *word.cell), line)) != line:
            raise UserError(
                f"{place}: '{word.text}' has the same domain, force and polarity as the word on line "
                f"{first}, so an analogy would have two answers. Give it another force or polarity, "
                "make it a synonym, or set its use to scoring."
            )
        words.append(word)
    return Lexicon(words)


def _word(row: dict[str, str], place: str) -> Word:
    for column in ("word", "domain"):
        if not row[column].strip():
            raise UserError(f"{place}: the {column} is empty. Fill it in or delete the row.")
    if "|" in row["word"] or ";" in row["word"]:
        raise UserError(f"{place}: '{row['word']}' lists several words. Move all but one to synonyms.")
    use = fold(row.get("use", "")) or "test"
    if use not in USES:
        raise UserError(f"{place}: use is '{use}'. Write test or scoring.")
    return Word(
        text=" ".join(row["word"].split()),
        domain=fold(row["domain"]),
        force=fold(row.get("force", "")),
        polarity=fold(row.get("polarity", "")),
        synonyms=tuple(alternatives(row.get("synonyms", "").replace(",", "|"))),
        tested=use == "test",
        factors={column: fold(cell) for column, cell in row.items() if column not in COLUMNS},
    )
