import openpyxl
import pytest

from analysis.load.importers.exports import read_export
from analysis.load.importers.overview import contents
from stimuli.support.errors import UserError

NAMES = "StartDate,Status,Finished,ResponseId,Q1,Q1\n"
LABELS = "Start Date,Response Type,Finished,Response ID,big : bigger :: fat : ?,Second\n"
IMPORT_IDS = ",".join(['"{""ImportId"":""x""}"'] * 6) + "\n"
RESPONSES = "2024-01-01,0,True,R_a,none,x\n2024-01-01,Survey Preview,1,R_b,no,y\n2024-01-02,0,0,R_c,NA\n"
IBEX = """\
# Columns below this comment are as follows:
# 1. Results reception time.
# 2. MD5 hash of participant's IP address.
# 3. Controller name.
# 4. Order number of item.
# 5. Inner element number.
# 6. Label.
# 7. Latin Square Group.
# 8. Value.
# 9. Comments.
1600000000,aa,PennController,1,0,test,NULL,"well%2C 100%252C,NULL
# 9. id.
# 10. Comments.
1600000000,bb,PennController,1,0,test,NULL,two%0Alines,007,NULL
1600000000,bb,PennCon
"""


def test_a_plain_table_is_left_as_it_is(read):
    imported = read(
        "Pilot\n\nTimestamp;Subject;A*;Answer\n2024;007;none;NA\n", expected=("subject", "a_star")
    )
    assert imported.format == "table"
    assert imported.table.to_dict("index") == {
        4: {"timestamp": "2024", "subject": "007", "a_star": "none", "answer": "NA"}
    }
    assert imported.questions["a_star"] == "A*" and str(imported.places[4]).endswith("export.csv, line 4")


@pytest.mark.parametrize("headers", [LABELS + IMPORT_IDS, LABELS, IMPORT_IDS, ""])
def test_qualtrics_with_any_of_its_header_rows(read, headers):
    imported = read(NAMES + headers + RESPONSES)
    assert imported.one_row_a_person
    assert imported.table[["participant", "finished", "q1", "q1_2"]].to_numpy().tolist() == [
        ["R_a", "true", "none", "x"],
        ["R_c", "false", "NA", ""],
    ]
    assert imported.questions["q1"] == ("big : bigger :: fat : ?" if LABELS in headers else "Q1")
    assert "1 unfinished response" in contents(imported) and "preview" in imported.notes()[0]


def test_qualtrics_without_its_first_header_row(read):
    imported = read(LABELS + IMPORT_IDS + RESPONSES.replace("Survey Preview", "0"))
    assert imported.table["participant"].tolist() == ["R_a", "R_b", "R_c"]


def test_qualtrics_as_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for line in (NAMES + LABELS + RESPONSES).splitlines():
        book.active.append(line.split(","))
    book.save(tmp_path / "survey.xlsx")
    imported = read_export(tmp_path / "survey.xlsx")
    assert (imported.format, imported.table["q1"].tolist()) == ("Qualtrics", ["none", "NA"])


@pytest.mark.parametrize(
    "text", ["Timestamp,Why?\n1/1/24,x\nTotal,1\n", "trial_type,trial_index,response\nkey,0,x\n,7,\n"]
)
def test_a_row_of_totals_is_no_answer(read, text):
    imported = read(text)
    assert len(imported.table) == 1 and "(line 3)" in imported.notes()[0]


def test_a_reshaped_qualtrics_export_is_a_plain_table(read):
    assert read("ResponseId,Finished,item,response\nR_a,1,x,y\nR_a,1,z,w\n").format == "table"


def test_a_zipped_form_with_an_address_and_a_ragged_row(read, zipped):
    form = "Zeitstempel,Username,a : b :: c : ?\n1.1.24,kim@example.org,d\n2.1.24,lee@example.org,e,f\n"
    imported = read(zipped({"form.csv": form, "__MACOSX/._form.csv": b"\0"}), "form.zip")
    assert imported.format == "Google Forms"
    assert imported.table.to_numpy().tolist() == [["form-1", "1.1.24", "d"]]
    assert list(imported.questions.values()) == ["Zeitstempel", "a : b :: c : ?"]
    assert "form.csv, line 3" in imported.notes()[0] and "username" in imported.notes()[1]


def test_an_answer_that_looks_like_an_address_keeps_its_column(read):
    assert "response" in read("id,response\n1,kim@example.org\n2,cat\n").table


def test_mturk_crowd_form_answers_become_columns(read):
    imported = read('HITId,WorkerId,Input.A,Answer.taskAnswers\nH,W,big,"[{""word"":""bigger""}]"\n')
    assert imported.table.to_dict("records") == [
        {"participant": "W", "hitid": "H", "input.a": "big", "answer.word": "bigger"}
    ]


def test_prolific(read):
    imported = read("Submission id,Participant id,Status,Time taken,Age\ns1,05e1,APPROVED,300,31\n")
    assert imported.format == "Prolific"
    assert imported.table.loc[1, ["participant", "age"]].tolist() == ["05e1", "31"]


def test_pcibex_escapes_changed_columns_and_people_in_one_second(read):
    imported = read(IBEX)
    assert imported.table[["value", "id", "comments"]].to_numpy().tolist() == [
        ['"well, 100%2C', "", "NULL"],
        ["two\nlines", "007", "NULL"],
    ]
    assert imported.table["participant"].nunique() == 2 and "aa" not in set(imported.table.loc[1])
    assert "(line 15)" in imported.notes()[0]


def test_a_folder_of_plain_tables_names_each_file(tmp_path):
    for name in ("p1.csv", "p2.csv"):
        (tmp_path / name).write_text("item,response\nx,y\n")
    assert read_export(tmp_path).table["file"].tolist() == ["p1.csv", "p2.csv"]


@pytest.mark.parametrize(
    ("other", "cause"),
    [(IBEX, "several kinds"), (NAMES + LABELS.replace("fat", "tall") + RESPONSES, "another question")],
)
def test_exports_that_do_not_belong_together_are_not_mixed(tmp_path, other, cause):
    (tmp_path / "a.csv").write_text(NAMES + LABELS + RESPONSES)
    (tmp_path / "b.csv").write_text(other)
    with pytest.raises(UserError, match=cause):
        read_export(tmp_path)
