"""Typed analogies: a is to a* as b is to ___."""

from itertools import permutations
from typing import TYPE_CHECKING, Any

from stimuli.lexicon import Lexicon, Word
from stimuli.tasks.base import Item, Task
from stimuli.text import alternatives, fold

if TYPE_CHECKING:
    from stimuli.study import Study

TERMS = ("a", "a_star", "b")


def analogy_id(a: str, a_star: str, b: str) -> str:
    a, a_star, b = (fold(term).replace("%", "%25").replace(":", "%3A") for term in (a, a_star, b))
    return f"{a}:{a_star}::{b}"


class Analogy(Task):
    name = "analogy"
    columns = (*TERMS, "b_star", "source_domain", "target_domain")
    required = TERMS
    key = "b_star"
    factors = ("source_domain", "target_domain")
    predictors = factors

    def complete(self, row: Item, study: "Study") -> dict[str, str]:
        terms = {term: " ".join(row[term].split()) for term in TERMS}
        if empty := [term for term, text in terms.items() if not text]:
            raise ValueError(f"{empty[0]} is empty")
        return {
            "item": analogy_id(**terms),
            **terms,
            "b_star": "|".join(alternatives(row.get("b_star", ""))),
            **{factor: fold(row.get(factor, "")) for factor in self.factors},
        }

    def generate(self, study: "Study") -> list[dict[str, str]]:
        """For each ordered pair of domains, each ordered pair of cells that both fill."""
        domains: dict[str, dict[tuple[str, str], Word]] = {}
        for word in study.lexicon.tested:
            domains.setdefault(word.domain, {})[word.cell] = word
        return [
            _crossed(source[first], source[second], target[first], target[second])
            for source, target in permutations(domains.values(), 2)
            for first, second in permutations([cell for cell in source if cell in target], 2)
        ]

    def display(self, item: Item) -> dict[str, Any]:
        return {term: item[term] for term in TERMS}

    def label(self, item: Item) -> str:
        return f"{item['a']} : {item['a_star']} :: {item['b']}"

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
        **{f"source_{name}": value for name, value in a_star.factors.items()},
        **{f"target_{name}": value for name, value in b_star.factors.items()},
    }
