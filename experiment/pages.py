"""The researcher's Markdown pages."""

import re
from collections.abc import Iterable, Sequence

from markdown_it import MarkdownIt

from stimuli.errors import UserError
from stimuli.files import read_text
from stimuli.study import Study
from stimuli.tasks import Item

PAGES = ("consent", "instructions", "debrief")
MAX_PAGE_BYTES = 2**20


def page_names(study: Study, lists: Iterable[Sequence[Item]]) -> list[str]:
    return list(dict.fromkeys((*PAGES, *map(study.task.instructions, lists))))


def page_text(study: Study, name: str) -> str:
    """The page without its <!-- comments -->."""
    path = study.folder / "pages" / f"{name}.md"
    text = re.sub(r"<!--.*?(-->|$)", "", read_text(path, MAX_PAGE_BYTES), flags=re.DOTALL).strip()
    if not text:
        raise UserError(f"{path}: the page is empty. Write what participants should read.")
    return text


def to_html(markdown: str) -> str:
    """HTML in the text stays text, and links open beside the study so that nobody loses their place."""
    html = MarkdownIt("commonmark", {"html": False}).enable("table").render(markdown)
    return html.replace("<a href=", '<a target="_blank" rel="noopener" href=')
