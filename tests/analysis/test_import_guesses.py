"""Who is one person, which task it is and what unit a time is in are known, said or asked."""

import json

import pytest

from analysis.load.importers import responses
from analysis.load.importers.columns import Options
from analysis.load.importers.exports import read_export
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.tables import read_table
from tests.editing import append

STUDY = Study.template()
BIG, HOT = {"a": "big", "a_star": "bigger", "b": "strong"}, {"a": "hot", "a_star": "cold", "b": "wet"}
IDS = ("5f3c1b2a9d8e7f6a5b4c3d21", "5f3c1b2a9d8e7f6a5b4c3d22")


def read(*paths, study=STUDY, **columns):
    table, notes = responses.read_responses(paths, study, False, Options(columns))
    return table, "\n".join(notes)


@pytest.fixture
def lines(tmp_path):
    def write(*documents, name="results.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("\n".join(map(json.dumps, documents)))
        return tmp_path / name

    return write


@pytest.fixture
def tidied(yoked, tmp_path):
    def run(*arguments):
        printed = yoked("import", *arguments, "--out", tmp_path / "tidy.csv").stdout
        return read_table(tmp_path / "tidy.csv", ["participant"]), printed

    return run


def osweb(result, **fields):
    trials = [{**item, "response": "x", **fields} for item in (BIG, HOT)]
    return {"data": trials, "context": {"jatosStudyResultId": result}}


def test_study_results_with_one_subject_number_are_different_people(lines):
    path = lines(osweb(71, subject_nr=0), osweb(72, subject_nr=0))
    table, notes = read(path)
    assert table["participant"].tolist() == ["study_result_71:0"] * 2 + ["study_result_72:0"] * 2
    assert "a different person in each: 0" in notes and "the same person" not in notes
    assert set(read(path, participant="subject_nr")[0]["participant"]) == {"0"}


def test_so_they_are_in_an_archive(lines, tmp_path):
    for result in (71, 72):
        lines(osweb(result, subject_nr=0), name=f"all/study_result_{result}/comp-result_1/data.txt")
    assert read(tmp_path / "all")[0]["participant"].nunique() == 2


def test_components_with_one_study_result_are_one_person(lines):
    table, notes = read(lines(osweb(71, subject="ann"), osweb(72), osweb(71), osweb(72)))
    assert table["participant"].tolist()[::2] == ["ann", "study_result_72"] * 2
    assert "No participant id" not in notes


def test_runs_with_one_id_and_nothing_else_to_go_by_are_pointed_out(lines):
    path = lines(*[osweb(0, subject_nr=1)["data"]] * 2)
    assert "If each run is a person, add --column participant=run" in read(path)[1]
    table, notes = read(path, participant="run")
    assert table["participant"].nunique() == 2 and "same person" not in notes


def test_components_without_ids_are_joined_when_the_user_names_a_field(lines, tidied):
    path = lines({"code": "k1"}, {"age": 20}, {"tea": 1}, {"code": "k2"}, {"age": 50}, {"age": 60})
    assert "--column participant=FIELD" in tidied(path)[1]
    table, printed = tidied(path, "--column", "participant=code")
    assert table["participant"].tolist() == ["k1", "k1", "k1", "k2", "k2", ""]
    assert "3 runs of trials without an id" in printed and "No participant id" not in printed


@pytest.mark.parametrize("header", ["PROLIFIC_PID", "who"])
def test_prolific_s_export_is_known_with_its_id_column_renamed(csv_file, tmp_path, header):
    records = (f"{'b' * 24},{person},APPROVED,300,C,{age}" for person, age in zip(IDS, (25, 52), strict=True))
    people = csv_file(f"Submission id,{header},Status,Time taken,Completion code,Age", *records, name="p.csv")
    answers = csv_file("participant,pid,a,a_star,b,response", *(f"s{n},{IDS[n]},x,y,z,w" for n in (1, 0)))
    for paths in ([answers, people], [tmp_path]):
        assert read(*paths)[0]["participant_age"].tolist() == ["52", "25"]


def test_one_file_s_ids_in_a_column_of_another_are_pointed_out(csv_file, tidied):
    first, second = (
        csv_file("subject,code", f"s1,{IDS[0]}"),
        csv_file("subject,age", f"{IDS[0]},9", name="b.csv"),
    )
    assert (
        "now count twice. If they are the same people, add --column participant=code"
        in tidied(first, second)[1]
    )


def test_two_spellings_of_one_id_are_pointed_out(csv_file, tidied):
    printed = tidied(csv_file("subject,x", "ann,1", "ＡNN,2", "7,3", "7.0,4", "70,5"))[1]
    assert "different people: ann / ＡNN, 7 / 7.0." in printed


def test_a_second_row_of_question_texts_is_nobody(csv_file, tidied):
    path = csv_file("age,q1", "Your age in years,big : bigger :: strong : ?", "30,stronger", "41,x")
    table, notes = read(path)
    assert table[["participant", "b", "response"]].to_numpy().tolist() == [
        ["1", "strong", "stronger"],
        ["2", "strong", "x"],
    ]
    assert "second header (line 2)" in notes
    table, printed = tidied(csv_file("age,q1", "Age,Response", "30,4"), "--column", "participant=row")
    assert len(table) == 2 and "Line 2 is read as data" in printed
    assert read_export(csv_file("subject,age,town", "ann,NA,Bath", "bob,30,York")).notes() == []


def timed(csv_file, header, *times, name="answers.csv"):
    rows = ([name, f"a{number}", "b", "c", "d", time] for number, time in enumerate(times))
    return csv_file(f"participant,a,a_star,b,response,{header}", *rows, name=name)


@pytest.mark.parametrize("times", [("5.2371", "0.876"), ("1.234", "0.876"), ("12", "3"), ("1,5", "0,8")])
def test_times_that_look_like_seconds_need_their_unit(yoked, csv_file, times):
    path = timed(csv_file, "rt", *times)
    assert "look like seconds" in (said := yoked("import", path, status=2).stderr)
    assert "--column rt_s=rt" in said and "--column rt_ms=rt" in said
    expected = [1000 * float(time.replace(",", ".")) for time in times]
    assert read(path, rt_s="rt")[0]["rt_ms"].tolist() == pytest.approx(expected)
    assert read(timed(csv_file, "RT (s)", *times))[0]["rt_ms"].tolist() == pytest.approx(expected)


def test_milliseconds_are_said_to_be_assumed_or_odd(csv_file):
    table, notes = read(timed(csv_file, "rt", "850", "-1", "-1"))
    assert table["rt_ms"][0] == 850 and "rt is taken to be in milliseconds" in notes
    table, notes = read(timed(csv_file, "rt", "5", "7"), rt_ms="rt")
    assert table["rt_ms"].tolist() == [5, 7] and "median is 6. If it is in seconds" in notes


def test_one_file_in_seconds_is_found_in_a_folder(csv_file, tmp_path):
    timed(csv_file, "rt", "900", "800", "700")
    timed(csv_file, "rt", "0.9", name="lab.csv")
    with pytest.raises(UserError, match=r"lab\.csv: the times in rt look like seconds"):
        read(tmp_path)


def test_the_unit_can_be_saved_and_overruled(csv_file, folder):
    append(folder / "study.toml", '[import.columns]\nrt_s = "secs"')
    path = timed(csv_file, "secs", "2.5")
    assert read(path, study=Study(folder))[0]["rt_ms"].tolist() == [2500]
    assert read(path, study=Study(folder), rt_ms="secs")[0]["rt_ms"].tolist() == [2.5]
    with pytest.raises(UserError, match="both rt_ms and rt_s"):
        read(path, rt_ms="secs", rt_s="secs")


def psiturk(csv_file, *trials):
    return csv_file(*(["W:A", at, 1700000000000, json.dumps(trial)] for at, trial in enumerate(trials)))


def test_lists_are_a_task_s_only_if_they_hold_words(yoked, csv_file):
    printed = yoked("import", psiturk(csv_file, ["cup", 512, "f", 1], ["oak", "red", "j", 730])).stdout
    assert "No analogy answers found" in printed and "1 participant, 2 rows" in printed
    table, notes = read(psiturk(csv_file, [*BIG.values(), "stronger"], [*HOT.values(), ""]))
    assert table["response"].tolist() == ["stronger", ""]
    assert "2 lists of 4 values taken to be the analogy task's a, a_star, b, response" in notes


def test_a_table_that_fits_two_tasks_is_said_to(yoked, csv_file):
    printed = yoked("import", csv_file("participant,a,a_star,b,scene,response", "p,x,y,z,XX,w")).stdout
    assert "fits the tasks analogy and verification, and is read as analogy" in printed


def test_an_import_runs_once(yoked, csv_file, monkeypatch):
    tasks, find = [], responses.find_answers
    monkeypatch.setattr(
        responses, "find_answers", lambda *both: tasks.append(both[1].task.name) or find(*both)
    )
    yoked("import", csv_file("participant,quantifier,scene,response", "p,all,XX,true"))
    assert tasks == ["verification"]


def test_jspsych_6_keys_and_buttons_are_responses(csv_file):
    rows = ["key,0,74,", "key,1,null,", "key,2,37,", "button,3,,0"]
    table = read_export(csv_file("trial_type,trial_index,key_press,button_pressed", *rows)).table
    assert table["response"].tolist() == ["j", "", "arrowleft", "0"]


def test_ibex_s_raw_results_point_to_the_right_file(tmp_path):
    (tmp_path / "raw_results").write_text(
        '#\n# Results on Friday.\n#\n[true,3,["Answer"],[[[0,"x"]]],"ab",false]'
    )
    with pytest.raises(UserError, match="Give the file `results`"):
        read_export(tmp_path / "raw_results")
