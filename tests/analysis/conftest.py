import csv
import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

from analysis.report.output import FORMATS
from stimuli.scaffold import new_study
from tests.editing import without_models

MINILM = "hf:sentence-transformers/all-MiniLM-L6-v2"


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


@dataclass
class Results:
    folder: Path
    printed: str

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_bytes(), parse_constant=_refuse)

    @property
    def page(self):
        return (self.folder / "report.html").read_text(encoding="utf-8")

    def table(self, name):
        return pd.read_csv(self.folder / "tables" / f"{name}.csv", keep_default_na=False, na_values=[""])


@pytest.fixture(scope="session")
def compare(yoked, tmp_path_factory):
    """Drawing takes most of a run, so figures are saved as SVG alone unless a test asks for more."""

    def run(*arguments, vectors="none", out=None, formats=("svg",)):
        out = out or tmp_path_factory.mktemp("results")
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("analysis.report.output.FORMATS", {name: FORMATS[name] for name in formats})
            return Results(out, yoked("compare", *arguments, "--vectors", vectors, "--out", out).stdout)

    return run


@pytest.fixture(scope="session")
def rehearsed_study(yoked, tmp_path_factory):
    folder = new_study(tmp_path_factory.mktemp("rehearsal") / "study").folder
    without_models(folder)
    yoked("simulate", folder, "--participants", 10)
    return folder


@pytest.fixture(scope="session")
def rehearsal(compare, rehearsed_study):
    """One whole report, for tests to read and not to change."""
    return compare(rehearsed_study, vectors=MINILM)


@pytest.fixture
def csv_file(tmp_path):
    """Writes rows, each a list of cells or one line of text, and returns the path."""

    def write(*rows, name="answers.csv"):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(row.split(",") if isinstance(row, str) else row for row in rows)
        return tmp_path / name

    return write


@pytest.fixture
def tiny_vectors(tmp_path):
    """king - man + woman is exactly queen, and man's nearest neighbour is boy."""
    path = tmp_path / "tiny_vectors.txt"
    path.write_text("man 1 0 0\nwoman 0 1 0\nking 1 0 1\nqueen 0 1 1\nboy 1 0 -0.1\ngirl 0 1 -0.1\n")
    return path
