"""Items that are a bare text in a header or a stimulus. Any text could be one, so the task must be known."""

import re
from collections import Counter
from collections.abc import Iterable

import pandas as pd

from analysis.load.importers.base import Fields, Imported
from analysis.load.importers.columns import filled, loose_name
from analysis.load.importers.questions import MAX_QUESTION_CHARACTERS, KnownItems, plain_text
from analysis.load.importers.trials import button_labels
from analysis.load.importers.values import mostly_numbers, scale_points
from analysis.load.importers.wide import ABOUT_A_QUESTION, KEPT
from stimuli.support.prose import listed, plural
from stimuli.tasks import Task
from stimuli.texts import GAP

STIMULI = ("sentence", "stem", "stimulus", "text", "questions", "question", "prompt", "item")
"""Where a table with a row for each trial has what was shown."""
# A grid's rows are headed `Instruction - Text` by Qualtrics, and `Instruction [Text]` by Google Forms.
PART = re.compile(r"\n| - |\s\[(?=[^\[\]]*\]$)|(?<=[?:]) ")
FEWEST_WORDS = 3
ABOUT_THE_PERSON = re.compile(
    r"your_(age|gender|sex|(native_|first_)?language|prolific|worker)|how_old_are_you|native_speaker"
    r"|^duration_\(|^recipient_|^external_data|any_comments|^(i|do_you)_(agree|consent)_to_(take_part|particip)"
)
ON_A_SCALE = "likert|slider"


def read_texts(texts: Iterable[str], task: Task) -> tuple[dict[str, Fields], list[str]]:
    """The item that each text could be, and the instructions that stood beside most of them."""
    plain = {text: plain_text(text) for text in texts if len(text) <= MAX_QUESTION_CHARACTERS}
    parts = {text: set(PART.split(seen)) for text, seen in plain.items()}
    several = [each for each in parts.values() if len(each) > 1]
    uses = Counter(part for each in several for part in each if len(part.split()) >= FEWEST_WORDS)
    shared = sorted(part for part, count in uses.items() if count > max(1, len(several) / 2))
    items = {}
    for text, seen in plain.items():
        own = seen
        for instruction in parts[text].intersection(shared):
            own = own.replace(instruction, "", 1)
        if own != seen:
            own = re.sub(r"^(- )+|( -)+$|^\[(.*)\]$", r"\3", " ".join(own.split()))
        if item := task.as_item(" ".join(own.split())):
            items[text] = item
    return items, shared


def implied_columns(imported: Imported, task: Task) -> set[str]:
    """Those that most of its texts would fill, where the task's items come in several shapes."""
    table = imported.table
    named = table.filter([loose_name(imported.roles.get("question", "")), *STIMULI])
    cells = max((named[name].unique() for name in named), key=len, default=())
    texts = cells if len(cells) else [imported.questions.get(name, name) for name in _asked(imported)]
    shapes = Counter(frozenset(item) for item in read_texts(texts, task)[0].values())
    return set(shapes.most_common(1)[0][0]) if shapes else set()


def _asked(imported: Imported) -> list[str]:
    return [
        name
        for name in imported.table.columns.difference(KEPT, sort=False)
        for texts in [(loose_name(name), loose_name(imported.questions.get(name, name)))]
        if not any(ABOUT_A_QUESTION.search(text) or ABOUT_THE_PERSON.search(text) for text in texts)
    ]


def _items(imported: Imported, texts: Iterable[str], known: KnownItems) -> tuple[dict[str, Fields], bool]:
    """By text, and whether the researcher described them. If any are described, the others are no items."""
    task = known.task
    read, instructions = read_texts(texts, task)
    read = {text: item for text, item in read.items() if set(task.required) <= set(item)}
    if read and instructions:
        imported.remarks.append(f"Taken for an instruction, and no part of the items: {listed(instructions)}")
    if described := {text: item for text, cells in read.items() if (item := known.by_content(cells))}:
        return described, True
    gaps = {text: item for text, item in read.items() if GAP.search(" ".join(item.values()))}
    return (gaps if task.computed == "gap" and gaps else read), False


def text_headers(imported: Imported, known: KnownItems) -> dict[str, Fields]:
    """The columns of a wide table that are headed by an item. Surveys ask other things too."""
    task, table = known.task, imported.table
    texts = {name: imported.questions.get(name, name) for name in _asked(imported)}
    items, described = _items(imported, texts.values(), known)
    found = {name: items[text] for name, text in texts.items() if text in items}
    if described:
        return found
    # Two words are more often a column's name than a sentence, unless they end as one does.
    found = {
        name: item
        for name, item in found.items()
        if len(item) > 1 or len(texts[name].split()) >= FEWEST_WORDS or texts[name][-1] in ".?!_"
    }
    if not task.measure.binary:
        found = {name: found[name] for name in _on_one_scale(table[list(found)])}
    if found:
        imported.remarks.append(
            f"Headers were read as items, from '{_text(next(iter(found.values())))}' to "
            f"'{_text([*found.values()][-1])}'. If some are not, list the items in --items."
        )
    return found


def _text(item: Fields) -> str:
    return " / ".join(item.values())


def _on_one_scale(table: pd.DataFrame) -> list[str]:
    """Not comments, nor ages beside ratings from 1 to 7. If all are words, a later message says so."""
    numeric = [name for name in table.columns if mostly_numbers(table[name])]
    if not numeric:
        return list(table.columns)
    values = table[numeric].apply(scale_points)
    usual = values.max().quantile(0.75, interpolation="lower")
    return [name for name in numeric if not values[name].min() > 2 * usual + 7]


def text_rows(
    imported: Imported, table: pd.DataFrame, column: str | None, known: KnownItems
) -> dict[str, pd.Series]:
    """The column of stimuli, if there is one, with the item of each row that shows one."""
    if "trial_type" in table:
        on_a_scale = table["trial_type"].str.contains(ON_A_SCALE)
        table = table[on_a_scale] if on_a_scale.any() and not known.task.measure.binary else table
    if "choices" in table:  # A screen with one button asks nothing.
        table = table[table["choices"].map(button_labels).map(len) != 1]
    columns = [column] if column else [name for name in STIMULI if name in table]
    if not columns:
        return {}
    column = max(columns, key=lambda name: filled(table[name]).nunique())
    cells = filled(table[column])
    items, described = _items(imported, cells.unique(), known)
    cells = cells[cells.isin(items)]
    if "trial_type" in table and "response" in table and not described:
        pressed = table["trial_type"].str.contains("button") & table["response"].eq("0")
        unanimous = pressed[cells.index].groupby(cells).all()
        if len(screens := unanimous.index[unanimous]):
            imported.remarks.append(
                f"Everybody pressed the first button on {plural(len(screens), 'screen')}: "
                f"{listed((repr(plain_text(text)[:40]) for text in screens), 3)}. If those are instructions, "
                "list the real items in --items."
            )
    return {column: pd.Series([items[text] for text in cells], cells.index, dtype=object)} if items else {}
