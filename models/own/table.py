"""[[models.predictions]] and --predictions: a model that is a table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import Field

from models.base import Answers, Model
from models.own.answers import COLUMNS, own_answers
from stimuli.items import complete_item, item_columns
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.files import file_digest
from stimuli.support.tables import read_table, require_columns
from stimuli.support.toml import Section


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
