"""Generating, writing and reading a study's stimulus lists."""

import random
import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from stimuli.items import build_items, item_columns
from stimuli.lists.balance import balanced_lists, imbalances
from stimuli.lists.latin_square import in_latin_square, latin_square
from stimuli.lists.order import Orderer
from stimuli.study import Study
from stimuli.support.cells import numbers
from stimuli.support.errors import UserError, note
from stimuli.support.files import atomic_folder, digest, read_text, write_text
from stimuli.support.prose import listed, plural
from stimuli.support.tables import read_table, require_columns, write_table
from stimuli.tasks import Item
from stimuli.tasks.base import ListGroup

INPUTS_FILE = "inputs.sha256"
NOTES_FILE = "notes.txt"
STALE = "the items, the seed or the number of lists changed after lists/ was made."


@dataclass(frozen=True)
class Lists:
    tables: list[pd.DataFrame]
    notes: list[str]
    """Where the design could not be balanced."""


def make_lists(study: Study) -> Lists:
    tables: list[pd.DataFrame] = []
    notes: list[str] = []
    for group in study.task.list_groups(study.items.to_dict("records"), study):
        # Afresh for each group, so that groups of matched items get matched orders.
        rng = random.Random(study.seed)
        contents, uneven = _list_items(group, study, rng)
        notes += uneven
        for number, content in enumerate(contents, len(tables) + 1):
            orderer = Orderer(content, study.task, study.lexicon)
            order = orderer.order(rng)
            notes += [f"In list {number}, {fault}." for fault in orderer.faults(order)]
            rows = [{"list": number, "position": at, **content[index]} for at, index in enumerate(order, 1)]
            tables.append(pd.DataFrame(rows))
    return Lists(tables, list(dict.fromkeys(notes)))


def _list_items(group: ListGroup, study: Study, rng: random.Random) -> tuple[list[list[Item]], list[str]]:
    """Item sets rotate, other test items are dealt out, and every list gets all the rest."""
    in_sets = [item for item in group.items if in_latin_square(item)]
    single = [item for item in group.items if not in_latin_square(item)]
    tests = [item for item in single if group.divided and item["kind"] == "test"]
    shared = [item for item in single if not group.divided or item["kind"] != "test"]
    if len(tests) < group.lists and not any(item["kind"] == "test" for item in (*in_sets, *shared)):
        raise UserError(
            f"{study.settings_path}, [design] lists: {group.lists} lists need at least as many test "
            f"items, and there are {len(tests)}. Lower the number or add items."
        )
    divided = (
        balanced_lists(tests, study.task, group.lists, rng) if tests else [[] for _ in range(group.lists)]
    )
    rotated, notes = latin_square(in_sets, group.lists, rng, study.folder / "items.csv")
    contents = [[*shared, *own, *versions] for own, versions in zip(divided, rotated, strict=True)]
    return contents, [*imbalances(divided, study.task), *notes]


def write_lists(study: Study, force: bool = False) -> Lists:
    lists = make_lists(study)
    if study.answered_marker.exists():
        warning = f"real people have answered these lists.{_how_much_changes(study, lists)}"
        stays = "Stored answers stay as they are, and only newcomers get the new lists."
        if not force:
            raise UserError(f"{study.folder}: {warning} Pass --force to regenerate them. {stays}")
        note(f"{warning} {stays}")
    with atomic_folder(study.folder / "lists") as scratch:
        for number, table in enumerate(lists.tables, 1):
            write_table(table, scratch / f"list_{number}.csv")
        write_text(scratch / INPUTS_FILE, _inputs_digest(study) + "\n")
        if lists.notes:
            write_text(scratch / NOTES_FILE, "\n".join(lists.notes) + "\n")
    for number, path in _list_files(study).items():
        if number > len(lists.tables):
            path.unlink()
    if not lists.notes:
        (study.folder / "lists" / NOTES_FILE).unlink(missing_ok=True)
    return lists


def _how_much_changes(study: Study, new: Lists) -> str:
    """One more item deals them all afresh, which few people expect."""
    try:
        old = read_lists(study)
    except UserError:
        return ""
    before, after = (
        {number: table["item"][table["kind"] == "test"].tolist() for number, table in tables}
        for tables in (old.items(), enumerate(new.tables, 1))
    )
    if before == after:
        return " The new ones have the same test items, in the same order."
    kept = (
        f"list {number} keeps {len({*items} & {*after.get(number, ())})} of its {len(items)}"
        for number, items in before.items()
    )
    was, now = ({item for items in lists.values() for item in items} for lists in (before, after))
    return (
        f" With {plural(len(now - was), 'test item')} added and {len(was - now)} removed, "
        f"{listed(kept, 10)}. Places go by list number, so items may end with unequal numbers of answers."
    )


def read_lists(study: Study) -> dict[int, pd.DataFrame]:
    """The items of each list file, in order."""
    files = _list_files(study)
    if not files:
        raise UserError(f"{study.folder / 'lists'}: no lists yet. Run `yoked lists`.")
    lists = {}
    for number, path in files.items():
        table = read_table(path, ("list", "position", *item_columns(study.task)))
        require_columns(table, ("position", "kind", *study.task.required), path)
        positions = numbers(table["position"])
        if positions.isna().any() or table.empty:
            lines = listed(table.index[positions.isna()]) or "2"
            raise UserError(f"{path}, line {lines}: no position. Run `yoked lists` to make the file again.")
        rows = table.loc[positions.sort_values(kind="stable").index]
        rows = rows.drop(columns=["list", "position"], errors="ignore")
        lists[number] = build_items(
            ((f"{path}, line {at}", row) for at, row in rows.to_dict("index").items()), study.task, study
        )
    return lists


def list_numbers(study: Study) -> list[int]:
    return list(_list_files(study))


def lists_are_stale(study: Study) -> bool:
    """Whether the items, the seed or the number of lists changed after the lists were made."""
    path = study.folder / "lists" / INPUTS_FILE
    return path.is_file() and read_text(path).strip() != _inputs_digest(study)


def _inputs_digest(study: Study) -> str:
    return digest([study.seed, study.design.lists, study.items.to_dict("records")])


def _list_files(study: Study) -> dict[int, Path]:
    paths = (study.folder / "lists").glob("list_*.csv")
    matches = ((re.fullmatch(r"list_(\d+)\.csv", path.name), path) for path in paths)
    return dict(sorted((int(match[1]), path) for match, path in matches if match))
