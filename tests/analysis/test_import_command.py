import pytest

from analysis.load.importers.responses import read_responses
from stimuli.study import Study
from stimuli.support.tables import read_table

# From the SOURCE.txt beside each sample: participants, rows, and further counts in the tool's own terms.
SAMPLES = {
    "google-forms/rating-options-survey.csv": (3, 3, "11 columns"),
    "jatos-zip/srtdemo.zip": (4, 96, "96 trials (24, 24, 24, 24)"),
    "jatos-zip/srtdemo_jatos_results.zip": (4, 96, "96 trials (24, 24, 24, 24)"),
    "jspsych-csv": (2, 16, "16 trials (8, 8)"),
    "jspsych-v6-csv/3_EAR_original_2021-03-13T130438_3.csv": (1, 12, "12 trials", "10 with"),
    "jspsych-v6-csv/1_CRTMCQ4_original_2020-11-25T123244_3.csv": (1, 8, "8 trials", "2 rows not used"),
    "jspsych-v7-json/jspsych-survey-text.json": (1, 2, "2 trials"),
    "jspsych-v7-json/demo-simple-rt-task.json": (1, 24, "24 trials"),
    "jspsych-v8-json/Timeline Variables.json": (1, 13, "13 trials"),
    "mturk/Batch_4041543_batch_results.csv": (4, 12, "4 workers", "4 HITs", "32 columns"),
    "pcibex/results.csv": (2, 444, "2 submissions", "444 rows (222, 222)", "52 trials"),
    "pcibex/results": (3, 35, "3 submissions", "35 rows (9, 13, 13)", " 6 trials"),
    "qualtrics/sample.csv": (1, 1, "1 data row", "20 columns", "3 header rows"),
    "qualtrics-legacy/sample_legacy.csv": (1, 1, "1 data row", "16 columns", "2 header rows"),
}


@pytest.mark.parametrize("sample", SAMPLES)
def test_real_exports_give_their_counts(yoked, shared, tmp_path, sample):
    people, rows, *details = SAMPLES[sample]
    printed = yoked("import", shared / "data/exports" / sample, "--out", tmp_path / "tidy.csv").stdout
    assert printed.splitlines()[1].startswith(f"{people} participant")
    found = "add --task reading" if sample == "pcibex/results" else "No analogy answers found"
    assert [text for text in (*details, found) if text not in printed] == []
    table = read_table(tmp_path / "tidy.csv", ["participant"])
    assert (table["participant"].nunique(), len(table)) == (people, rows)


def test_every_row_is_written_until_a_task_of_judgements_is_named(yoked, csv_file, tmp_path):
    path = csv_file("participant,sentence,response", "p,A cat sat.,5", "p,,welcome", "q,A cat sat.,6")
    out = tmp_path / "tidy.csv"
    assert "add --task rating" in yoked("import", path, "--out", out).stdout
    assert out.read_text(encoding="utf-8-sig").split() == path.read_text(encoding="utf-8").split()
    assert "Wrote 2 answers" in yoked("import", path, "--out", out, "--task", "rating").stdout


def test_green_analogies_are_the_same_after_import(yoked, shared, tmp_path):
    path = shared / "data/green-analogies/trialdata.csv"
    printed = yoked("import", path, "--out", tmp_path / "tidy.csv").stdout
    assert "68 participants" in printed
    assert "Found 2,754 analogy answers to 85 items, from 63 participants." in printed
    direct, again = (
        read_responses([each], Study.template(), False)[0] for each in (path, tmp_path / "tidy.csv")
    )
    assert again[direct.columns].equals(direct)


def test_a_table_of_another_task_needs_only_its_participants(yoked, csv_file, tmp_path):
    path, out = csv_file("colour,rating", "red,3", "blue,4"), tmp_path / "tidy.csv"
    assert "red | blue" in yoked("import", path).stdout
    assert "--column participant=row" in yoked("import", path, "--out", out, status=2).stderr
    assert not out.exists()
    yoked("import", path, "--out", out, "--column", "participant=row")
    assert out.read_text().split() == ["participant,colour,rating", "1,red,3", "2,blue,4"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--column", "response"], "write ROLE=COLUMN"),
        (["--column", "respons=x"], "Did you mean 'response'"),
        (["--column", "response=x", "--column", "response=y"], "already x"),
        (["--out", "answers.csv"], "which is being read"),
        (["--items", "absent.csv"], "absent.csv: no such file"),
    ],
)
def test_mistakes(yoked, csv_file, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    assert message in yoked("import", csv_file("subject,x", "s,1"), *flags, status=2).stderr


def test_the_options_need_responses(yoked, folder):
    assert "Add --responses" in yoked("compare", folder, "--column", "response=x", status=2).stderr


def test_a_folder_with_more_rows_than_it_takes_to_tell_the_task(tmp_path, yoked):
    for name in ("ann", "bob"):
        rows = "".join(f"{name},a{number},x,y,z\n" for number in range(1001))
        (tmp_path / f"{name}.csv").write_text("participant,a,a_star,b,response\n" + rows)
    assert "2 participants, 2,002 rows" in yoked("import", tmp_path).output
