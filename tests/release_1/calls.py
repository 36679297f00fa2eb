"""A program written against release 1. record.py keeps what it gave then, and the tests run it again.

Each call takes the folder that holds the studies.
"""

import json

import pandas as pd

import yoked

IMPORT_FLAGS = ("--column", "participant=who", "--column", "response=typed")


def by_value(item):
    """Reads the researcher's own columns, and gives each sort of return value."""
    if item["detail"] == "coarse" and item["unit"] == "phrase":
        return None
    if item["value"] == "high":
        return {"response": item["b_star"], "probability": 0.75, "rank": 1, "similarity": 0.5}
    return item["b"]


TABLES = {
    "analogy-items": lambda root: yoked.items(root / "analogy"),
    "verification-items": lambda root: yoked.items(folder=str(root / "verification")),
    "analogy-responses": lambda root: yoked.responses(root / "analogy"),
    "verification-responses": lambda root: yoked.responses(folder=str(root / "verification")),
    "analogy-predictions": lambda root: yoked.predict(root / "analogy", models={"by value": by_value}),
    "verification-predictions": lambda root: yoked.predict(
        folder=str(root / "verification"), models={"agrees": lambda item: True}
    ),
}


def compare(root):
    study = root / "analogy"
    return yoked.compare(
        None,
        responses=[pd.read_csv(study / "elsewhere.csv")],
        columns={"participant": "who", "response": "typed"},
        items=study / "items.csv",
        vectors=str(study / "vectors.txt"),
        predictions=pd.read_csv(study / "mine.csv"),
        models={"by value": by_value},
        waves=(),
        out=root / "api-results",
    )


def rows(table):
    """Through JSON, which tells truths, numbers and text apart as a CSV file does not."""
    return json.loads(table.to_json(orient="records"))
