"""From the way a tool names an item, a question's text or a researcher's label, to the item."""

import html
import re
from pathlib import Path

from analysis.load.importers.columns import loosely
from stimuli.items import build_items, complete_item, placed_rows
from stimuli.study import Study
from stimuli.support.errors import UserError

Fields = dict[str, str]

LABELS = ("label", "item_label", "item", "item_id", "item_number", "item_no", "id", "qid", "question", "name")
MAX_QUESTION_CHARACTERS = 20_000
TAG = re.compile(r"<(/?[a-z][a-z0-9]*)(?:[\s/][^<>]*)?>", re.I)
UNSEEN = re.compile(r"<(style|script)\b[^<>]*>[^<]*</\1>", re.I)
# What a reader sees in place of each tag. The others start a new line.
SEEN_AS = {
    **dict.fromkeys(("input", "textarea", "select"), " ___ "),
    **dict.fromkeys(("a", "b", "i", "u", "em", "strong", "span", "font", "mark", "code", "sub", "sup"), ""),
}


def plain_text(markup: str) -> str:
    text = TAG.sub(lambda tag: SEEN_AS.get(tag[1].lower().lstrip("/"), "\n"), UNSEEN.sub("", markup))
    text = html.unescape(text).replace("\u200b", "")
    return "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())


class Catalogue:
    """The items that the researcher has described: in the study folder, and in the file of --items."""

    def __init__(self, study: Study, own_items: bool, path: Path | None) -> None:
        self.study, self.task, self.path = study, study.task, path
        self.tables = [study.items] if own_items else []
        """Where two describe one item, the later holds."""
        self.label_column = "label"
        self._labelled: dict[str, Fields] = {}
        if own_items and "label" in study.items:
            self._label([(str(study.folder), row) for row in study.items.to_dict("records")], "label")
        if path is not None:
            rows = placed_rows(path, self.task)
            if not rows:
                raise UserError(f"{path}: no items below the header. Give --items a row for each item.")
            self.tables.append(build_items(rows, study.task, study))
            if column := next((name for name in LABELS if name in rows[0][1]), None):
                self._label(rows, column)

    def _label(self, rows: list[tuple[str, Fields]], column: str) -> None:
        self.label_column = column
        firsts: dict[str, tuple[str, str]] = {}
        for place, row in rows:
            if label := loosely(row[column]):
                item = complete_item(row, self.study.task, self.study)
                first, first_place = firsts.setdefault(label, (item["item"], place))
                if first != item["item"]:
                    raise UserError(
                        f"{place}: {column} '{row[column]}' is also that of another item, in {first_place}. "
                        "Give each item its own name in a column called label."
                    )
                self._labelled[label] = {name: item[name] for name in ("kind", *self.task.columns)}

    @property
    def has_labels(self) -> bool:
        return bool(self._labelled)

    def by_label(self, label: str) -> Fields | None:
        return self._labelled.get(loosely(label)) if len(label) <= MAX_QUESTION_CHARACTERS else None

    def by_question(self, markup: str) -> Fields | None:
        if len(markup) > MAX_QUESTION_CHARACTERS or not re.search(r"[\s:∷&<]", markup):
            return None
        return self.task.from_question(plain_text(markup), self.study)
