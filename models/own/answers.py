"""Checking what a researcher's own model says, and completing it to a table of predictions."""

import pandas as pd

from models.base import Answers
from stimuli.study import Study
from stimuli.support.cells import numbers, truths
from stimuli.support.errors import UserError
from stimuli.support.prose import listed, plural

DEFAULT_METHOD = "answer"
RANGES = {"probability": (0, 1), "rank": (1, float("inf")), "similarity": (-float("inf"), float("inf"))}
COLUMNS = ("response", "method", "member", "covered", *RANGES)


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
