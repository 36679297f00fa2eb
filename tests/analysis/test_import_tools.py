"""Gorilla, magpie and PsychoPy, laid out as those tools write them."""

import pytest

from analysis.load.importers.columns import Options
from analysis.load.importers.responses import read_responses
from stimuli.study import Study
from stimuli.support.errors import UserError

STUDY = Study.template()
BIG, HOT = "big is to bigger as strong is to ___", "hot is to cold as wet is to ___"


def read(*paths, study=STUDY, items=None, **columns):
    table, notes = read_responses(paths, study, False, Options(columns, items))
    found = table.filter(["participant", "response", "rt_ms"]).astype(object)
    return found.where(found.notna(), None).to_numpy().tolist(), "\n".join(notes)


ZONES = (
    "Event Index,Participant Public ID,Participant Private ID,Trial Number,Screen Name,Zone Name,Zone Type,"
    "Reaction Time,Response,Timed Out,ANSWER,prompt",
    "1,,700101,BEGIN TASK,,,,,,,,",
    f"2,,700101,1,Cross,Zone1,fixation,500,,,stronger,{BIG}",
    f"3,,700101,1,Ask,Zone1,content_audio,20,AUDIO STARTED,,stronger,{BIG}",
    f"4,,700101,1,Ask,Zone2,response_text_entry,2100.5,strongest,,stronger,{BIG}",
    f"5,,700101,1,Pause,Zone1,timelimit_screen,900,,1,stronger,{BIG}",
    f"6,,700101,2,Ask,Zone3,timelimit_screen,9000,,1.0,dry,{HOT}",
    "7,,700101,END TASK,,,,,,,,",
    f"1,,700102,1,Ask,Zone2,response_text_entry,1800,dry,,dry,{HOT}",
    "END OF FILE",
)
COMPONENTS = (
    "Event Index,Participant Private ID,Trial Number,Display,Screen,Response Type,Response,Reaction Time,"
    "Component Name,Object Name,Spreadsheet: A,Spreadsheet: B,Spreadsheet: C,Spreadsheet: Answer",
    "1,700101,BEGIN TASK,,,info,BEGIN,,,,,,,",
    "2,700101,1,Trial,Ask,action,stro,900,Text Entry,Box,big,bigger,strong,stronger",
    "3,700101,1,Trial,Ask,response,strongest,2100.5,Text Entry,Box,big,bigger,strong,stronger",
    "4,700101,1,Trial,Ask,continue,,2101,Click To Continue,Next,big,bigger,strong,stronger",
    "5,700101,2,Trial,Ask,timedOut,,9000,Time Limit,Screen,hot,cold,wet,dry",
    "1,700102,1,Trial,Ask,response,dry,1800,Text Entry,Box,hot,cold,wet,dry",
    "2,700102,1,Example,Show,timedOut,,3000,Time Limit,Screen,up,down,left,right",
    "END OF FILE,,,,,,,,,,,,,",
)
GORILLA = [["700101", "strongest", 2100.5], ["700101", "", 9000], ["700102", "dry", 1800]]


@pytest.mark.parametrize("rows", [ZONES, COMPONENTS], ids=["zones", "components"])
def test_gorilla_tasks_give_answers_and_time_outs_but_no_other_event(yoked, csv_file, tmp_path, rows):
    answers, notes = read(csv_file(*rows))
    assert answers == GORILLA
    assert "Gorilla's mark of a beginning or an end (line 2" in notes
    assert "not an answer (line 3" in notes
    assert "2 participants" in yoked("import", csv_file(*rows), "--out", tmp_path / "tidy.csv").stdout
    assert read(tmp_path / "tidy.csv") == (GORILLA, "")


def test_a_gorilla_trial_with_two_answers_asks_which(csv_file):
    path = csv_file(*ZONES, f"2,,700102,1,Sure,Zone1,response_button_text,700,yes,,dry,{HOT}")
    with pytest.raises(UserError, match="several answers about one item: Ask Zone2, Sure response_button"):
        read(path)
    assert read(path, response="Ask Zone2", rt_ms="Reaction Time")[0] == GORILLA


@pytest.mark.parametrize(
    "rows",
    [
        [
            "Event Index,Participant Private ID,Question Key,Response",
            *("1,700101,BEGIN QUESTIONNAIRE,", "2,700101,Q1,stronger", "3,700101,Q1-quantised,2"),
        ],
        [
            "Event Index,Participant Private ID,Question,Response Type,Key,Response,Object Name",
            *(f"1,700101,{BIG},response,value,stronger,Pick", f"2,700101,{BIG},response,quantised,2,Pick"),
        ],
        ["Event Index,Participant Private ID,Q1,Q1-quantised", "1,700101,stronger,2"],
        [
            f"Event Index,Participant Private ID,{BIG} object-2 Response,{BIG} object-2 Quantised",
            "1,700101,stronger,2",
        ],
    ],
    ids=["long", "newer long", "wide", "newer wide"],
)
def test_gorilla_questionnaires(csv_file, rows):
    key = csv_file("label,a,a_star,b", "Q1,big,bigger,strong", name="key.csv")
    assert read(csv_file(*rows, "END OF FILE"), items=key)[0] == [["700101", "stronger"]]


def test_a_gorilla_download_has_a_file_for_each_node(csv_file, tmp_path):
    header = "Event Index,Participant Private ID,Question Key,Response"
    csv_file(*ZONES, name="task-a.csv")
    csv_file(header, "1,700101,age,31", "END OF FILE", name="questionnaire-b.csv")
    csv_file(header, "END OF FILE", name="questionnaire-c.csv")
    assert read(tmp_path)[0] == GORILLA


@pytest.mark.parametrize("time", ["RT", "responseTime"])
def test_magpie_goes_by_its_submissions(csv_file, time):
    rows = [f"11,5,cat,NA,300,{BIG}", f"11,5,cat,stronger,901,{BIG}", f"12,5,cat,,902,{BIG}"]
    answers, notes = read(csv_file(f"submission_id,experiment_id,subject,response,{time},question", *rows))
    assert answers == [["11", "stronger", 901], ["12", "", 902]]
    assert "1 cell with magpie's NA" in notes and "not an answer (line 2)" in notes


def test_magpie_submissions_with_one_prolific_id_are_one_person(csv_file):
    rows = [f"11,1,5fab,x,{BIG}", f"12,1,5fab,y,{HOT}", f"13,1,null,z,{BIG}"]
    answers, notes = read(csv_file("submission_id,experiment_start_time,prolific_pid,answer,question", *rows))
    assert answers == [["5fab", "x"], ["5fab", "y"], ["13", "z"]]
    assert "more than one submission, and taken to be the same person in each: 5fab" in notes


def psychopy(person, *typed, date="2024-01-05_10h00.01.500"):
    dialog = [person, date, "analogies", "2023.2.3", ""]
    return [
        "prompt,answer,trials.thisRepN,start.keys,start.rt,box.text,done.keys,done.rt,"
        "participant,date,expName,psychopyVersion,",
        ["", "", "", "space", "4.1", "", "", "", *dialog],
        *([BIG, "stronger", "0", "", "", text, "return", "1.234", *dialog] for text in typed),
    ]


def test_a_psychopy_folder_has_a_file_for_each_person(yoked, csv_file, tmp_path):
    (folder := tmp_path / "data").mkdir()
    for name, person, text in (("a", "1", "None"), ("b", "1", "strong"), ("c", "", "")):
        csv_file(*psychopy(person, text), name=f"data/{name}.csv")
        csv_file("0.5 \tEXP \tline, with a comma", "0.6", name=f"data/{name}.log")
    csv_file("prompt,n,box.text_raw,order", f"{BIG},1,'None',0", name="data/atrials.csv")
    answers, notes = read(folder)
    assert answers == [["a.csv:1", "None", 1234], ["b.csv:1", "strong", 1234], ["c", "", 1234]]
    assert "Answers were read from box.text" in notes and "from done.rt, in seconds" in notes
    assert "4 files of another kind not used" in notes and "without a participant id" in notes
    yoked("import", folder, "--out", tmp_path / "tidy.csv")
    assert read(tmp_path / "tidy.csv") == (answers, "")


def test_pavlovia_s_database_has_all_sessions_in_one_file(csv_file):
    path = csv_file(*psychopy("1", "x", date="mon"), *psychopy("1", "y", date="tue")[1:])
    assert [row[0] for row in read(path)[0]] == ["mon:1", "tue:1"]
    assert [row[0] for row in read(path, participant="participant")[0]] == ["1", "1"]


def test_psychopy_keys_and_their_own_times(csv_file):
    study = Study.template("conservativity")
    header = "quantifier,scene,loop.thisTrialN,key.keys,key.rt,next.keys,next.rt,participant"
    rows = ["all,XX,0,['true'],[0.5],space,2,ann", "all,XA,1,None,,space,3,ann"]
    assert read(csv_file(header, *rows), study=study)[0] == [["ann", "true", 500], ["ann", "", None]]


@pytest.mark.parametrize("other", ["comment.text", "response"])
def test_psychopy_asks_which_of_two_columns_is_the_answer(csv_file, other):
    path = csv_file(f"prompt,trials.this Rep N,box.text,{other},participant", f"{BIG},0,strong,stronger,ann")
    with pytest.raises(UserError, match=f"response=box.text or --column response={other}"):
        read(path)
    assert read(path, response="box.text")[0] == [["ann", "strong"]]


def test_a_psychopy_loop_summary_has_a_cell_for_each_repetition(csv_file):
    answers, notes = read(
        csv_file(
            "prompt,n,box.text_raw,,done.rt_mean,done.rt_raw,,done.rt_std,order,",
            f"{BIG},2,'stronger','strong',2,1.5,2.5,0.5,0,2",
            f"{HOT},1,'dry',--,3,3,--,0,1,--",
            "up is to down as left is to ___,0,--,--,--,--,--,--,--,--",
            *("", "extraInfo", "participant,ann", "session,001"),
        )
    )
    assert answers == [["ann", "stronger", 1500], ["ann", "strong", 2500], ["ann", "dry", 3000]]
    assert "never run (line 4)" in notes
