"""From the way a tool names an item, a question's text or a researcher's label, to the item."""

import html
import re
from collections import Counter
from functools import cached_property
from html.parser import HTMLParser

from analysis.load.importers.base import Fields
from analysis.load.importers.columns import loose_name
from stimuli.items import build_items, complete_item, placed_rows
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.files import File
from stimuli.support.text import fold_answer
from stimuli.texts import GAP

LABELS = ("label", "item_label", "item", "item_id", "item_number", "item_no", "id", "qid", "question", "name")
MAX_QUESTION_CHARACTERS = 20_000
ONE_WORD = re.compile(r"[\w.,/+-]*")  # Most cells are ids or numbers, and no task need look at them.
# What a reader sees in place of each tag. The others start a new line.
SEEN_AS = {
    **dict.fromkeys(("input", "textarea", "select"), " ___ "),
    **dict.fromkeys(("a", "b", "i", "u", "em", "strong", "span", "font", "mark", "code", "sub", "sup"), ""),
    **dict.fromkeys(("script", "style"), ""),
}


class _VisibleText(HTMLParser):
    def __init__(self, markup: str) -> None:
        super().__init__()
        self.parts: list[str] = []
        # Not close(), which takes quadratic time over tags that never end. What is left stays text.
        self.feed(markup)
        self.handle_data(html.unescape(self.rawdata))

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            self.parts.append(data)

    def handle_starttag(self, tag: str, attrs: object = None) -> None:
        self.parts.append(SEEN_AS.get(tag, "\n"))

    handle_endtag = handle_startendtag = handle_starttag

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """As browsers read `<![...>`, on which some versions of the parser raise an error."""
        return self.parse_bogus_comment(i)


def plain_text(markup: str) -> str:
    text = "".join(_VisibleText(markup).parts).replace("\u200b", "")
    return "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())


class KnownItems:
    """The items that the researcher has described: in the study folder, and in the file of --items."""

    def __init__(self, study: Study, own_items: bool, path: File | None) -> None:
        self.study, self.task, self.path = study, study.task, path
        own_items = own_items and study.has_items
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
            if label := loose_name(row[column]):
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
        return self._labelled.get(loose_name(label)) if len(label) <= MAX_QUESTION_CHARACTERS else None

    def by_content(self, cells: Fields) -> Fields | None:
        """The described item that has these `required` columns, unless several do."""
        return self._contents.get(self._content(cells))

    def _content(self, cells: Fields) -> tuple[str, ...]:
        return tuple(GAP.sub("_", fold_answer(cells[name])) for name in self.task.required)

    @cached_property
    def _contents(self) -> dict[tuple[str, ...], Fields]:
        items = {row["item"]: row for table in self.tables for row in table.to_dict("records")}.values()
        uses = Counter(map(self._content, items))
        return {
            content: {name: item[name] for name in ("kind", *self.task.columns)}
            for item in items
            if uses[content := self._content(item)] == 1
        }

    def by_question(self, markup: str) -> Fields | None:
        if len(markup) > MAX_QUESTION_CHARACTERS or ONE_WORD.fullmatch(markup):
            return None
        return self.task.from_question(plain_text(markup), self.study)
