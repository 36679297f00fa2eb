import csv
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stimuli.support.errors import UserError
from stimuli.support.files import decode
from stimuli.support.tables import read_table, table_text, write_table

COLUMNS = ["a", "a_star", "response"]
CELL = st.text("a1é字 ,;|\t\n\r\"'=+-@", max_size=6)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.csv"


def read(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path, COLUMNS)


@settings(max_examples=150)
@given(st.lists(st.tuples(CELL, st.just("filled"), CELL), max_size=6))
def test_what_is_written_is_read_back_but_for_line_endings(path, rows):
    write_table(pd.DataFrame(rows, columns=COLUMNS), path)
    expected = [[cell.replace("\r\n", "\n").replace("\r", "\n") for cell in row] for row in rows]
    assert read_table(path, COLUMNS).to_numpy().tolist() == expected


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_file_as_people_save_it(path, separator, encoding, ending):
    rows = [["café", "très, déjà", "l’été"], ["garçon", "x|y;z", ""]]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=ending).writerows(
        [["Pilot, spring"], [], [" A", "A*", "Response", ""], rows[0], ["", "", ""], rows[1]]
    )
    table = read(path, text.getvalue().encode(encoding))
    assert table.to_dict("split") == {"index": [4, 6], "columns": COLUMNS, "data": rows}


@pytest.mark.parametrize("word", ["é", "où", "ação", "£5", "œuvre", "Þórður", "“så”"])
def test_a_lone_accent_saved_by_excel(path, word):
    assert read(path, f"a,response\nx,{word}\n".encode("cp1252"))["response"].tolist() == [word]


def test_another_alphabet_in_its_code_page(path):
    words = "все люди всегда хотят знать почему никто никогда ничего не может сделать хорошо"
    assert read(path, f"a,response\nx,{words}\n".encode("cp1251"))["response"].tolist() == [words]


def test_polish_is_not_taken_for_a_western_language(path):
    text = "a,a_star,b,b_star\nkażdy,żaden,wszędzie,nigdzie\nktoś,coś,gdzieś,może\n"
    text += "mężczyzna,kobieta,król,królowa\nmały,większy,łódź,książka"
    assert read(path, text.encode("cp1250"))["a"].tolist() == ["każdy", "ktoś", "mężczyzna", "mały"]


def test_words_and_ids_stay_text(path):
    words = ["none", "None", "NA", "N/A", "null", "nan", "true", "007", "1e3"]
    assert read(path, "a,response\n" + "".join(f"x,{word}\n" for word in words))["response"].tolist() == words


def test_a_separator_hint_and_a_repeated_header(path):
    table = read(path, "sep=;\n\na;response\n1,2;x\na;response\n3\n")
    assert table.to_dict("index") == {4: {"a": "1,2", "response": "x"}, 6: {"a": "3", "response": ""}}


def test_a_lone_column_can_hold_its_own_name(path):
    assert read(path, "response\nresponse\n")["response"].tolist() == ["response"]


def test_formulas_are_written_as_text_and_numbers_as_numbers():
    cells = ["=1+1", "+x", "-ing", "@me", " =1", "-1.5", "x=1"]
    written = table_text(pd.DataFrame({"=head": cells})).splitlines()
    assert written == ["'=head", "'=1+1", "'+x", "'-ing", "'@me", "' =1", "-1.5", "x=1"]


def test_a_nul_in_one_answer_does_not_spoil_the_file(path):
    write_table(pd.DataFrame({"a": [1, 2], "response": ["x\0y", None]}, index=[0, 0]), path)
    assert read_table(path, COLUMNS)["response"].tolist() == ["x\ufffdy", ""]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n,,\n", "the file is empty"),
        ("a,A\n1,2", "line 1: two columns are named a"),
        ("a,,column_2\n1,2,3", "two columns are named column_2"),
        ("a,response\n1,2,3", "line 2: 3 cells, but the header has 2"),
        ('a,response\n1,2\n3,"open\n4,5', "line 3 or just after: a quotation mark"),
        ("a,response\nété,où\nx,é".encode()[:-1], "line 3: a character is damaged"),
        (b"PK\x03\x04\x14\x00", "damaged or incomplete"),
        (b"\x1f\x8b\x08", "a compressed file"),
        (rb"{\rtf1\ansi a,response}", "rich text"),
        ("a,response\nx,y\0\n", "line 2: a NUL character"),
        (bytes(range(256)) * 4, "not text in a known encoding"),
        ("a,response" + "," * 20_000, "limit of 20,000 columns"),
        ("a,response" + "," * 19_000 + "\nx" * 6000, "100,000,000 cells"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_broken_file_is_refused_with_its_cause(path, content, message):
    with pytest.raises(UserError, match=rf"table\.csv.*{message}"):
        read(path, content)


SAMPLES = {
    "French": "l’été,très,où\ngarçon,élève,château\n",
    "German": "Größe,Mädchen,über\nStraße,schön,Bär\n",
    "Spanish": "niño,señora,qué\nmañana,corazón,también\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "mac-roman"])
@pytest.mark.parametrize("language", SAMPLES)
def test_a_short_file_is_read_with_one_note_unless_it_is_unicode(path, capsys, language, encoding):
    rows = [line.split(",") for line in SAMPLES[language].splitlines()]
    for _ in range(2):
        assert (
            read(path, f"a,a_star,response\n{SAMPLES[language]}".encode(encoding)).to_numpy().tolist() == rows
        )
    said = capsys.readouterr().err
    if encoding.startswith("utf"):
        assert not said
    else:
        assert said.count("Note:") == 1
        assert f"a guess: {encoding}, by which line 2 has '{rows[0][0]}'" in said


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("někdo", "cp1250"), ("değil", "cp1254"), ("да", "cp1251"), ("įvykis", "cp1257"), ("naïve", "cp1252")],
)
def test_a_guess_from_one_word_shows_what_was_read(path, capsys, word, encoding):
    (got,) = read(path, f"a,response\nx,{word}\n".encode(encoding))["response"]
    assert f"line 2 has '{got}'" in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_at_the_end_of_a_big_file(encoding):
    text = "some,words\n" * 500_000 + "café,x\n"
    assert decode(text.encode(encoding), "big.csv")[-20:] == text[-20:]


LOOKALIKES = ["+AGEAYgBj-", "~{<:Ky~}", "\x1b$B", '<meta charset="cp1251">', "GIF89a", "MZ", "\1"]


@given(st.lists(st.sampled_from(LOOKALIKES) | st.text(st.characters(codec="utf-8", min_codepoint=1))))
def test_utf8_is_never_taken_for_anything_else(parts):
    text = "".join(parts)
    assert decode(text.encode(), "any.csv") == text.removeprefix("\ufeff")


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ('a, response, rt\n1, "x, y", 5\n2, z, 6', ""),
        ('```csv\na,response,rt\n1,"x, y",5\n2,z,6\n```', ""),
        ('\ufeffa,response,rt\n1,"x, y",5\n\ufeffa,response,rt\n2,z,6', ""),
        ('a,response,rt\n,,(ms)\n1,"x, y",5\n2,z,6', "line 2: skipped as a row of units"),
        ('a,response,rt\n1,"x, y",5\n2,z,6\nTotal,,11', "line 4: skipped as a row of totals"),
    ],
)
def test_what_stands_around_the_data(path, capsys, content, note):
    assert read(path, content).to_numpy().tolist() == [["1", "x, y", "5"], ["2", "z", "6"]]
    said = capsys.readouterr().err
    assert note in said if note else not said


def test_total_can_be_a_word(path):
    assert read(path, "a,response,rt\nhalf,x,5\ntotal,y,")["a"].tolist() == ["half", "total"]


@pytest.mark.parametrize("rows", ["tall,x,3\nlow,y,8\naverage,,2", "tall,x,1\nlow,y,1\naverage,,1"])
def test_a_last_row_is_totals_only_if_it_adds_up(path, capsys, rows):
    assert read(path, "a,response,n\n" + rows)["a"].tolist() == ["tall", "low", "average"]
    assert "line 4: kept" in capsys.readouterr().err
    assert len(read(path, "a,response,n\ntall,x,3\nlow,y,8\nAverage,,5.5")) == 2


@pytest.mark.parametrize(
    "lines",
    [
        ["sentence", "Well, no", "If so, then, go"],
        ["Test sentence", "It rained; we left.", "Fine."],
        ["response", "cats,dogs", "1,000 men"],
        ["rating", "1,5", "2,5"],
    ],
)
def test_one_column_keeps_its_header_and_its_punctuation(path, lines):
    table = read(path, "\n".join(lines))
    assert [*table.columns, *table.iloc[:, 0]] == [lines[0].lower().replace(" ", "_"), *lines[1:]]


@pytest.mark.parametrize("header", ["a, response", "left,right"])
def test_a_title_of_one_word_is_still_a_title(path, header):
    assert read(path, f"Results\n{header}\n1, 2").shape == (1, 2)
