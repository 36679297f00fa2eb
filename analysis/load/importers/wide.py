"""Tables with a column for each item, made long."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from analysis.load.importers.base import Fields, Imported
from analysis.load.importers.columns import loose_name
from analysis.load.importers.questions import KnownItems
from stimuli.responses import QUESTION_PREFIX
from stimuli.support.prose import listed, plural
from stimuli.support.text import fold
from stimuli.tasks import Task

# These repeat a question's text without holding its answer.
ABOUT_A_QUESTION = re.compile(
    r"(?:_do(?:_\d+)?|topics|display_order|\[score\]|\[feedback\]|(?:first|last)_click|page_submit|click_count"
    r"|_rt|_rt_ms|_correct|_score|_quantised)$"
)
SEEN_BUT_UNANSWERED = "-99"  # Qualtrics can export this.
KEPT = ("participant", "list", "simulated")
MOST_LISTS = 200
FEW_SKIPPED = 0.1


def item_headers(imported: Imported, columns: pd.Index, known: KnownItems) -> dict[str, Fields]:
    found = {}
    for column in columns.difference(KEPT, sort=False):
        question = imported.questions.get(column, column)
        label = loose_name(column).removeprefix("answer_")
        item = known.by_label(column) or known.by_label(label) or known.by_label(question)
        if not (item or any(ABOUT_A_QUESTION.search(loose_name(text)) for text in (column, question))):
            item = known.by_question(question)
        if item:
            found[column] = item
    return found


def to_long(imported: Imported, table: pd.DataFrame, headers: dict[str, Fields], task: Task) -> pd.DataFrame:
    """A row for each question that a person was shown. The other columns describe the person."""
    cells = table[list(headers)].to_numpy(dtype=object, copy=True)
    answered = np.vectorize(lambda cell: bool(cell.strip()), otypes=[bool])(cells)
    marked = cells == SEEN_BUT_UNANSWERED
    shown = answered.copy() if marked.any() else _shown(answered)
    cells[marked] = ""
    # Where several columns hold one item, an empty one must not come before the answer.
    items = pd.DataFrame(list(headers.values()), dtype=str).fillna("")
    terms = items[items.columns[items.ne("").all()].union(task.required)].map(fold)
    for same in terms.groupby(list(terms.columns)).indices.values():
        if len(same) > 1:
            shown[:, same] &= answered[:, same] | ~answered[:, same].any(axis=1, keepdims=True)

    reached = shown.any(axis=1)
    imported.skip("no answer to any item", *table["_place"][~reached])
    others = [name for name in table.columns if name not in headers and name not in (*KEPT, "_place")]
    # The longest first, so that a question that was not recognised is seen.
    unread = sorted(others, key=lambda name: -len(imported.questions.get(name) or name))
    imported.remarks.append(
        f"{plural(len(headers), 'column')} read as items. "
        f"Empty cells: {int((shown & (marked | ~answered)).sum()):,} taken as left blank, "
        f"{int((~shown[reached]).sum()):,} as never shown."
        + (f" Not read as items: {listed(unread)}." if others else "")
    )
    people = table.drop(columns=list(headers)).rename(
        columns={name: QUESTION_PREFIX + name for name in others if not name.startswith(QUESTION_PREFIX)}
    )
    rows, columns = np.nonzero(shown)
    parts = [people.loc[:, ~people.columns.duplicated()].iloc[rows], items.iloc[columns]]
    long = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
    return long.assign(response=pd.Series(cells[rows, columns], dtype=str))


def _shown(answered: np.ndarray) -> np.ndarray:
    """An export does not say which questions a person saw, so the others' answers have to.

    A person's list is a set of questions that somebody answered in full and that includes all of theirs.
    It must be as common as their own set or barely larger, or one tester who took every list would turn
    all other lists into blanks. Where several lists fit, only what they share counts as shown.
    """
    width = answered.shape[1]
    packed = np.packbits(answered, axis=1)
    sets = [int.from_bytes(row.tobytes()) for row in packed]
    counts = Counter(sets)
    lists = sorted(counts, key=lambda each: (counts[each], each.bit_count()), reverse=True)[:MOST_LISTS]
    lists.sort(key=int.bit_count, reverse=True)
    seen = {0: 0}
    for own in counts.keys() - {0}:
        largest: list[int] = []
        for other in lists:
            near = (other ^ own).bit_count() <= FEW_SKIPPED * other.bit_count()
            fits = own & other == own and (counts[other] >= counts[own] or near)
            if fits and not any(other & larger == other for larger in largest):
                largest.append(other)
        seen[own] = largest[0] if largest else own
        for other in largest:
            seen[own] &= other
    data = b"".join(seen[own].to_bytes(packed.shape[1]) for own in sets)
    return np.unpackbits(np.frombuffer(data, np.uint8).reshape(packed.shape), axis=1, count=width) > 0


def stacked(table: pd.DataFrame) -> pd.DataFrame | None:
    """Numbered sets of columns (question_1, answer_1, question_2, ...) with a row for each number."""
    sets: dict[str, dict[str, str]] = {}
    for column in table.columns:
        stem = column.rstrip("0123456789")
        if stem != column and stem.strip("_."):
            sets.setdefault(column[len(stem) :], {})[column] = stem.rstrip("_.")
    sets = {number: names for number, names in sets.items() if len(set(names.values())) == len(names) > 1}
    if len(sets) < 2:
        return None
    taken = {name for names in sets.values() for pair in names.items() for name in pair}
    shared = [column for column in table.columns if column not in taken]
    table = table.reset_index(drop=True)
    parts = [table[[*shared, *names]].rename(columns=names) for names in sets.values()]
    return pd.concat(parts).sort_index(kind="stable").fillna("").reset_index(drop=True)
