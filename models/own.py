"""A researcher's own model: a table of its predictions, or one function."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import Field

from models.base import Answers, Model
from models.progress import progress_bar
from stimuli.items import complete_item, item_columns
from stimuli.study import Study
from stimuli.support.cells import numbers, truths
from stimuli.support.errors import UserError
from stimuli.support.files import file_digest
from stimuli.support.prose import listed, nearest, plural
from stimuli.support.tables import read_table, require_columns
from stimuli.support.toml import Section

DEFAULT_METHOD = "answer"
RANGES = {"probability": (0, 1), "rank": (1, float("inf")), "similarity": (-float("inf"), float("inf"))}
COLUMNS = ("response", "method", "member", "covered", *RANGES)

Function = Callable[[dict[str, str]], Any]
KEYS = ("response", *RANGES)


def own_answers(given: pd.DataFrame, items: pd.DataFrame, study: Study) -> Answers:
    """`given` is text with `item`, `response` and any of COLUMNS, indexed by each row's place in words."""
    table = given[["item", *given.columns.intersection(COLUMNS)]].copy()
    methods = table["method"].str.strip() if "method" in table else pd.Series("", table.index)
    table["method"] = methods.replace("", DEFAULT_METHOD)
    table["covered"] = (
        truths(table["covered"]) if "covered" in table else table["response"].str.strip().ne("")
    )
    for column in table.columns.intersection(list(RANGES)):
        values = numbers(table[column])
        absent = table[column].str.strip().str.casefold().isin(("", "na", "nan"))
        if not (valid := absent | values.between(*RANGES[column])).all():
            at = valid.argmin()
            limits = {"probability": " from 0 to 1", "rank": " of 1 or more"}.get(column, "")
            raise UserError(
                f"{table.index[at]}: {column} is '{table[column].iloc[at]}', not a number{limits}."
            )
        table[column] = values
    if "member" in table:
        table["member"] = pd.factorize(table["member"])[0] + 1
    table = table.drop_duplicates()
    if (repeated := table.duplicated(list(table.columns.intersection(["item", "method", "member"])))).any():
        raise UserError(
            f"{table.index[repeated.argmax()]}: a second, different prediction for this item. Keep one, "
            "or tell them apart with a method or member column."
        )
    known = table["item"].isin(items["item"])
    caveats = []
    if strange := table["item"][~known].unique().tolist():
        caveats.append(
            f"Its predictions for {plural(len(strange), 'item')} outside this analysis's test items are not "
            f"used: {listed(strange, 3)}."
        )
    asked = pd.MultiIndex.from_product([table["method"].unique(), items["item"]], names=["method", "item"])
    table = asked.to_frame(index=False).merge(table[known], how="left")
    table["covered"] = table["covered"].eq(True)
    return Answers(table, {"chance": study.task.chance or None, "caveats": caveats})


class FunctionModel(Model):
    kind = "own"
    cached = False  # Nothing tells when a function, or what it calls, has changed.

    def __init__(self, study: Study, name: str, function: Function) -> None:
        super().__init__(study)
        self.name, self.function = name, function

    def fingerprint(self) -> dict[str, Any]:
        return {"function": getattr(self.function, "__qualname__", type(self.function).__name__)}

    def answer(self, items: pd.DataFrame) -> Answers:
        rows = {}
        with progress_bar(self.name, len(items), " items") as bar:
            for item in items.to_dict("records"):
                place = f"The model '{self.name}', on {item['item']}"
                rows[place] = {"item": item["item"], **_cells(self.function(dict(item)), place)}
                bar.update()
        return own_answers(
            pd.DataFrame(list(rows.values()), list(rows), dtype=str).fillna(""), items, self.study
        )


def _cells(answer: Any, place: str) -> dict[str, str]:
    cells = {"response": None, **answer} if isinstance(answer, Mapping) else {"response": answer}
    for key, value in cells.items():
        if key not in KEYS:
            raise UserError(f"{place}: unknown key '{key}'. Did you mean '{nearest(str(key), KEYS)}'?")
        if not pd.api.types.is_scalar(value):
            raise UserError(f"{place}: {key} must be one value, not a {type(value).__name__}.")
    return {key: "" if pd.isna(value) else str(value) for key, value in cells.items()}


class TableSettings(Section):
    file: str = Field(min_length=1)
    name: str = ""

    def build(self, study: Study) -> Sequence[Model]:
        """One for each value of the `model` column, if there is one."""
        path, task = study.folder / Path(self.file).expanduser(), study.task
        table = read_table(path, ("model", *COLUMNS, *item_columns(task)))
        table = table.rename(columns=task.rename(table.columns))
        if table.empty:
            raise UserError(f"{path}: it holds no predictions.")
        spelled_out = set(task.required) <= set(table.columns)
        require_columns(
            table, ("response", *(task.required if spelled_out or "item" not in table else ())), path
        )
        table.index = [f"{path}, line {line}" for line in table.index]
        table["item"] = _ids(table, study) if spelled_out else table["item"].str.strip()
        names = table["model"].str.strip() if "model" in table else pd.Series("", table.index)
        if self.name and names.nunique() == 1:
            names[:] = self.name
        groups = table.groupby(names.replace("", self.name or path.stem), sort=False)
        return [TableModel(study, str(name), rows, path) for name, rows in groups]


def _ids(table: pd.DataFrame, study: Study) -> list[str]:
    ids = []
    described = table[table.columns.intersection(item_columns(study.task)[2:])]
    for place, row in described.to_dict("index").items():
        try:
            ids.append(complete_item(row, study.task, study)["item"])
        except ValueError as error:
            raise UserError(f"{place}: {error}.") from error
    return ids


class TableModel(Model):
    kind = "own"

    def __init__(self, study: Study, name: str, rows: pd.DataFrame, path: Path) -> None:
        super().__init__(study)
        self.name, self.rows, self.path = name, rows, path

    def fingerprint(self) -> dict[str, Any]:
        return {"file": self.path.name, "sha256": file_digest(self.path)}

    def answer(self, items: pd.DataFrame) -> Answers:
        return own_answers(self.rows, items, self.study)
