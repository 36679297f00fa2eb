"""The researcher's Markdown pages."""

from collections.abc import Iterable, Sequence

from markdown_it import MarkdownIt

from stimuli.study import Study
from stimuli.tasks import Item

PAGES = ("consent", "instructions", "debrief")


def page_names(study: Study, lists: Iterable[Sequence[Item]]) -> list[str]:
    return list(dict.fromkeys((*PAGES, *map(study.task.instructions, lists))))


def to_html(markdown: str) -> str:
    """HTML in the text stays text, and links open beside the study so that nobody loses their place."""
    html = MarkdownIt("commonmark", {"html": False}).enable("table").render(markdown)
    return html.replace("<a href=", '<a target="_blank" rel="noopener" href=')
