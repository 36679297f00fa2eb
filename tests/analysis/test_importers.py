import json

import pytest

from analysis.load.importers.responses import read_responses
from stimuli.study import Study

HEADER = "participant,a,a_star,b,response"


def read(*paths):
    return read_responses(paths, Study.template(), own_items=False)


def answers(table):
    return table[["participant", "item", "response"]].to_numpy().tolist()


def test_psiturk_rows_of_both_shapes_are_read_and_the_rest_counted(csv_file):
    values = [
        {"phase": "INSTRUCTIONS"},
        ["Man", "woman", "king", "queen"],
        {"A": "hot", "B": "cold", "C": "ice  cream", "answer": 'a "b", c', "rt": 812},
        {"A": "up", "B": "down", "C": "left", "answer": None},
    ]
    rows = [["w:1", at, 1500000000000, json.dumps(value)] for at, value in enumerate(values)]
    table, notes = read(csv_file(*rows, ["w:1", 4, 1500000000000, '{"A": "cut']))
    assert answers(table) == [
        ["w:1", "man:woman::king", "queen"],
        ["w:1", "hot:cold::ice cream", 'a "b", c'],
        ["w:1", "up:down::left", ""],
    ]
    assert table["rt_ms"][1] == 812
    assert "not an answer (line 1)" in notes[1]
    assert "no valid JSON in the fourth column (line 5)" in notes[0]


@pytest.mark.parametrize(
    "data",
    [
        f"{HEADER}\n007,café,tea,none,NA\n".encode(),
        "Pilot\n\nSubject;A;A*;B;Answer\r\n007;Café;tea;none;NA\r\n;;;;\r\n".encode("cp1252"),
        "WorkerId\tA\tB\tC\tResponse\n007\tcafé\ttea\tnone\tNA\n".encode("utf-16"),
    ],
)
def test_files_as_people_save_them(tmp_path, data):
    (tmp_path / "answers.csv").write_bytes(data)
    assert answers(read(tmp_path / "answers.csv")[0]) == [["007", "café:tea::none", "NA"]]


def test_rows_without_a_person_or_an_item_are_counted(csv_file):
    table, notes = read(csv_file(HEADER, ",x,y,z,w", "p,x,,z,w", "p,x,y,z,w"))
    assert answers(table) == [["p", "x:y::z", "w"]]
    assert "no participant (line 2)" in notes[0]
    assert "a_star is empty (line 3)" in notes[1]


def test_a_key_or_domain_in_one_file_holds_for_all(csv_file):
    described = csv_file(f"{HEADER},b_star,target_domain", "p,x,y,z,w,w,Letter", name="first.csv")
    table, notes = read(csv_file(HEADER, "p,X,y,z,v"), described)
    assert table[["b_star", "target_domain"]].to_numpy().tolist() == [["w", "letter"]] * 2
    assert "more than one file" in notes[0]


def test_green_analogies_give_the_published_counts(shared):
    table, _ = read(shared / "data/green-analogies/trialdata.csv")
    assert (table["participant"].nunique(), len(table), table["item"].nunique()) == (63, 2754, 85)
