"""Taking one model through the items under each prompt, and recording what it says."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from models.language.decoder import Decoder, DecodingRequest, Reply
from models.language.prompts import PromptBuilder
from models.language.tokens import Tokens, first_phrase, printable
from models.progress import progress_bar
from stimuli.support.text import alternatives
from stimuli.tasks import Item


@dataclass(frozen=True)
class _Asked:
    item: Item
    cue: str
    question: DecodingRequest


class PromptRunner:
    def __init__(self, builder: PromptBuilder, decoder: Decoder) -> None:
        self.builder, self.decoder, self.task = builder, decoder, builder.task
        self.too_long: Counter[str] = Counter()
        self.untaught: set[str] = set()
        self.examples: list[dict[str, str]] = []
        """For each prompt and each set of instructions and practice, one item's text as the model got it."""
        self._choices = {choice: self._answers([choice]) for choice in self.task.choices}

    def table(self, prompts: Mapping[str, str], items: Sequence[Item], title: str) -> pd.DataFrame:
        rows = {
            (name, item["item"]): {"method": name, "item": item["item"], "response": "", "covered": False}
            for name in prompts
            for item in items
        }
        with progress_bar(title, len(rows), " answers") as bar:
            for name, prompt in prompts.items():
                for group in self._groups(name, prompt, items):
                    for place, reply in self.decoder.replies([asked.question for asked in group]):
                        rows[name, group[place].item["item"]] |= self._record(group[place], reply)
                        bar.update()
        forced = ["forced_choice", "forced_probability"] if self._choices else []
        columns = ["method", "item", "response", "covered", "probability", *forced, "raw"]
        return pd.DataFrame(list(rows.values()), columns=columns)

    def _groups(self, name: str, prompt: str, items: Sequence[Item]) -> Iterator[list[_Asked]]:
        """The items that can be asked, by the instructions and practice that come before them."""
        groups: dict[tuple[str, ...], list[_Asked]] = {}
        tokeniser = self.decoder.tokeniser
        for item in items:
            dialogue = self.builder.dialogue(prompt, item)
            if dialogue is None:
                self.untaught.add(item["item"])
                continue
            shown = tokeniser.shown(dialogue)
            answers = {*self._accepted(item), *(way for ways in self._choices.values() for way in ways)}
            question = DecodingRequest(tokeniser.prompt(shown), sorted(answers))
            if not self.decoder.fits(question):
                self.too_long[name] += 1
                continue
            group = groups.setdefault((self.task.instructions([item]), *dialogue.turns[:-1]), [])
            if not group:
                self.examples.append({"prompt": name, "item": item["item"], "text": shown})
            group.append(_Asked(item, dialogue.cue, question))
        yield from groups.values()

    def _record(self, asked: _Asked, reply: Reply) -> dict[str, Any]:
        def total(answers: list[Tokens]) -> float:
            logs = [reply.log_probabilities[answer] for answer in answers]
            return float(np.logaddexp.reduce([-np.inf, *logs]))

        raw, key = printable(reply.raw), asked.item[self.task.key]
        response = self.task.from_text(first_phrase(raw, asked.cue), self.builder.study)
        record: dict[str, Any] = {"response": response, "covered": True, "raw": raw}
        if key:
            record["probability"] = min(float(np.exp(total(self._accepted(asked.item)))), 1.0)
        choices = {choice: total(answers) for choice, answers in self._choices.items()}
        if choices and np.isfinite(any_choice := np.logaddexp.reduce(list(choices.values()))):
            record["forced_choice"] = max(choices, key=choices.__getitem__)
            if key:
                record["forced_probability"] = float(np.exp(choices[key] - any_choice))
        return record

    def _accepted(self, item: Item) -> list[Tokens]:
        return self._answers(alternatives(item[self.task.key]))

    def _answers(self, answers: Sequence[str]) -> list[Tokens]:
        return self.decoder.tokeniser.answers(self.builder.spellings(answers))
