"""Prompts: the frame in which a model gets the instructions, the practice items and a test item."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.files import digest, read_text
from stimuli.support.prose import listed, nearest
from stimuli.support.text import PLACEHOLDER, fill
from stimuli.tasks import Item

BUILT_IN = {
    "plain": "{instructions}\n\n{practice}\n\n{item}",
    "question": "{instructions}\n\n{practice}\n\nQuestion: {item}\nAnswer:",
    "terse": "{instructions}\n\nGive only your answer, with no explanation.\n\n{practice}\n\nQ: {item}\nA:",
}
PLACEHOLDERS = ("instructions", "practice", "item")
MAX_PROMPT_BYTES = 2**20


@dataclass(frozen=True)
class Dialogue:
    turns: tuple[str, ...]
    """Questions and their answers in turn, ending with the question that is left to the model."""

    @property
    def text(self) -> str:
        answered = zip(self.turns[:-1:2], self.turns[1::2], strict=True)
        return "\n\n".join([*(f"{question} {answer}" for question, answer in answered), self.turns[-1]])

    @property
    def messages(self) -> list[dict[str, str]]:
        return [
            {"role": "assistant" if at % 2 else "user", "content": turn} for at, turn in enumerate(self.turns)
        ]

    @property
    def cue(self) -> str:
        """The last line, which a model may repeat before it answers."""
        return self.turns[-1].rpartition("\n")[2]


def dialogue(prompt: str, instructions: str, practice: Sequence[tuple[str, str]], item: str) -> Dialogue:
    """What follows {practice} is written for each practice item, with its answer, and then for the item."""
    opening, with_practice, form = prompt.rpartition("{practice}")

    def asked(text: str) -> str:
        return fill(form.strip(), {"instructions": instructions, "item": text})

    turns = [turn for text, answer in practice if with_practice for turn in (asked(text), answer)]
    turns.append(asked(item))
    turns[0] = fill(opening.lstrip(), {"instructions": instructions}) + turns[0]
    return Dialogue(tuple(turns))


def read_prompts(study: Study, entries: Sequence[str], texts: Mapping[str, str]) -> dict[str, str]:
    """By name: the built-in prompts and files among `entries`, and then `texts`."""
    place = f"{study.settings_path}, [[models.language]]"
    found = [_entry(study, entry, f"{place} prompts") for entry in entries]
    found += [(name, text, f"{place} prompt_texts.{name}") for name, text in texts.items()]
    prompts: dict[str, str] = {}
    for written_name, text, source in found:
        name = " ".join(written_name.split())
        if not name or name in prompts:
            raise UserError(f"{place}: each prompt needs a name of its own, unlike '{name}'. Rename it.")
        _check(text, source)
        prompts[name] = text.strip()
    if not prompts:
        raise UserError(f"{place} prompts: the list is empty. Name a file, or one of {listed(BUILT_IN)}.")
    return prompts


def _entry(study: Study, entry: str, place: str) -> tuple[str, str, str]:
    if entry in BUILT_IN:
        return entry, BUILT_IN[entry], place
    path = study.folder / Path(entry).expanduser()
    if not path.is_file():
        raise UserError(
            f"{place}: '{entry:.60}' is neither a built-in prompt ({listed(BUILT_IN)}) nor a file. "
            "Give its path from the study folder."
        )
    return path.stem, read_text(path, MAX_PROMPT_BYTES), str(path)


def _check(prompt: str, source: str) -> None:
    names = PLACEHOLDER.findall(prompt)
    for name in names:
        if name not in PLACEHOLDERS:
            raise UserError(
                f"{source}: unknown placeholder {{{name}}}. Did you mean {{{nearest(name, PLACEHOLDERS)}}}?"
            )
    if "item" not in names:
        raise UserError(f"{source}: the prompt has no {{item}}. Add it where the question belongs.")
    if "practice" in names and (names.count("practice") > 1 or "item" in names[: names.index("practice")]):
        raise UserError(f"{source}: {{practice}} may stand only once, and before {{item}}. Move it there.")


class PromptBuilder:
    def __init__(self, study: Study) -> None:
        self.study, self.task = study, study.task
        self.items: list[Item] = study.items.to_dict("records")
        self.practice = [item for item in self.items if item["kind"] == "practice" and item[self.task.key]]
        names = dict.fromkeys(self.task.instructions(items) for items in ([], *zip(self.items, strict=True)))
        self.pages = {name: study.page(name) for name in names}

    def fingerprint(self) -> dict[str, Any]:
        return {
            "pages_sha256": digest(self.pages),
            "wording": self.study.wording(self.task.wording).model_dump(),
            "practice_sha256": digest([[item["item"], *self._solved(item)] for item in self.practice]),
            # Ids ignore letter case, and models do not.
            "texts_sha256": digest(sorted(self.task.as_text(item, self.study) for item in self.items)),
        }

    def dialogue(self, prompt: str, item: Item) -> Dialogue | None:
        """None if the study does not teach what the item asks about."""
        practice = self.task.practice_for(item, self.practice)
        if practice is None:
            return None
        # Answers from elsewhere may have tested what is practice here.
        solved = [self._solved(other) for other in practice if other["item"] != item["item"]]
        page = self.pages[self.task.instructions([item])]
        return dialogue(prompt, page, solved, self.task.as_text(item, self.study))

    def materials(self, item: Item) -> list[Any]:
        """The item's text, and which page and practice items come before it."""
        practice = self.task.practice_for(item, self.practice)
        taught_by = None if practice is None else [other["item"] for other in practice]
        return [self.task.as_text(item, self.study), self.task.instructions([item]), taught_by]

    def spellings(self, answer: str, item: Item) -> list[str]:
        return self.task.option_spellings(item, self.study).get(answer) or self.task.spellings(
            answer, self.study
        )

    def _solved(self, item: Item) -> tuple[str, str]:
        answer = self.task.keys(item[self.task.key])[0]
        written = self.task.option_spellings(item, self.study).get(answer) or [
            self.task.written(answer, self.study)
        ]
        return self.task.as_text(item, self.study), written[0]
