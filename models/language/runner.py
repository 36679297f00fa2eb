"""Taking one model through the items under each prompt, and recording what it says."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from models.base import OPTION_PROBABILITIES
from models.language.decoder import Decoder, DecodingRequest, Reply
from models.language.prompts import PromptBuilder
from models.language.tokens import Tokens, first_phrase, printable
from models.progress import progress_bar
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

    def table(self, prompts: Mapping[str, str], items: Sequence[Item], title: str) -> pd.DataFrame:
        binary = self.task.measure.binary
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
        forced = ["forced_choice", "forced_probability" if binary else "weighted_mean", OPTION_PROBABILITIES]
        forced *= any(map(self.task.options, items))
        columns = ["method", "item", "response", "covered", *["probability"] * binary, *forced, "raw"]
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
            answers = {*self._accepted(item), *(way for ways in self._options(item).values() for way in ways)}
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

        task, item, study = self.task, asked.item, self.builder.study
        raw, key = printable(reply.raw), item[task.key] * task.measure.binary
        response = task.from_text(first_phrase(raw, asked.cue), study)
        labels = {own[0]: option for option, own in task.option_spellings(item, study).items() if own}
        response = labels.get(response, response)
        record: dict[str, Any] = {"response": response, "covered": True, "raw": raw}
        if key:
            record["probability"] = min(float(np.exp(total(self._accepted(item)))), 1.0)
        choices = {choice: total(answers) for choice, answers in self._options(item).items()}
        if choices and np.isfinite(any_choice := np.logaddexp.reduce(list(choices.values()))):
            record["forced_choice"] = max(choices, key=choices.__getitem__)
            shares = {choice: float(np.exp(value - any_choice)) for choice, value in choices.items()}
            record[OPTION_PROBABILITIES] = json.dumps(shares, ensure_ascii=False)
            if key:
                record["forced_probability"] = shares[key]
            elif not task.measure.binary:
                record["weighted_mean"] = sum(float(point) * share for point, share in shares.items())
        return record

    def _accepted(self, item: Item) -> list[Tokens]:
        keys = self.task.keys(item[self.task.key]) if self.task.measure.binary else []
        return self.decoder.tokeniser.answers(
            [text for key in keys for text in self.builder.spellings(key, item)]
        )

    def _options(self, item: Item) -> dict[str, list[Tokens]]:
        spellings = self.task.option_spellings(item, self.builder.study)
        return {option: self.decoder.tokeniser.answers(texts) for option, texts in spellings.items()}
