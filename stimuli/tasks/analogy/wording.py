"""An analogy in words: how the screen puts it, and finding it in another tool's question."""

import re
from functools import cache

from stimuli.support.text import PLACEHOLDER
from stimuli.support.toml import Section

Terms = tuple[str, str, str]

# These bound every search, so that time is linear in the text.
MAX_TERM_CHARACTERS, MAX_TERM_WORDS = 80, 6
BLANK = r"(?:_|\?|…|\.\.|--|\[|\(|(?:what|which|blank)\b)"
ARTICLE = r"(?:an?|a/an|a\(n\))\s+"
# What follows the last "is to" of a question, and not of a worked example.
OPEN_END = re.compile(rf"[ \t]*(?:$|\n|[:\])\"”]|[-–—](?:\s|$)|(?P<article>{ARTICLE})?{BLANK})", re.I)
COLONS = re.compile(
    r"(?<!:):(?P<a_star>[^:]{1,80}):\s?:\s*(?P<b>[^:\n?_]{1,80})(?::(?!:)|$|(?=[\n?_]))", re.I
)
BEFORE_THE_TERM = re.compile(
    r"[\n:\[]|[?!;,]\s|(?<!\bSt)(?<!\bMt)(?<!\bMr)(?<!\bMrs)(?<!\bDr)(?<!\.\w)\.\s|\s[-–—]\s"
    r"|\b(?:(?:th(?:e|is)|following) analogy|the following|in the blank)\s",
    re.I,
)
NUMBERING = re.compile(
    r"^(?:\(?\d+\w?\)|\d+\.(?!\d)|(?:q|#|(?:item|question|analogy) )\d+(?:\.\d+)?[.)]?(?=\s)|[-•](?=\s))",
    re.I,
)
EXAMPLE = re.compile(r"\bexample\b|\be\.g\.", re.I)


class AnalogyWording(Section):
    analogy: str = "{a} is to {a_star} as {b} is to"
    answer_label: str = "Your answer"
    blank_warning: str = "Please type your best guess. To leave this one blank, continue again."


def open_analogy(text: str, wording: AnalogyWording) -> Terms | None:
    """The three terms, if the text asks for the fourth of exactly one analogy."""
    text = text.replace("∷", "::").replace("∶", ":")
    worded = (_pattern(template) for template in dict.fromkeys((wording.analogy, AnalogyWording().analogy)))
    for pattern in (*filter(None, worded), COLONS):
        found = {terms: match.start() for match in pattern.finditer(text) if (terms := _terms(match))}
        if len(found) > 1:
            found = _without_examples(found, text)
        if found:
            return next(iter(found)) if len(found) == 1 else None
    return None


def _without_examples(found: dict[Terms, int], text: str) -> dict[Terms, int]:
    ends = sorted(found.values())
    starts = dict(zip(ends, [0, *ends], strict=False))
    return {terms: at for terms, at in found.items() if not EXAMPLE.search(text, starts[at], at)}


@cache
def _pattern(template: str) -> re.Pattern[str] | None:
    """From a wording such as `{a} is to {a_star} as {b} is to`, all but the first term."""
    parts = PLACEHOLDER.split(template)
    joints = [r"\s+".join(map(re.escape, part.strip(" ,_?…").split())) for part in parts[2::2]]
    if parts[1::2] != ["a", "a_star", "b"] or not all(joints):
        return None
    first, middle, last = joints
    term = rf"(?:(?!\s{first}\s).){{1,{MAX_TERM_CHARACTERS}}}?"
    return re.compile(
        rf"\s{first}\s(?P<a_star>{term})\s{middle}\s(?P<b>{term})\s{last}(?![^\W_])", re.I | re.S
    )


def _terms(match: re.Match[str]) -> Terms | None:
    text = match.string
    end = OPEN_END.match(text, match.end())
    if end is None:
        return None
    lead = text[max(match.start() - 2 * MAX_TERM_CHARACTERS, 0) : match.start()].rstrip()
    first = NUMBERING.sub("", BEFORE_THE_TERM.split(lead)[-1].strip())
    terms = [_bare(term) for term in (first, match["a_star"], match["b"])]
    if end["article"]:  # "A cat is to a kitten as a dog is to a ___"
        terms = [re.sub(f"^{ARTICLE}", "", term, flags=re.I) for term in terms]
    if not all(re.search(r"[^\W_]", term) and len(term.split()) <= MAX_TERM_WORDS for term in terms):
        return None
    return terms[0], terms[1], terms[2]


def _bare(term: str) -> str:
    term = " ".join(term.split()).strip(' ,;"“”„«»*')
    return term[1:-1] if re.fullmatch(r"['‘].+['’]", term) else term
