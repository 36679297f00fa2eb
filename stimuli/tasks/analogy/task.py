"""Typed analogies: a is to a* as b is to ___."""

from collections.abc import Collection
from itertools import permutations
from pathlib import Path

import pandas as pd

from stimuli.answers.lexicon import Lexicon, Word
from stimuli.folder import StudyFolder
from stimuli.measures import ACCURACY
from stimuli.support.text import alternatives, fill, fold, id_part
from stimuli.tasks.analogy.questions_words import is_questions_words, read_questions
from stimuli.tasks.analogy.wording import AnalogyWording, open_analogy
from stimuli.tasks.base import Item, Task

TERMS = ("a", "a_star", "b")
# Linzen et al. (2016): modals and modal verbs are hardest, and time is harder as a target.
SOURCE_DIFFICULTY = {
    "modal": 0.4,
    "modal verb": 0.4,
    "person": -0.2,
    "object": -0.2,
    "place": -0.2,
    "time": -0.2,
}
TARGET_DIFFICULTY = {
    "modal": 0.5,
    "modal verb": 0.5,
    "person": -0.4,
    "object": -0.4,
    "place": -0.4,
    "time": 0.1,
}


MEANINGS = {
    "a": "The first term of the analogy 'a is to a_star as b is to ___'.",
    "a_star": "The second term of the analogy.",
    "b": "The third term of the analogy.",
    "b_star": "The right answer, with alternatives separated by |. Empty if the item has no key.",
}
SIDES = {"source": "a and a_star", "target": "b and b_star"}


def analogy_id(a: str, a_star: str, b: str) -> str:
    return f"{id_part(a)}:{id_part(a_star)}::{id_part(b)}"


class Analogy(Task):
    name = "analogy"
    measure = ACCURACY
    columns = (*TERMS, "b_star", "source_domain", "target_domain")
    required = TERMS
    lends_template = tidied_unasked = True
    key = "b_star"
    factors = ("source_domain", "target_domain")
    groups = factors
    group_name = "domain pair"
    predictors = factors
    typed = True
    main_method = "offset"
    control_methods = ("baseline",)
    item_description = "Each was an analogy, a : a* :: b : ?, whose fourth term was missing."
    listed_as = (*TERMS, "response")
    wording = AnalogyWording
    how_to_generate = "give words.csv two domains that share two combinations of force and polarity"
    item_files = (*Task.item_files, "questions-words.txt")

    def test_set(self, text: str, path: Path) -> list[tuple[int, Item]] | None:
        if not is_questions_words(text):
            return None
        return [
            (
                question.line,
                {
                    "item": analogy_id(*question.words[: len(TERMS)]),
                    **dict(zip((*TERMS, self.key), question.words, strict=True)),
                    "section": question.section,
                    # So that lists are balanced, and people's answers analysed, by section.
                    "target_domain": question.section,
                },
            )
            for question in read_questions(text, path)
        ]

    def rename(self, columns: Collection[str]) -> dict[str, str]:
        if {"a", "b", "c"} <= set(columns) and "a_star" not in columns:
            return {"b": "a_star", "c": "b", "d": "b_star"}
        return {}

    def complete(self, row: Item, study: StudyFolder) -> dict[str, str]:
        cleaned = super().complete(row, study)
        terms = {term: cleaned[term] for term in TERMS}
        keys = alternatives(row.get("b_star", ""))
        sides = {"source": terms["a_star"], "target": keys[0] if keys else terms["b"]}
        word_factors = {
            f"{side}_{name}": value
            for side, text in sides.items()
            if (word := study.lexicon.find(text))
            for name, value in word.factors.items()
        }
        return {
            "item": analogy_id(**terms),
            **terms,
            "b_star": "|".join(keys),
            **{name: row.get(name, "").strip() or value for name, value in word_factors.items()},
            **{factor: fold(row.get(factor, "")) for factor in self.factors},
        }

    def generate(self, study: StudyFolder) -> list[dict[str, str]]:
        """For each ordered pair of domains, each ordered pair of cells that both fill."""
        domains: dict[str, dict[tuple[str, str], Word]] = {}
        for word in study.lexicon.tested:
            domains.setdefault(word.domain, {})[word.cell] = word
        return [
            _crossed(source[first], source[second], target[first], target[second])
            for source, target in permutations(domains.values(), 2)
            for first, second in permutations([cell for cell in source if cell in target], 2)
        ]

    def meaning(self, column: str) -> str:
        side, _, feature = column.partition("_")
        return f"The {feature} of {SIDES[side]}." if side in SIDES and feature else MEANINGS.get(column, "")

    def related(self, items: pd.DataFrame, lexicon: Lexicon) -> pd.DataFrame:
        """A relation leads from one cell of the paradigm to another. Outside it, it is the pair a : a*."""

        def relation(a: str, a_star: str) -> str:
            words = [word for word in map(lexicon.find, (a, a_star)) if word and any(word.cell)]
            ends = [" ".join(word.cell).strip() for word in words] if len(words) == 2 else [a, a_star]
            return fold(" → ".join(ends))

        domains = super().related(items, lexicon)
        pairs = items["source_domain"] + " → " + items["target_domain"]
        return domains.assign(
            domain_pair=pairs.where(domains.ne("").all(axis=1), ""),
            relation=list(map(relation, items["a"], items["a_star"])),
            answer_word=["|".join(sorted(self.accepted(key, lexicon))) for key in items[self.key]],
        )

    def unlisted_factors(self, items: pd.DataFrame) -> Collection[str]:
        """A benchmark's sections are also its items' target domains, and are shown once."""
        return ["target_domain"] if items["target_domain"].equals(items.get("section", pd.Series())) else []

    def trial_description(self, items: pd.DataFrame) -> str:
        return "On each trial they read the three terms of one analogy, and typed the fourth."

    def as_text(self, item: Item, study: StudyFolder) -> str:
        return fill(study.wording(AnalogyWording).analogy, self.display(item))

    def from_question(self, text: str, study: StudyFolder) -> dict[str, str] | None:
        terms = open_analogy(text, study.wording(AnalogyWording))
        return dict(zip(TERMS, terms, strict=True)) if terms else None

    def label(self, item: Item) -> str:
        return f"{item['a']} : {item['a_star']} :: {item['b']}"

    def likely_errors(self, item: Item, lexicon: Lexicon) -> list[str]:
        neighbours = [word.text for word in lexicon.words if word.domain == item["target_domain"]]
        return [text for text in neighbours if text != item["b"]] * 2 + [
            item["a_star"],
            item["b"],
            "not sure",
        ]

    def difficulty(self, item: Item) -> float:
        return SOURCE_DIFFICULTY.get(item["source_domain"], 0) + TARGET_DIFFICULTY.get(
            item["target_domain"], 0
        )

    def on_screen(self, item: Item, lexicon: Lexicon) -> set[str]:
        return {self.normalise(item[term], lexicon) for term in TERMS}


def _crossed(a: Word, a_star: Word, b: Word, b_star: Word) -> dict[str, str]:
    return {
        "a": a.text,
        "a_star": a_star.text,
        "b": b.text,
        "b_star": b_star.text,
        "source_domain": a.domain,
        "target_domain": b.domain,
    }
