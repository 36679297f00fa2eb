"""A model that is one Python function of an item."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from models.base import Answers, Model
from models.own.answers import RANGES, own_answers
from models.progress import progress_bar
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.prose import nearest

Function = Callable[[dict[str, str]], Any]
KEYS = ("response", *RANGES)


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
