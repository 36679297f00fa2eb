"""Dropping the columns that say who or where a person is."""

import re

import pandas as pd

from analysis.load.importers.base import Imported
from stimuli.support.prose import listed

# Matched against the name without its punctuation, after any prefix such as `answer.`.
IDENTIFYING = re.compile(
    r"(client|user|remote|participant|subject|question)?(ip|ipaddr|ipaddress|email|emailaddress)"
    r"|(location|geo|gps)(latitude|longitude|accuracy)|latitude|longitude"
    r"|recipient(name|firstname|lastname|email)"
)
EMAIL = re.compile(r"[^@\s]{1,64}@[\w-]{1,63}(\.[\w-]{1,63}){1,8}")
IP_ADDRESS = re.compile(r"(\d{1,3}\.){3}\d{1,3}")


def drop_identifying(imported: Imported) -> None:
    table = imported.table
    dropped = [name for name in table.columns if name != "participant" and _identifies(name, table[name])]
    if dropped:
        imported.table = table.drop(columns=dropped)
        imported.questions = {name: text for name, text in imported.questions.items() if name not in dropped}
        imported.remarks.append(f"Left out, since they can identify people: {listed(dropped, 20)}.")


def _identifies(name: str, cells: pd.Series) -> bool:
    if IDENTIFYING.fullmatch(re.sub(r"[\W_]", "", name.rpartition(".")[2])):
        return True
    filled = (cell.strip() for cell in cells.tolist() if cell)
    first = next(filled, "")
    forms = (EMAIL,) if "version" in name else (EMAIL, IP_ADDRESS)
    form = next((form for form in forms if form.fullmatch(first)), None)
    # One other value is enough to keep a column, since it may hold answers.
    return form is not None and all(form.fullmatch(cell) for cell in filled)
