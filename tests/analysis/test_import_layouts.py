"""Each tool's way to lay out the same answers gives the same responses table."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.load.importers.columns import Options
from analysis.load.importers.exports import read_exports
from analysis.load.importers.fitting import best_fitting
from analysis.load.importers.responses import read_responses
from analysis.people import prepare
from analysis.settings import AnalysisSettings
from stimuli.study import Study
from stimuli.support.errors import UserError
from tests.editing import append

STUDY = Study.template()
BIG, HOT, UP = "big:bigger::strong", "hot:cold::ice cream", "up:down::left"
ASK_BIG, ASK_HOT = "1. big is to bigger as strong is to ___", "<b>hot</b> : cold :: ice cream : ?"
BOTH = [[BIG, "stronger"], [HOT, "soup"]]
KEY = ("label,a,a_star,b,b_star,kind", "Q1,big,bigger,strong,stronger,", "Q2,hot,cold,ice cream,soup,catch")
PID = "5f3c1b2a9d8e7f6a5b4c3d2e"


def read(*paths, items=None, **columns):
    table, notes = read_responses(paths, STUDY, False, Options(columns, items))
    return table, "\n".join(notes)


def given_answers(table):
    return table[["item", "response"]].to_numpy().tolist()


def qualtrics(questions, *rows):
    names = ["StartDate", "Status", "IPAddress", "ResponseId", *(f"Q{n + 1}" for n in range(len(questions)))]
    return [
        names,
        ["Start Date", "Response Type", "IP Address", "Response ID", *questions],
        [json.dumps({"ImportId": name}) for name in names],
        *(["2024-01-01", status, "203.0.113.1", person, *cells] for status, person, *cells in rows),
    ]


def survey(response, **fields):
    return {"trial_type": "survey-text", "rt": 900, "response": response, **fields}


@pytest.fixture
def jspsych(tmp_path):
    def write(*trials, name="run.json"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps([{**trial, "trial_index": at} for at, trial in enumerate(trials)]))
        return path

    return write


@pytest.mark.parametrize(
    "rows",
    [
        [["Subject", ASK_BIG, ASK_HOT], "s,stronger,soup"],
        [[ASK_BIG, ASK_HOT], "stronger,soup"],
        [["Timestamp", ASK_BIG, f"{ASK_BIG} [Score]", ASK_HOT], "2024/01/01,stronger,1 / 1,soup"],
        qualtrics([ASK_BIG, ASK_HOT], ("1", "R_0", "x", "y"), ("0", "R_1", "stronger", "soup")),
        ["participant,prompt,answer", ["p", ASK_BIG, "stronger"], ["p", ASK_HOT, "soup"]],
        [
            "HITId,WorkerId,Input.A,Input.B,Input.C,Answer.text",
            "h1,W,big,bigger,strong,stronger",
            "h2,W,hot,cold,ice cream,soup",
        ],
        [
            "HITId,WorkerId,Input.q1,Input.q2,Answer.word1,Answer.word2",
            ["h1", "W", ASK_BIG, ASK_HOT, "stronger", "soup"],
        ],
    ],
    ids=["wide", "no ids", "Google Forms", "Qualtrics", "question cell", "MTurk", "MTurk numbered"],
)
def test_tables_and_what_import_writes_of_them(yoked, csv_file, tmp_path, rows):
    path = csv_file(*rows)
    table, _ = read(path)
    assert given_answers(table) == BOTH
    assert (
        "Found 2 analogy answers to 2 items" in yoked("import", path, "--out", tmp_path / "tidy.csv").stdout
    )
    again, notes = read(tmp_path / "tidy.csv")
    assert again[table.columns].equals(table)
    assert notes == ""


INSTRUCTIONS = {"trial_type": "html-keyboard-response", "stimulus": "up : down :: left : ?", "response": " "}
BIG_DATA, HOT_DATA = (
    dict(zip("ABC", item.replace("::", ":").split(":"), strict=True)) for item in (BIG, HOT)
)


@pytest.mark.parametrize(
    "trials",
    [
        [survey({"Q0": "stronger"}, stimulus=ASK_BIG), survey({"Q0": "soup"}, stimulus=ASK_HOT)],
        [survey({"Q0": "stronger", "Q1": "soup"}, questions=[{"prompt": ASK_BIG}, {"prompt": ASK_HOT}])],
        [survey({"x": "stronger", "y": "soup"}, stimulus=json.dumps({"y": ASK_HOT, "x": ASK_BIG}))],
        [survey({ASK_BIG: "stronger", "age": "31", ASK_HOT: "soup"})],
        [
            {"trial_type": "html-keyboard-response", "stimulus": "+", "response": None, **BIG_DATA},
            survey({"answer": "stronger", "sure": "yes"}, **BIG_DATA),
            survey({"Q0": "soup"}, **HOT_DATA),
        ],
    ],
    ids=["stimulus", "questions", "stimulus by name", "names", "data"],
)
def test_jspsych_answers_without_the_other_screens(jspsych, trials):
    table, notes = read(jspsych(INSTRUCTIONS, *trials))
    assert given_answers(table) == BOTH
    assert "not an answer (record 1" in notes


def test_one_of_several_answers_to_an_item_is_chosen_by_the_user(jspsych):
    path = jspsych(survey({"sure": "yes", "word": "stronger"}, **BIG_DATA))
    with pytest.raises(UserError, match="several answers about one item: sure, word"):
        read(path)
    assert given_answers(read(path, response="word")[0]) == BOTH[:1]


def test_pcibex_gives_the_final_text(tmp_path):
    names = ["Time results were received", "MD5 hash of participant's IP address", "Controller name"]
    names += ["Item number", "Element number", "Type", "Group", "PennElementType", "PennElementName"]
    names += ["Parameter", "Value", "EventTime", "Sentence"]
    events = ["PennController,0,_Trial_,Start", "TextInput,t,First,s", "TextInput,t,Final,stronger"]
    lines = [
        "# Columns below this comment are as follows:",
        *(f"# {n}. {x}." for n, x in enumerate(names, 1)),
    ]
    lines += [f"1590427228,{'0' * 32},PennController,1,0,t,NULL,{event},15,{ASK_BIG}" for event in events]
    (tmp_path / "results.csv").write_text("\n".join(lines))
    table, notes = read(tmp_path / "results.csv")
    assert given_answers(table) == BOTH[:1]
    assert "2 rows not used" in notes


def test_a_question_that_is_not_recognised_is_counted_apart(csv_file):
    _, notes = read(csv_file("participant,prompt,answer", ["p", ASK_BIG, "x"], "p,big/bigger/strong,y"))
    assert "1 row not used: its question or label is not that of an item (line 3)" in notes


def test_another_list_s_question_is_not_a_blank_but_a_skipped_one_is(csv_file):
    header = ["participant", *(f"a : b :: c{number} : ?" for number in range(5))]
    rows = [
        "p,w,w,,,w",
        "q,w,w,,,w",
        "r,,,w,w,w",
        "s,,,w,w,w",
        "skips,,,w,,w",
        "tester,w,w,w,w,w",
        "gone,,,,,",
    ]
    table, notes = read(csv_file(header, *rows[:5], rows[6]))
    assert table.groupby("participant").size().tolist() == [3] * 5
    assert table.query("response == ''")[["participant", "b"]].to_numpy().tolist() == [["skips", "c3"]]
    assert "no answer to any item (line 7)" in notes
    assert "1 taken as left blank, 10 as never shown" in notes
    table, _ = read(csv_file(header, *rows[:4], rows[5]))
    assert not table["response"].eq("").any()


def test_qualtrics_own_mark_of_a_skipped_question_decides(csv_file):
    rows = qualtrics([ASK_BIG, ASK_HOT], ("0", "R_1", "x", "y"), ("0", "R_2", "-99", ""))
    assert given_answers(read(csv_file(*rows))[0].query("participant == 'R_2'")) == [[BIG, ""]]


def test_an_item_in_two_lists_is_answered_once(csv_file):
    rows = qualtrics([ASK_BIG, ASK_BIG], ("0", "R_1", "x", "y"), ("0", "R_2", "", "z"))
    assert read(csv_file(*rows))[0]["response"].tolist() == ["x", "y", "z"]


@pytest.mark.slow
@given(st.lists(st.lists(st.sampled_from(["", "x", "none"]), min_size=3, max_size=3), max_size=6))
def test_no_answer_in_a_wide_table_is_lost_or_moved(tmp_path_factory, rows):
    rows = [["x", "", ""], *rows]
    path = tmp_path_factory.getbasetemp() / "wide.csv"
    lines = (",".join([f"p{number}", *row]) for number, row in enumerate(rows))
    path.write_text("\n".join(["participant,a:b::0,a:b::1,a:b::2", *lines]))
    found = read(path)[0].query("response != ''")[["participant", "b", "response"]].to_numpy().tolist()
    assert found == [
        [f"p{n}", str(b), cell] for n, row in enumerate(rows) for b, cell in enumerate(row) if cell
    ]


@pytest.mark.parametrize(
    "rows",
    [
        qualtrics(["First", "Second"], ("0", "R_1", "stronger", "soup")),
        ["subject,item,response", "s,q1,stronger", "s,Q2,soup"],
        ["HITId,WorkerId,Answer.Q1,Answer.Q2", "h,W,stronger,soup"],
    ],
)
def test_labels_are_looked_up_in_the_items_file(csv_file, rows):
    table, _ = read(csv_file(*rows), items=csv_file(*KEY, name="key.csv"))
    assert given_answers(table) == BOTH
    assert table[["kind", "b_star"]].to_numpy().tolist() == [["test", "stronger"], ["catch", "soup"]]


def test_items_make_exclusions_work_and_mismatches_are_named(csv_file):
    catches = [f"x{number},y,z" for number in range(4)]
    key = csv_file(
        "a,a_star,b,b_star,kind,cost", *(f"{x},w,catch," for x in catches), "a,b,c,d,,low", name="k.csv"
    )
    rows = [f"{who},{item},{said}" for who, said in ("pw", "qv") for item in (*catches, "up,down,left")]
    table, notes = read(csv_file("participant,a,a_star,b,response", *rows), items=key)
    assert prepare(table, STUDY, AnalysisSettings()).participants["included"].tolist() == [True, False]
    assert f"lacks 1 answered item: {UP}" in notes
    assert "nobody answered 1 item: a:b::c" in notes


def test_one_label_for_two_items_is_refused(csv_file):
    with pytest.raises(UserError, match="line 4: label 'q1' is also that of another item"):
        read(csv_file("subject,Q1", "s,x"), items=csv_file(*KEY, "q1,up,down,left,,", name="key.csv"))


def test_labels_of_verification_items_choose_that_task(csv_file):
    options = Options(items=csv_file("label,quantifier,scene", "Q1,all,XXO", name="key.csv"))
    path = csv_file("subject,Q1", "s,Yes")
    study = best_fitting(read_exports([path], options), [STUDY, Study.template("conservativity")], options)
    table, _ = read_responses([path], study, False, options)
    assert table[["truth", "response"]].to_numpy().tolist() == [["true", "Yes"]]


def test_codes_of_keys_and_buttons_are_pointed_out(csv_file):
    path = csv_file("subject,quantifier,scene,response", "p,all,XX,j", "q,all,XX,0")
    _, notes = read_responses([path], Study.template("conservativity"), False)
    assert "1 answer neither true nor false, and so scored as wrong: j" in notes[0]
    assert "0 as false" in notes[1]


def test_unclear_columns_are_shown_with_the_option_to_add(csv_file, folder):
    path = csv_file(
        "HITId,WorkerId,Input.q,Answer.text,Answer.comment", ["h", "W", ASK_BIG, "stronger", "fun"]
    )
    with pytest.raises(UserError, match=r"(?s)answer.comment +fun.*Add --column response=answer.text or"):
        read(path)
    with pytest.raises(UserError, match=r"Did you mean --column response=answer\.text"):
        read(path, response="Answer.txt")
    assert given_answers(read(path, response="Answer.text")[0]) == BOTH[:1]
    append(folder / "study.toml", '[import.columns]\nresponse = "Answer.text"')
    assert given_answers(read_responses([path], Study(folder), own_items=True)[0]) == BOTH[:1]


def test_chosen_columns_can_take_each_other_s_names(csv_file):
    path = csv_file("who,b,a,third,response,typed", "p,big,bigger,strong,junk,stronger")
    table, _ = read(path, participant="Who", a="b", a_star="a", b="third", response="typed")
    assert given_answers(table) == BOTH[:1]


def test_numbers_and_file_names_are_not_taken_for_one_person(csv_file, jspsych, tmp_path):
    (tmp_path / "lists").mkdir()
    header = "subject,a,a_star,b,response"
    files = [csv_file(header, f"1,x,y,z,{name}", name=f"lists/{name}.csv") for name in "ab"]
    for paths in (files, [tmp_path / "lists"]):
        table, notes = read(*paths)
        assert table["participant"].tolist() == ["a.csv:1", "b.csv:1"]
        assert "a different person in each: 1" in notes
        table, notes = read(*paths, participant="subject")
        assert table["participant"].tolist() == ["1", "1"]
        assert "the same person in each: 1" in notes
    runs = [jspsych(survey({"Q0": "x"}, **BIG_DATA), name=f"{name}/data.json") for name in "ab"]
    forms = [
        csv_file(["Timestamp", ASK_BIG], f"2024/01/{day},x", name=f"{name}/form.csv")
        for name, day in (("a", 10), ("b", 11))
    ]
    table, notes = read(*runs, *forms)
    assert table["participant"].nunique() == 4
    assert "1 participant has exactly the same rows in two files" in notes


def test_prolific_is_joined_by_an_id_given_on_another_screen(csv_file, jspsych):
    people = csv_file(
        "Submission id,Participant id,Status,Age", f"1,{PID},APPROVED,31", "2,other,RETURNED,40"
    )
    answer = survey({"Q0": "x"}, **BIG_DATA)
    first, second = jspsych(survey({"id": f" {PID} "}), answer), jspsych(answer, name="second.json")
    table, notes = read(people, first, second)
    assert table["participant_age"].tolist() == ["31", ""]
    assert "1 participant has none: second. 1 record matches nobody: other." in notes
    assert read(first, participant="id")[0]["participant"].tolist() == [PID]
    with pytest.raises(UserError, match="holds no answers"):
        read(people)


def test_every_unreadable_file_is_named(csv_file, tmp_path):
    with pytest.raises(UserError, match=r"(?s)empty.csv: .*absent.csv: no such file.*The other files"):
        read(csv_file(name="empty.csv"), csv_file("subject,x", "s,1"), tmp_path / "absent.csv")
