"""What a participant of the study reads, as text."""

from collections.abc import Sequence
from typing import Any

from models.language.prompts import Dialogue, dialogue
from stimuli.study import Study
from stimuli.support.files import digest
from stimuli.support.text import alternatives
from stimuli.tasks import Item


class Script:
    def __init__(self, study: Study) -> None:
        self.study, self.task = study, study.task
        self.items: list[Item] = study.items.to_dict("records")
        self.practice = [item for item in self.items if item["kind"] == "practice"]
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

    def spellings(self, answers: Sequence[str]) -> list[str]:
        return [text for answer in answers for text in self.task.spellings(answer, self.study)]

    def _solved(self, item: Item) -> tuple[str, str]:
        answer = alternatives(item[self.task.key])[0]
        return self.task.as_text(item, self.study), self.task.written(answer, self.study)
