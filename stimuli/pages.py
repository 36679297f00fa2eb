"""The text of the researcher's Markdown pages, which people and language models both read."""

import re

from stimuli.errors import UserError
from stimuli.files import read_text
from stimuli.study import Study

MAX_PAGE_BYTES = 2**20


def page_text(study: Study, name: str) -> str:
    """The page without its <!-- comments -->."""
    path = study.folder / "pages" / f"{name}.md"
    text = re.sub(r"<!--.*?(-->|$)", "", read_text(path, MAX_PAGE_BYTES), flags=re.DOTALL).strip()
    if not text:
        raise UserError(f"{path}: the page is empty. Write what participants should read.")
    return text
