"""A researcher's own model: a table of its predictions, or one function."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field, TypeAdapter, ValidationError

from models.base import OPTION_PROBABILITIES, Description, Model, Predictions
from models.progress import progress_bar
from stimuli.items import complete_item, item_columns, reserved_columns
from stimuli.measures import WORD_POSITION
from stimuli.study import Study
from stimuli.support.cells import numbers, truths
from stimuli.support.errors import UserError, notes_withheld
from stimuli.support.files import File, file_digest, path_of
from stimuli.support.prose import listed, nearest, plural
from stimuli.support.tables import read_table, require_columns
from stimuli.support.toml import Section
from stimuli.tasks import Task
from stimuli.words import POSITION_NAMES, REGION, TEXT_LABELS, WORD, position_column, stands_at, whole_text

DEFAULT_METHOD = "answer"
RANGES = {"probability": (0, 1), "rank": (1, math.inf), "similarity": (-math.inf, math.inf)}
COLUMNS = ("response", "method", "member", "covered", OPTION_PROBABILITIES, *RANGES)

# R and pandas save row numbers under no name.
UNNAMED = re.compile(r"(column|unnamed:)_\d+")
Function = Callable[[dict[str, str]], Any]
SHARES, ROUNDING = TypeAdapter(dict[str, Annotated[float, Field(ge=0, le=1)]]), 0.02
KEYS = ("response", *RANGES)


class OwnModel(Model):
    kind = "own"
    cached = False  # Nothing tells when a function has changed, and a table is as quick to read again.

    def predictions(self, given: pd.DataFrame, items: pd.DataFrame) -> Predictions:
        """`given` is text with `item` and a model's columns, indexed by each row's place in words."""
        task = self.study.task
        units = ["item", WORD_POSITION] if task.unit == "word" else ["item"]
        table = given.filter([*units, *given.columns.intersection(COLUMNS)])
        table = table.assign(**{name: table.get(name, "") for name in ("response", "method")})
        table["method"] = table["method"].str.strip().replace("", DEFAULT_METHOD)
        for column in table.columns.intersection(list(RANGES)):
            table[column] = _within(table[column], *RANGES[column])
        if OPTION_PROBABILITIES in table:
            cells = table[OPTION_PROBABILITIES].items()
            table[OPTION_PROBABILITIES] = [_distribution(cell, place, self.study) for place, cell in cells]
        if task.unit == "word":
            table[WORD_POSITION] = _positions(given)
            _check_words(given.assign(**{WORD_POSITION: table[WORD_POSITION]}), items, task)
        further, caveats = _further_predictors(given, items, task)
        table = table.assign(**further)
        if "response" not in given and not (further or table.columns.isin(RANGES).any()):
            raise UserError(
                f"{given.index[0]}: no column named response, and none of numbers to use as a predictor. "
                f"The columns are: {listed(given.columns, 20)}. {' '.join(caveats)}".strip()
            )
        responds = table["response"].str.strip().ne("")
        valued = table[table.columns.intersection([*RANGES, *further])].notna().any(axis=1)
        silent = table["method"].isin(set(table["method"][valued]) - set(table["method"][responds]))
        table["covered"] = truths(table["covered"]) if "covered" in table else responds | (silent & valued)
        values_only = table["method"][silent].unique().tolist()
        if "member" in table:
            table["member"] = pd.factorize(table["member"])[0] + 1
        table = table.drop_duplicates()
        if (
            repeated := table.duplicated(list(table.columns.intersection([*units, "method", "member"])))
        ).any():
            raise UserError(
                f"{table.index[repeated.argmax()]}: a second, different prediction for this {task.unit}. "
                "Keep one, or tell them apart with a method or member column."
            )
        known = table["item"].isin(items["item"])
        if strange := table["item"][~known].unique().tolist():
            caveats.append(
                f"Its predictions for {plural(len(strange), 'item')} outside this analysis's test items are "
                f"not used: {listed(strange, 3)}."
            )
        facts: dict[str, Any] = {
            "chance": task.chance_on(items.to_dict("records")) or None,
            "caveats": caveats,
        }
        facts |= {"values_only": values_only} if values_only else {}
        asked = pd.MultiIndex.from_product(
            [table["method"].unique(), items["item"]], names=["method", "item"]
        )
        table = asked.to_frame(index=False).merge(table[known], how="left")
        return Predictions(self.name, self.kind, table.assign(covered=table["covered"].eq(True)), facts)


def _distribution(cell: str, place: Hashable, study: Study) -> str:
    """Keyed by answers as they are scored, so that two spellings of one add up."""
    if not cell.strip():
        return ""
    try:
        given = SHARES.validate_json(cell)
    except ValidationError:
        given = None
    if given is None or sum(given.values()) > 1 + ROUNDING:
        raise UserError(
            f"{place}: {OPTION_PROBABILITIES} must give answers their probabilities, with a sum of at most "
            "1, "
            'such as {"yes": 0.7, "no": 0.3}.'
        )
    shares: defaultdict[str, float] = defaultdict(float)
    for answer, share in given.items():
        shares[study.task.normalise(answer, study.lexicon)] += share
    return json.dumps(shares, ensure_ascii=False)


def _absent(cells: pd.Series) -> pd.Series:
    return cells.str.strip().str.casefold().isin(("", "na", "nan"))


def _within(cells: pd.Series, low: float, high: float) -> pd.Series:
    values = numbers(cells)
    if not (valid := _absent(cells) | values.between(low, high)).all():
        at = valid.argmin()
        limits = f" from {low} to {high}" if high < math.inf else f" of {low} or more" * (low > -math.inf)
        raise UserError(f"{cells.index[at]}: {cells.name} is '{cells.iloc[at]}', not a number{limits}.")
    return values


def _positions(given: pd.DataFrame) -> pd.Series:
    positions = numbers(given[WORD_POSITION])
    if not (valid := positions.ge(1) & positions.mod(1).eq(0)).all():
        at = valid.argmin()
        raise UserError(
            f"{given.index[at]}: {WORD_POSITION} is '{given[WORD_POSITION].iloc[at]}', not a number of 1 or "
            "more. Count each text's words from 1."
        )
    return positions


def _check_words(given: pd.DataFrame, items: pd.DataFrame, task: Task) -> None:
    """A table by token, or with punctuation apart, would give values to the wrong words."""
    texts = {item["item"]: item[task.required[0]].split() for item in items.to_dict("records")}
    shown = given.get(WORD, pd.Series("", given.index))
    for place, item, position, word in zip(
        given.index, given["item"], given[WORD_POSITION], shown, strict=True
    ):
        if item in texts and not stands_at(word, at := int(position), words := texts[item]):
            found = f"is '{words[at - 1]}', and not '{word[:40]}'" if at <= len(words) else "does not exist"
            raise UserError(
                f"{place}: word {at} of '{' '.join(words)[:60]}' {found}. Give a row for each word, as "
                "spaces separate them, and count from 1."
            )


def _further_predictors(
    given: pd.DataFrame, items: pd.DataFrame, task: Task
) -> tuple[dict[str, pd.Series], list[str]]:
    """The columns of numbers that are not the item's own, and a caveat for any that holds text too."""
    found, caveats = {}, []
    ours = [*COLUMNS, "model", *item_columns(task), *reserved_columns(task)]
    ours += [WORD, REGION, *TEXT_LABELS] * (task.unit == "word")
    for name in given.columns.difference(ours, sort=False):
        with notes_withheld():  # Most such columns are text, and none the worse for it.
            values = numbers(given[name])
            own = numbers(given["item"].map(items.set_index("item")[name])) if name in items else None
        repeats_the_item = (
            own is not None and own.notna().any() and np.allclose(values[own.notna()], own.dropna())
        )
        if values.isna().all() or repeats_the_item or UNNAMED.fullmatch(name):
            continue
        if len(text := given[name][values.isna() & ~_absent(given[name])]):
            caveats.append(
                f"Its column {name} is not a predictor, since '{text.iloc[0][:30]}' is not a number."
            )
        else:
            found[name] = numbers(given[name])
    return found, caveats


class FunctionModel(OwnModel):
    scope = "a function gives one value for an item. Give a value for each word in a table."

    def __init__(self, study: Study, name: str, function: Function) -> None:
        super().__init__(study)
        self.name, self.function = name, function

    def supports(self, task: Task) -> bool:
        return task.unit == "item"

    def fingerprint(self) -> dict[str, Any]:
        return {"function": getattr(self.function, "__qualname__", type(self.function).__name__)}

    def describe(self, provenance: Mapping[str, Any]) -> Description:
        return Description(Section(), [], None)

    def answer(self, items: pd.DataFrame) -> Predictions:
        rows = {}
        with progress_bar(self.name, len(items), " items") as bar:
            for item in items.to_dict("records"):
                place = f"The model '{self.name}', on {item['item']}"
                rows[place] = {"item": item["item"], **_cells(self.function(dict(item)), place)}
                bar.update()
        return self.predictions(pd.DataFrame(list(rows.values()), list(rows), dtype=str).fillna(""), items)


def _cells(answer: Any, place: str) -> dict[str, str]:
    cells = {"response": None, **answer} if isinstance(answer, Mapping) else {"response": answer}
    for key, value in cells.items():
        if not pd.api.types.is_scalar(value):
            raise UserError(f"{place}: {key} must be one value, not a {type(value).__name__}.")
        if key not in KEYS and (key in COLUMNS or not (pd.isna(value) or pd.api.types.is_number(value))):
            raise UserError(
                f"{place}: unknown key '{key}'. Did you mean '{nearest(str(key), KEYS)}'? A further "
                "predictor must be a number."
            )
    return {str(key): "" if pd.isna(value) else str(value) for key, value in cells.items()}


class TableSettings(Section):
    file: str = Field(min_length=1)
    name: str = ""

    def build(self, study: Study) -> Sequence[Model]:
        return table_models(study.folder / Path(self.file).expanduser(), study, self.name)


def table_models(path: File, study: Study, name: str = "") -> Sequence[Model]:
    """One for each value of the `model` column, if there is one."""
    task = study.task
    table = read_table(path, ("model", *COLUMNS, *item_columns(task), *POSITION_NAMES))
    table = table.rename(columns=task.rename(table.columns))
    if table.empty:
        raise UserError(f"{path}: it holds no predictions.")
    table.index = [f"{path}, line {line}" for line in table.index]
    if task.unit == "word":
        table = _with_texts(table, task)
    spelled_out = set(task.required) <= set(table.columns)
    needed = [*(task.required if spelled_out or "item" not in table else ())]
    require_columns(table, needed + [WORD_POSITION] * (task.unit == "word"), path)
    table["item"] = _ids(table, study) if spelled_out else table["item"].str.strip()
    names = table["model"].str.strip() if "model" in table else pd.Series("", table.index)
    if name and names.nunique() == 1:
        names[:] = name
    groups = table.groupby(names.replace("", name or path_of(path).stem), sort=False)
    return [TableModel(study, str(model), rows, path) for model, rows in groups]


def _with_texts(table: pd.DataFrame, task: Task) -> pd.DataFrame:
    """A table of words may give a text on its first row alone, or only a label beside all of its words."""
    table = table.rename(columns={position_column(table.columns): WORD_POSITION})
    column, label = task.required[0], next((name for name in TEXT_LABELS if name in table), None)
    if column in table:
        return table.assign(**{column: table[column].replace("", None).ffill().fillna("")})
    has_ids = label == "item" and table[label].str.contains(" ").any()
    if has_ids or not (label and {WORD, WORD_POSITION} <= {*table}):
        return table
    words = table.assign(**{WORD_POSITION: _positions(table).astype(int)})
    by = [label, *table.columns.intersection(["condition"])]
    texts = []
    for _, rows in words.groupby(by, sort=False):
        try:
            texts.append(whole_text(zip(rows[WORD_POSITION], rows[WORD], strict=True)))
        except ValueError as error:
            raise UserError(
                f"{rows.index[0]}: the text of {label} '{rows[label].iloc[0][:40]}' cannot be put together, "
                f"since {error}. Give every word a row, or add a column called {column}."
            ) from error
    return table.assign(**{column: [texts[at] for at in words.groupby(by, sort=False).ngroup()]})


def _ids(table: pd.DataFrame, study: Study) -> list[str]:
    described = table[table.columns.intersection(item_columns(study.task)[2:])]
    rows = list(described.itertuples(index=False, name=None))
    ids: dict[tuple[str, ...], str] = {}
    for place, cells in zip(table.index, rows, strict=True):
        try:
            if cells not in ids:
                row = dict(zip(described.columns, cells, strict=True))
                ids[cells] = complete_item(row, study.task, study)["item"]
        except ValueError as error:
            raise UserError(f"{place}: {error}.") from error
    return [ids[cells] for cells in rows]


class TableModel(OwnModel):
    def __init__(self, study: Study, name: str, rows: pd.DataFrame, path: File) -> None:
        super().__init__(study)
        self.name, self.rows, self.path = name, rows, path

    def supports(self, task: Task) -> bool:
        return True

    def fingerprint(self) -> dict[str, Any]:
        return {"file": self.path.name, "sha256": file_digest(self.path)}

    def describe(self, provenance: Mapping[str, Any]) -> Description:
        return Description(Section(), [], file_digest(self.path))

    def answer(self, items: pd.DataFrame) -> Predictions:
        return self.predictions(self.rows, items)
