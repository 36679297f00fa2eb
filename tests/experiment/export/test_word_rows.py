"""Reading times leave with a row for each word, and come back as the trials that were stored."""

import json

import pandas as pd
import pytest

import yoked as api
from analysis.load.importers.responses import read_responses
from analysis.load.request import DataSet
from experiment.export.psychds import RESPONSES
from stimuli.lists.files import read_lists
from stimuli.scaffold import new_study
from stimuli.study import Study
from stimuli.support.tables import read_table, write_table
from tests.analysis.test_import_reading import read
from tests.editing import replace, without_models
from tests.experiment.export.test_psychds import assert_valid
from tests.serving import Person, application, stored

LONG = " ".join(f"word{at}" for at in range(200))
ITEMS = [
    {
        "sentence": "=Sums are NA, they said.",
        "regions": "=Sums are | verb: NA, | they said.",
        "bits": "1|2||4|5",
    },
    {"sentence": "Owls hunt.", "regions": "a|a", "question": "Which?", "choices": "NA|EU", "answer": "NA"},
    {"sentence": "Cats nap often.", "regions": "Cats | nap often.", "question": "Do they?", "answer": "yes"},
    {"sentence": LONG, "regions": "|".join(["early"] * 150 + ["late"] * 50), "region": "north"},
]


@pytest.fixture(scope="module", params=["word", "region"])
def exported(request, yoked, tmp_path_factory):
    """Three people, of whom the second was interrupted each time and the third has no time at all."""
    folder = new_study(tmp_path_factory.mktemp("reading") / "study", "reading").folder
    without_models(folder)
    replace(folder / "study.toml", 'window = "word"', f'window = "{request.param}"')
    replace(folder / "study.toml", "lists = 4", "lists = 1")
    replace(folder / "study.toml", "simulated_effects", "# simulated_effects")
    write_table(pd.DataFrame(ITEMS).fillna(""), folder / "items.csv")
    replace(folder / "study.toml", '"per-participant"', '"fixed"')
    yoked("lists", folder)
    study = Study(folder)
    with application(folder) as app:
        for number in range(3):
            person = Person(app, folder)
            person.consent()
            for position, item in enumerate(read_lists(study)[1].to_dict("records"), 1):
                starts = {window[0] for window in study.task.windows(item)} if number < 2 else ()
                words = range(1, len(item["sentence"].split()) + 1)
                times = [300.5 + at + number if at in starts else None for at in words]
                detail = {"times": times, "cut": number == 1}
                person.save(position, item["answer"], rt_ms=5000 + position, detail=detail)
            person.finish()
    yoked("export", folder)
    yoked("export", folder, "--format", "psychds")
    return folder


def trials(table, study):
    """What the analysis takes from a responses table."""
    columns = ["position", "item", "sentence", "regions", "window", "response", "answer", "rt_ms", "bits"]
    values = study.task.observe(table, study.lexicon)["value"].groupby(level=0).sum()
    table = table.assign(value=values.reindex(table.index, fill_value=0))
    table["detail"] = [json.dumps(json.loads(detail), sort_keys=True) for detail in table["detail"]]
    return sorted(table[[*columns, "detail", "value"]].to_numpy().tolist())


def test_every_word_has_a_row_with_the_time_that_was_sent(exported):
    rows, kept = read_table(exported / "exports/responses.csv"), stored(exported).responses
    assert rows["word"].tolist() == " ".join(kept["sentence"]).split()
    sent = [time for detail in kept["detail"] for time in json.loads(detail)["times"]]
    assert rows["rt_ms"].tolist() == ["" if time is None else str(time) for time in sent]
    assert rows.groupby("participant")["cut"].agg(set).tolist() == [{"false"}, {"true"}, {"false"}]
    assert (rows["trial_rt_ms"].astype(int) == 5000 + rows["position"].astype(int)).all()
    sums = rows[rows["sentence"] == ITEMS[0]["sentence"]].head(5)
    assert sums["region"].tolist() == ["1", "1", "verb", "3", "3"]
    assert sums["bits"].tolist() == ["1", "2", "", "4", "5"]
    assert rows["sentence"].eq(LONG).sum() == 3 and set(rows["item_region"]) == {"", "north"}
    assert api.responses(exported).shape == rows.shape


def test_each_export_reads_back_as_the_trials_that_were_stored(exported):
    study, path = Study(exported), exported / "exports/responses.csv"
    expected = trials(stored(exported).responses, study)
    assert trials(read_responses([path], study, True)[0], study) == expected
    assert trials(read(path)[1], study) == expected
    assert trials(DataSet(exported / "exports/psychds").responses(study), study) == expected


def test_the_codebook_says_whose_time_each_column_is(exported):
    shared = exported / "exports/psychds"
    assert_valid(shared)
    book = read_table(shared / "codebook.csv")
    meanings = book[book["file"] == RESPONSES].set_index("variable")["description"]
    assert "the word was shown" in meanings["rt_ms"] and "trial's appearance" in meanings["trial_rt_ms"]
    assert not meanings[["word_position", "word", "region", "cut"]].str.contains("the researcher").any()
