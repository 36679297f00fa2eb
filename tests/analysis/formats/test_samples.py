"""Real exports, against the counts in each one's SOURCE.txt."""

import pytest

from analysis.load.importers.exports import read_export
from analysis.load.importers.overview import contents
from stimuli.support.prose import plural

JATOS = ["4 participants", "96 trials (24, 24, 24, 24)"]
SAMPLES = {
    "pcibex/results.csv": ("PCIbex", 444, ["2 submissions", "444 rows (222, 222)", "52 trials"]),
    "pcibex/results": ("PCIbex", 35, ["3 submissions", "35 rows (9, 13, 13)", "6 trials"]),
    "qualtrics": ("Qualtrics", 1, ["1 participant", "1 data row", "20 columns", "3 header rows"]),
    "qualtrics-legacy": ("Qualtrics", 1, ["1 participant", "1 data row", "16 columns", "2 header rows"]),
    "google-forms": ("Google Forms", 3, ["3 participants", "3 rows", "11 columns"]),
    "jatos-zip/srtdemo.zip": ("JATOS", 96, JATOS),
    "jatos-zip/srtdemo_jatos_results.zip": ("JATOS", 96, JATOS),
    "jatos-zip": ("JATOS", 96, JATOS),
    "jspsych-v8-json": ("jsPsych", 13, ["1 participant", "13 trials"]),
    "jspsych-csv": ("jsPsych", 16, ["2 participants", "16 trials (8, 8)", "12 survey-text trials"]),
    "jspsych-v6-csv": ("jsPsych", 20, ["2 participants", "20 trials (8, 12)", "17 with a response"]),
    "jspsych-v7-json": ("jsPsych", 26, ["2 participants", "26 trials (24, 2)", "2 survey-text trials"]),
    "mturk": ("MTurk batch results", 12, ["4 workers", "12 assignments", "4 HITs", "32 columns"]),
    "../green-analogies": ("psiTurk trialdata", 3333, ["68 participants"]),
}


@pytest.fixture
def sample(shared):
    return lambda name: read_export(shared / "data" / "exports" / name)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_gives_its_counts(sample, name):
    format, rows, details = SAMPLES[name]
    imported = sample(name)
    assert (imported.format, len(imported.table)) == (format, rows)
    people = plural(imported.table["participant"].nunique(), "participant")
    assert set(details) <= {people, *contents(imported)}
    assert imported.table.index.is_unique and imported.places.index.equals(imported.table.index)
    assert (imported.table["participant"] != "").all()
    assert sum(map(len, imported.skipped.values())) == (2 if name == "jspsych-v6-csv" else 0)


def test_psiturk_answers_of_both_shapes(sample):
    table = sample("../green-analogies/trialdata.csv").table
    answers = table[(table["value_1"] != "") | (table["a"] != "")]
    assert (len(answers), answers["participant"].nunique()) == (2754, 63)


def test_pcibex_rows_take_the_names_of_their_own_layout(sample):
    table = sample("pcibex/results").table
    assert table.loc[1, ["value", "reading_time", "comments"]].tolist() == ["Start", "", "NULL"]
    assert table.loc[2:3, "reading_time"].tolist() == ["141", "143"]
    assert not table.columns.str.startswith("column_").any()


@pytest.mark.parametrize("name", ["qualtrics", "qualtrics-legacy"])
def test_qualtrics_keeps_questions_and_drops_addresses(sample, name):
    imported = sample(name)
    assert imported.questions["q2"] == "This is a free text question."
    assert imported.table.loc[1, "q2"] == "Hello World!"
    assert not {"203.0.113.10", "11.111111111111", "2.2222222222222"} & set(imported.table.loc[1])
    assert "ipaddress" in imported.notes()[-1]
