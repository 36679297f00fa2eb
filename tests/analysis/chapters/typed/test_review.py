"""typed-answers.csv through `yoked compare`."""

import pytest

from analysis.chapters.typed import sheet
from stimuli.answers.decisions import FILE
from stimuli.support.files import file_digest
from stimuli.support.tables import read_table

pytestmark = pytest.mark.slow

HEADER = "participant,a,a_star,b,response,b_star,kind,simulated"
KING = "man:woman::king"


def king(*answers, key="queen", simulated="false"):
    return [f"{simulated}{n},man,woman,king,{one},{key},test,{simulated}" for n, one in enumerate(answers)]


def rows(folder):
    return read_table(folder / FILE).set_index("answer")


def decide(folder, **decisions):
    """As a spreadsheet would save it: re-sorted, with semicolons and a column of the researcher's own."""
    table = rows(folder).iloc[::-1]
    table["decision"] = table.index.map(decisions)
    table["My Notes"] = table["decision"].map({"accept": "café"})
    table.to_csv(folder / FILE, sep=";", encoding="cp1252")


def test_decisions_apply_to_people_models_and_catch_trials(compare, csv_file, tiny_vectors, tmp_path):
    catches = [f"false3,hot,cold,wet{n},dyr,dry,catch,false" for n in range(4)]
    answers, out = (
        csv_file(HEADER, *king("queen", "Qeuen", "girl", "queen", "qeuen"), *catches),
        tmp_path / "out",
    )
    tiny_vectors.write_text(tiny_vectors.read_text().replace("queen", "queens"))
    first = compare("--responses", answers, vectors=tiny_vectors, out=out)
    assert first.summary["human"]["accuracy"] == 1 / 4
    assert "awaiting your decision" in first.printed
    assert rows(out).loc["qeuen", ["people", "likely", "counts_as"]].tolist() == ["2", "typo", "queen"]
    assert rows(out).loc["queens", ["people", "likely"]].tolist() == ["0", "inflection"]

    decide(out, qeuen="accept", queens="accept", dyr="accept", girl="reject")
    second = compare("--responses", answers, vectors=tiny_vectors, out=out)
    summary, typed = second.summary, second.summary["typed_answers"]
    assert summary["human"]["accuracy"] == 4 / 5
    assert (typed["readmitted"], typed["accepted"]["people"], typed["undecided_slips"]["distinct"]) == (
        1,
        6,
        0,
    )
    assert typed["scores"][0] == {"who": "people", "as_typed": 1 / 4, "with_decisions": 4 / 5}
    offset = next(row for row in typed["scores"] if row["who"].endswith("offset"))
    assert (offset["as_typed"], offset["with_decisions"]) == (0, 1)
    assert "people: 0.250 to 0.800" in second.page
    assert {"file": FILE, "sha256": file_digest(out / FILE)} in summary["provenance"]["inputs"]


def test_decisions_outlive_their_answers_and_simulated_clutter_does_not(compare, csv_file, folder):
    rehearsal = king("qeuen", "boy", "girl", key="queen", simulated="true")
    rehearsal = [row.replace("man,woman", "he,she") for row in rehearsal]
    compare(folder, "--responses", csv_file(HEADER, *rehearsal))
    assert set(rows(folder)["people_are"]) == {"SIMULATED"}
    decide(folder, qeuen="accept", girl="reject")
    results = compare(
        folder, "--responses", csv_file(HEADER, *rehearsal, "p,he,she,king,=1+1,queen,test,false")
    )
    assert rows(folder)[["people", "decision", "my_notes"]].to_dict("split")["data"] == [
        ["0", "accept", "café"]
        if answer == "qeuen"
        else ["0", "reject", ""]
        if answer == "girl"
        else ["1", "", ""]
        for answer in rows(folder).index
    ]
    assert sorted(rows(folder).index) == ["=1+1", "girl", "qeuen"]
    text = (folder / FILE).read_text(encoding="utf-8")
    assert "My Notes" in text and "'=1+1" in text and "SIMULATED" not in text
    assert "1 acceptance has no effect" in results.page


def test_without_a_key_an_accepted_answer_joins_the_commonest(compare, csv_file, tmp_path):
    answers, out = csv_file(HEADER, *king("queen", "queen", "qeuen", "girl", key="")), tmp_path / "out"
    out.mkdir()
    (out / FILE).write_text(f"item,answer,counts_as,decision\n{KING},qeuen,queen,accept")
    typed = compare("--responses", answers, out=out).summary["typed_answers"]
    assert typed["scores"] == [{"who": "people", "as_typed": 2 / 4, "with_decisions": 3 / 4}]
    assert rows(out)["counts_as"].to_dict() == {"qeuen": "queen", "girl": "queen"}


def test_a_damaged_file_stops_the_run_and_is_left_alone(yoked, csv_file, tmp_path):
    text = f"item,answer,counts_as,decision\n{KING},qeuen,queen,acept"
    (tmp_path / FILE).write_text(text)
    failed = yoked("compare", "--responses", csv_file(HEADER, *king("qeuen")), "--out", tmp_path, status=2)
    assert f"{FILE}, line 2" in failed.stderr
    assert (tmp_path / FILE).read_text() == text


def test_a_decision_made_during_a_run_is_kept(compare, csv_file, tmp_path, monkeypatch):
    listing, text = sheet.wrong_answers, f"item,answer,counts_as,decision\n{KING},qeuen,queen,accept"

    def while_editing(dataset):
        (tmp_path / FILE).write_text(text)
        return listing(dataset)

    monkeypatch.setattr(sheet, "wrong_answers", while_editing)
    results = compare("--responses", csv_file(HEADER, *king("qeuen", "boy")), out=tmp_path)
    assert "changed during this run" in results.printed
    assert (tmp_path / FILE).read_text() == text
