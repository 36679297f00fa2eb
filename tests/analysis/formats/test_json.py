import json

import pytest

from analysis.load.importers.exports import read_export


def answers(imported):
    return imported.table[["participant", "response"]].to_numpy().tolist()


def test_one_answer_is_unwrapped_and_several_stay_json(read):
    survey = {"trial_type": "survey-text", "preamble": "Go", "extra": {"Word A": "none", "n": 1.5}}
    both = '{"Q0": "a", "Q1": "é"}'
    table = read(
        [
            {**survey, "response": {"big": "007"}},
            {**survey, "response": json.loads(both)},
            {**survey, "responses": '{"Q0":"null"}', "questions": ["x?"]},
        ],
        "p7.json",
    ).table
    assert table["response"].tolist() == ["007", both, "null"]
    assert table.loc[1, ["participant", "response_name", "preamble"]].tolist() == ["p7", "big", "Go"]
    assert table.loc[3, ["extra_word_a", "extra_n", "questions"]].tolist() == ["none", "1.5", '["x?"]']


def test_fields_whose_names_fold_alike_lose_nothing(read):
    table = read([{"rt": 1, "RT": 2, "A": "x"}, {"RT": 3, "a": "y"}]).table
    assert table[["rt", "rt_2", "a"]].to_numpy().tolist() == [["1", "2", "x"], ["", "3", "y"]]


def test_an_id_on_one_trial_holds_for_its_run(read, trials):
    first = trials("a") + trials("b", start=1, subjectID="007")
    imported = read(first + trials("c", "d", subjectID="undefined"), "all.json")
    assert answers(imported) == [["007", "a"], ["007", "b"], ["all-2", "c"], ["all-2", "d"]]
    assert "1 of 2 runs" in imported.notes()[0]


def test_the_subject_of_a_sentence_is_no_participant(read, trials):
    imported = read(trials("a", subject="cat") + trials("b", start=1, subject="dog"), "p1.json")
    assert answers(imported) == [["p1", "a"], ["p1", "b"]]


def test_trials_inside_an_object_take_its_fields(read, trials):
    people = [{"subject": 1, "data": json.dumps(trials("a"))}, {"subject": 2, "all": trials("b")}]
    assert answers(read(people)) == [["1", "a"], ["2", "b"]]


@pytest.mark.parametrize("gap", ["\n", "", "\r\n\r\n"])
@pytest.mark.parametrize("as_arrays", [True, False])
def test_documents_on_lines_or_run_together(read, trials, gap, as_arrays):
    people = [trials("a", "}{"), trials("c", "][")]
    documents = people if as_arrays else [trial for person in people for trial in person]
    imported = read(gap.join(map(json.dumps, documents)), "r.txt")
    assert imported.format == "JATOS"
    assert answers(imported) == [["r-1", "a"], ["r-1", "}{"], ["r-2", "c"], ["r-2", "]["]]


def test_a_broken_document_costs_only_its_broken_trial(read, trials):
    lines = [json.dumps(trials(*pair)) for pair in ("ab", "cd", "ef")]
    imported = read("\n".join([lines[0], lines[1][:-9], "[]", lines[2]]), "r.txt")
    assert imported.table["response"].tolist() == list("abcef")
    assert imported.table["participant"].nunique() == 3
    assert str(imported.places[3]).endswith("r.txt, line 2, record 1")
    assert ["(line 2)" in imported.notes()[0], "(line 3)" in imported.notes()[1]] == [True, True]


def test_a_cut_off_indented_file_keeps_its_whole_trials(read, trials):
    imported = read(json.dumps(trials("a", "b", "c"), indent=2)[:-20], "p.json")
    assert answers(imported) == [["p", "a"], ["p", "b"]]
    assert "cut off" in imported.notes()[0]


@pytest.mark.parametrize("depth", [60, 100_000])
def test_deep_nesting_is_counted(read, trials, depth):
    imported = read('{"a":' * depth + "1" + "}" * depth + "\n" + json.dumps(trials("a")))
    assert imported.table["response"].tolist() == ["a"]
    assert sum(map(len, imported.skipped.values())) == 1


def test_csv_files_joined_end_to_end(read):
    imported = read(
        'rt,response,trial_type,trial_index\n5,null,key,0\nnull,null,key,1\n9,"cut,key,2\n'
        '"trial_type","trial_index","responses"\n"survey-text","0","{""Q0"":""x""}"\n',
        "p.csv",
    )
    assert answers(imported) == [["p-1", "null"], ["p-1", ""], ["p-2", "x"]]
    assert "(line 4)" in imported.notes()[0]


def test_jatos_components_share_their_person(read, zipped, trials):
    results = [
        {"id": 1, "studyState": "FINISHED", "urlQueryParameters": {"PROLIFIC_PID": "5f"}},
        {"id": 2, "studyState": "FAIL"},
        {"id": 4},
    ]
    files = {
        "study_result_1/comp-result_10/data.txt": trials("b"),
        "study_result_1/comp-result_9/data.txt": trials("a"),
        "study_result_2/comp-result_11/data.txt": "trial_type,trial_index,response\nkey,0,c",
        "study_result_3/comp-result_12/data.txt": b"",
        "metadata.json": {"data": [{"studyResults": results}]},
    }
    imported = read(zipped(files), "results.jrzip")
    assert answers(imported) == [["5f", "a"], ["5f", "b"], ["study_result_2", "c"]]
    assert imported.table["study_state"].tolist() == ["FINISHED", "FINISHED", "FAIL"]
    assert "study result 4" in imported.notes()[0] and "study_result_3" in imported.notes()[1]


def test_a_folder_goes_on_past_a_broken_file(tmp_path, trials):
    for name in ("day 1/p", "day 2/p"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / f"{name}.json").write_text(json.dumps(trials(name[4])))
    (tmp_path / "empty.json").write_text("")
    (tmp_path / "items.csv").write_text("a,b\n1,2\n3,4\n5,6")
    imported = read_export(tmp_path)
    assert answers(imported) == [["day 1/p", "1"], ["day 2/p", "2"]]
    assert "empty.json" in imported.notes()[0] and "items.csv" in imported.notes()[1]
