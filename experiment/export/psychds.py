"""A study as an anonymised Psych-DS data set with a codebook. `analysis.load.request` reads it back."""

import hashlib
import json
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import pandas as pd

from experiment.base import Export, Files
from experiment.export.materials import Redactor, materials
from experiment.export.people import OTHER, anonymised, question_columns
from experiment.settings import Question, Settings
from experiment.store.database import Database
from experiment.store.records import snapshot
from stimuli.exclusions import FLAGS
from stimuli.responses import COLUMNS, DETAIL, QUESTION_PREFIX
from stimuli.study import Study
from stimuli.support.prose import listed, plural
from stimuli.support.tables import table_file_text, table_text
from stimuli.tasks import Task

MAX_LEVELS = 12
MEANINGS = {name: column.meaning for name, column in COLUMNS.items()} | {
    "item": "The item's id, which is made from its content.",
    "kind": "The item's role: practice, test, catch (an attention check) or filler.",
    "reason": "Why the server excluded the participant when they finished.",
    "trials": "How many trials the participant was given, practice included.",
    "answered": "How many of the participant's trials are stored.",
    "flags": f"The quality flags raised, separated by spaces: any of {', '.join(FLAGS)}.",
    "item_set": "The set of matched items, of which each list has one version.",
    "condition": "The item's experimental condition.",
    "section": "The section of the benchmark that the item is from.",
}


def codebook(tables: Mapping[str, pd.DataFrame], questions: list[Question], task: Task) -> pd.DataFrame:
    """A row for each column of each data file."""
    asked = {QUESTION_PREFIX + question.name: question for question in questions}
    rows = [
        (file, name, _description(name, asked, task), _type(table[name]), _values(table[name]))
        for file, table in tables.items()
        for name in table
    ]
    return pd.DataFrame(rows, columns=["file", "variable", "description", "type", "values"])


def _description(name: str, asked: Mapping[str, Question], task: Task) -> str:
    if meaning := task.row_meaning(name) or task.meaning(name) or MEANINGS.get(name):
        return meaning
    if name == DETAIL and task.detail:
        return f"As JSON: {task.detail}"
    if question := asked.get(name):
        return (
            f"The answer to '{question.text}', asked {question.when} the trials. Empty if there was none, "
            f"and {OTHER} if it was in the participant's own words."
        )
    return f"The item's {name.replace('_', ' ')}, as the researcher gave it in the study's items."


def _type(cells: pd.Series) -> str:
    if pd.api.types.is_bool_dtype(cells):
        return "true or false"
    return "number" if pd.api.types.is_numeric_dtype(cells) else "text"


def _values(cells: pd.Series) -> str:
    if pd.api.types.is_bool_dtype(cells):
        return ""
    levels = sorted(set(cells.dropna()) - {""})
    if levels and pd.api.types.is_numeric_dtype(cells):
        return f"{levels[0]} to {levels[-1]}"
    return " | ".join(levels) if len(levels) <= MAX_LEVELS else f"{len(levels):,} different values"


DESCRIPTION, README, MATERIALS = "dataset_description.json", "README.md", "materials"
RESPONSES, PARTICIPANTS = (f"data/description-{name}_data.csv" for name in ("responses", "participants"))
README_TEXT = """\
# {name}

{description}

| File | Holds |
|---|---|
| `{responses}` | A row for each {row}, with the item as it was shown and its key |
| `{participants}` | A row for each participant |
| `codebook.csv` | What each column means |
| `materials/` | Settings, items, lists, pages, decisions on typed answers, and models' predictions |

The data set follows [Psych-DS](https://psych-ds.github.io/). Excluded participants are in it; people who
declined or withdrew are not. It has no recruiter ids, addresses, clock times or free-text answers to
questions. A cell that a spreadsheet would run as a formula starts with an added apostrophe.

To repeat the analysis, install yoked {version} and run this here:

    yoked compare .

To run the study again, copy `materials/`, fill in what is marked (withheld), and `yoked serve` it.
"""


def data_set(study: Study, settings: Settings, database: Database) -> Export:
    stored = snapshot(database, study, recruiter_ids=True)
    shared = anonymised(stored, study, settings.questions)
    responses, simulated = shared.responses, bool(shared.responses["simulated"].all())
    # Psych-DS keeps row_id for a value that no other row has.
    tables = {
        RESPONSES: study.task.as_rows(responses).rename(columns={"row_id": "item_row_id"}),
        PARTICIPANTS: shared.participants,
    }
    redact = Redactor(settings, contacts=True)
    questions = [one.model_copy(update={"text": redact(one.text)}) for one in settings.questions]
    book = codebook(tables, questions, study.task)

    who = plural(len(shared.participants), "SIMULATED participant" if simulated else "participant")
    size = f"{plural(len(responses), 'response')} from {who}"
    name = " ".join(study.title.split()) + (" (SIMULATED)" if simulated else "")
    description = f"{size} in a study of the {study.task.name} task, run with yoked."
    description += " They are not people, and say nothing about people." if simulated else ""

    # No byte-order mark, which a validator would read as part of the first column's name.
    files: Files = {file: table_text(table) for file, table in tables.items()}
    files["codebook.csv"] = table_file_text(book)
    files[README] = README_TEXT.format(
        name="".join(f"\\{sign}" if sign in "\\`*_[]<>&#" else sign for sign in name),
        description=description,
        responses=RESPONSES,
        row="word of each trial" if study.task.word_rows else "trial",
        participants=PARTICIPANTS,
        version=version("yoked"),
    )
    files |= {f"{MATERIALS}/{file}": text for file, text in materials(study, settings, responses).items()}
    files[DESCRIPTION] = description_text(_described(name, description, book, files))

    read = [f"{MATERIALS}/pages/", *question_columns(responses, study)]
    if study.task.typed:
        read.insert(0, f"the typed answers (the response column of {RESPONSES})")
    notes = [f"Before you publish, read what could still name someone: {', '.join(read)}."]
    if dropped := [column for column in question_columns(stored.responses, study) if column not in responses]:
        notes.append(f"Free-text questions are left out: {listed(dropped)}.")
    if study.settings.get("models") and not any(f"{MATERIALS}/predictions/" in file for file in files):
        notes.append("No predictions are included. To spare readers the models, run `yoked compare` first.")
    return Export(files, f"{size}.", "psychds", tuple(notes))


def description_text(described: dict[str, Any]) -> str:
    return json.dumps(described, indent=2, ensure_ascii=False) + "\n"


def _described(name: str, description: str, book: pd.DataFrame, files: Files) -> dict[str, Any]:
    return {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": name,
        "description": description,
        "measurementTechnique": f"yoked {version('yoked')}",
        "variableMeasured": [
            {"@type": "PropertyValue", "name": row.variable, "description": row.description}
            for row in book.drop_duplicates("variable").itertuples()
        ],
        "hasPart": [
            {"@type": "MediaObject", "contentUrl": file, "sha256": _sha256(content)}
            for file, content in files.items()
        ],
    }


def _sha256(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()
