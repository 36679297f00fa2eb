"""From the files given to --responses to one responses table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_string_dtype

from analysis.load.importers import norms, words
from analysis.load.importers.answers import find_answers
from analysis.load.importers.base import Format, Imported
from analysis.load.importers.columns import Options
from analysis.load.importers.exports import Exports, read_exports
from analysis.load.importers.questions import KnownItems
from analysis.load.importers.values import as_responses
from stimuli.items import complete_item, item_columns, reserved_columns
from stimuli.measures import WORD_POSITION
from stimuli.responses import with_types
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.files import File
from stimuli.support.prose import listed, plural
from stimuli.support.text import fold_label

NO_OPTIONS = Options()
SHOWN_ORDER = "shown_order"


class NoAnswers(UserError):
    """The columns are clear, but no row answers an item."""


def read_responses(
    paths: Sequence[Path], study: Study, own_items: bool, options: Options = NO_OPTIONS
) -> tuple[pd.DataFrame, list[str]]:
    """The answers, and notes on what was not used. With `own_items`, the study's items describe them."""
    return to_responses(read_exports(paths, options), study, own_items, options)


def to_responses(
    read: Sequence[Imported], study: Study, own_items: bool, options: Options
) -> tuple[pd.DataFrame, list[str]]:
    if all(export.format == Format.PROLIFIC for export in read):
        raise UserError(
            f"{read[0].path}: a Prolific export says who took part, and holds no answers. Give the file "
            "of answers too, with another --responses."
        )
    exports, known = Exports(read, study, options), KnownItems(study, own_items, options.items)
    for source in exports.sources:
        keep_answers(source, known)
    table, notes = joined_answers(exports, known)
    imports = [*exports.sources, *exports.prolific]
    return table, [*(note for imported in imports for note in imported.notes()), *notes]


def keep_answers(imported: Imported, known: KnownItems) -> None:
    """Leaves only answers in the table, each with its item cleaned and given an id."""
    table, study = imported.table, known.study
    if not table.empty:
        table = find_answers(imported, known)
        nobody = table["participant"].eq("") & (not imported.norms)
        imported.skip("no participant", *table["_place"][nobody].unique())
        table = _with_items(table[~nobody].reset_index(drop=True), imported, study)
    if table.empty:
        needed = ", ".join(
            (*study.task.required, *((WORD_POSITION, "rt_ms") if study.task.word_rows else ["response"]))
        )
        raise NoAnswers(
            " ".join([f"{imported.path}: no answers found. An answer needs {needed}.", *imported.notes()])
        )
    if imported.norms:
        norms.check_repeats(imported, table, study.task)
    else:
        table["response"] = as_responses(imported, table, study)
    imported.table = table


def joined_answers(exports: Exports, known: KnownItems) -> tuple[pd.DataFrame, list[str]]:
    study = known.study
    table, notes = exports.joined()
    table, reordered = _in_one_order(table, known)
    table, respelt = _in_one_spelling(table, study)
    notes += [*reordered, *respelt]
    as_read = table.copy(deep=False)
    for items in known.tables:
        described = items.set_index("item").drop(columns=[*study.task.required, *study.task.option_columns])
        for column in described.columns:
            ours = table["item"].map(described[column]).astype(str).fillna("")
            table[column] = ours.where(ours != "", table.get(column, ""))
    if known.path is not None:
        notes += _unmatched_items(table, known.tables, known.path)
    table, on_words = words.settled(_one_key_each(table, study), as_read, known)
    notes += on_words
    if any(source.norms for source in exports.sources):
        table, pooled = norms.one_row_an_item(table, exports.sources, study.task)
        notes += pooled
    table = with_types(table.drop(columns="_place"))
    first = ["participant", *item_columns(study.task), "response"]
    return table[[*first, *table.columns.drop(first)]], notes


def _in_one_order(table: pd.DataFrame, known: KnownItems) -> tuple[pd.DataFrame, list[str]]:
    """Each item's options as the researcher described them, or else as its first row has them."""
    if not (columns := list(known.task.option_columns)):
        return table, []
    firsts = pd.concat([*reversed(known.tables), table]).drop_duplicates("item").set_index("item")
    ours, theirs = firsts.loc[table["item"], columns].to_numpy(), table[columns].to_numpy()
    if not (moved := (ours != theirs).any(axis=1)).any():
        return table, []
    earlier = table.get(SHOWN_ORDER, pd.Series("", table.index))
    orders = list(map(_shown_order, ours.tolist(), theirs.tolist(), earlier))
    note = (
        f"{plural(table['item'][moved].nunique(), 'item')} came with the options in another order too. Each "
        f"is one item, and {SHOWN_ORDER} keeps each answer's own order."
    )
    return table.assign(**dict(zip(columns, ours.T, strict=True)), **{SHOWN_ORDER: orders}), [note]


def _in_one_spelling(table: pd.DataFrame, study: Study) -> tuple[pd.DataFrame, list[str]]:
    """Further columns that describe the items, but for letter case, width or spaces, get the commonest.

    Where no item has two spellings they stay apart, since conditions may be called Ab and aB.
    """
    standard = (*item_columns(study.task), *reserved_columns(study.task), "participant", "_place")
    changed = {}
    for name in table.columns.difference(standard, sort=False):
        pairs = table[["item", name]].drop_duplicates().dropna()
        if not (is_string_dtype(pairs[name]) and pairs["item"].duplicated().any()):
            continue
        # Most columns vary by trial, which one item shows before all their cells are folded.
        if pairs[name][pairs["item"] == pairs["item"].mode()[0]].map(fold_label).nunique() > 1:
            continue
        plain = {text: fold_label(text) for text in table[name].value_counts().index}
        if pairs[name].map(plain).groupby(pairs["item"]).nunique().max() == 1:
            commonest = {label: text for text, label in reversed(plain.items())}
            changed[name] = table[name].map(plain).map(commonest)
    note = f"Spellings that differ only in letter case, width or spaces are one value in: {listed(changed)}."
    return table.assign(**changed), [note] * bool(changed)


def _shown_order(options: list[str], in_row: list[str], earlier: str) -> str:
    """By their numbers among `options`. A row that was tidied before has an `earlier` order of its own."""
    moved = {str(at): str(options.index(text) + 1) for at, text in enumerate(in_row, 1) if text}
    return " ".join(moved.get(at, at) for at in earlier.split() or moved)


def _with_items(table: pd.DataFrame, imported: Imported, study: Study) -> pd.DataFrame:
    described = list(table.columns.intersection(item_columns(study.task)[1:]))
    variants = table.groupby(described, sort=False).ngroup()
    items, faults = {}, {}
    for variant, row in enumerate(table[described].drop_duplicates().to_dict("records")):
        try:
            items[variant] = complete_item(row, study.task, study)
        except ValueError as error:
            faults[variant] = str(error)
    for fault, rows in table["_place"].groupby(variants.map(faults), sort=False):
        imported.skip(str(fault), *rows)
    table, variants = table[variants.isin(items)], variants[variants.isin(items)]
    cleaned = pd.DataFrame(list(items.values()), list(items), dtype=str).fillna("")
    cleaned = cleaned.loc[variants].set_axis(table.index)
    derived = cleaned.columns.difference(item_columns(study.task))
    cleaned = cleaned.drop(columns=derived.intersection(table.columns))
    return table.assign(**{column: cleaned[column] for column in cleaned})


def _unmatched_items(table: pd.DataFrame, described: list[pd.DataFrame], path: File) -> list[str]:
    """A misspelt term would otherwise lose its key, or its standing as a catch trial, in silence."""
    answered = pd.Index(table["item"].unique())
    notes = []
    if len(unknown := answered.difference(pd.concat(items["item"] for items in described))):
        notes.append(f"{path.name} lacks {plural(len(unknown), 'answered item')}: {listed(unknown, 3)}.")
    if len(unused := pd.Index(described[-1]["item"]).difference(answered)):
        notes.append(f"{path.name}: nobody answered {plural(len(unused), 'item')}: {listed(unused, 3)}.")
    return notes


def _one_key_each(table: pd.DataFrame, study: Study) -> pd.DataFrame:
    """A key or factor given on any row of an item holds for all of its rows."""
    task = study.task
    firsts: dict[str, Any] = {}
    keyed = table[table[task.key] != ""].drop_duplicates(["item", task.key])
    for row in keyed.to_dict("records"):
        first = firsts.setdefault(row["item"], row)
        if task.accepted(first[task.key], study.lexicon) != task.accepted(row[task.key], study.lexicon):
            raise UserError(
                f"{row['_place']}: {task.label(row)} has {task.key} '{row[task.key]}', but "
                f"'{first[task.key]}' in {first['_place']}. Give it one key"
                + ("." if task.option_columns else "; several right answers go in one cell, as x|y.")
            )
    for column in (task.key, *task.factors):
        given = table[table[column] != ""].drop_duplicates("item").set_index("item")[column]
        table[column] = table["item"].map(given).astype(str).fillna("")
    return table
