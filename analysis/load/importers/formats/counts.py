"""What an export holds, in its own tool's terms."""

import pandas as pd

from analysis.load.importers.base import Imported
from analysis.load.importers.formats import google_forms, jspsych, mturk, pcibex, plain, prolific, qualtrics
from stimuli.support.prose import listed, plural


def counts(imported: Imported) -> list[str]:
    table = imported.table
    rows = len(table)
    match imported.format:
        case plain.FORMAT:
            return [plural(rows, "row"), plural(len(table.columns), "column")]
        case qualtrics.FORMAT:
            unfinished = int((table["finished"] == "false").sum()) if "finished" in table else 0
            return [_people(table), plural(rows, "data row"), *_if_any(unfinished, "unfinished response")]
        case google_forms.FORMAT:
            return [_people(table), plural(rows, "row")]
        case prolific.FORMAT:
            return [_people(table), plural(rows, "submission")]
        case mturk.FORMAT:
            hits = table["hitid"].nunique() if "hitid" in table else 0
            return [_people(table, "worker"), plural(rows, "assignment"), plural(hits, "HIT")]
        case pcibex.FORMAT:
            trials = table[
                ["participant", *table.columns.intersection(pcibex.ITEM_COLUMNS)]
            ].drop_duplicates()
            return [_people(table, "submission"), _each(table, "row"), plural(len(trials), "trial")]
        case jspsych.FORMAT | jspsych.JATOS:
            answered = int((table["response"] != "").sum()) if "response" in table else 0
            typed = int((table["trial_type"] == "survey-text").sum()) if "trial_type" in table else 0
            trials = [_each(table, "trial"), f"{answered:,} with a response"]
            return [_people(table), *trials, *_if_any(typed, "survey-text trial")]
    return [_people(table), plural(rows, "trial")]


def _people(table: pd.DataFrame, noun: str = "participant") -> str:
    return plural(len(set(table["participant"]) - {""}), noun)


def _each(table: pd.DataFrame, noun: str) -> str:
    sizes = table.groupby("participant", sort=False).size()
    return plural(len(table), noun) + (f" ({listed(sizes)})" if 1 < len(sizes) <= 6 else "")


def _if_any(count: int, noun: str) -> list[str]:
    return [plural(count, noun)] if count else []
